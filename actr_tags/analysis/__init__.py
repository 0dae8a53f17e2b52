"""Reuse curves and stream statistics, as tables."""
