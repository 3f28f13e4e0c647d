"""One module for each field of a record: which columns hold it, how the file spells it, and its values."""
