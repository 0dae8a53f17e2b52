"""Protocols, metrics and results."""
