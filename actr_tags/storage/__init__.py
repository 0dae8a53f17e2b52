"""`load`, which opens whatever was saved."""
