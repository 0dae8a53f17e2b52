"""Generative simulations: agents who choose their own tags."""

from actr_tags.generative import classic

__all__ = ["classic"]
