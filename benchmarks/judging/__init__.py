"""Many judges at once, beside Turkle."""
