"""Agents on SimPy's clock, who replay real posts or choose their own tags."""
