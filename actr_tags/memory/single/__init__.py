"""A memory on its own, in plain NumPy."""
