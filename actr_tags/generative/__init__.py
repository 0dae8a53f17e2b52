"""Generative simulations: agents who choose their own tags."""
