"""The likelihood of observed choices as a function of parameters, and its maximum."""
