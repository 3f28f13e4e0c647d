"""The results as tables, each a function of an Analysis."""
