"""Baseline recommenders, which are not models of memory."""
