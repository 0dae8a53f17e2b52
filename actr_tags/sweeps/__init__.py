"""Grids of runs, on local cores or on a cluster."""
