"""`fitted` and `boosted`: many memory terms, weighed by the data."""
