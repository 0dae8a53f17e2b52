"""The recommenders that are no models of memory."""
