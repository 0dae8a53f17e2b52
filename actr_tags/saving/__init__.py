"""Saved files and checkpoints, and the keys under which results are stored."""
