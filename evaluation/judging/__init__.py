"""Who judges what, and the pages on which they do it. The validity rules of a study are kept here."""
