"""The choice rule, and maximising the likelihood of observed choices under it."""
