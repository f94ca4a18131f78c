"""Reference populations: building, storing and validating them."""
