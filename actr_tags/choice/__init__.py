"""The choice rule: the sources that a tag can come from, and its probability."""
