"""Figures and HTML reports."""

from actr_tags.caches import place_matplotlib_cache

place_matplotlib_cache()
