"""The SimPy world: agents that live through a stream of posts."""
