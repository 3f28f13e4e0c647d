"""The researcher's side of a study: from a draft to its results."""
