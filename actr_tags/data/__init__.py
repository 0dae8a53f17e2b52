"""Posts: reading, cleaning and splitting them."""
