"""The file in which things are saved. It knows nothing of what they are."""
