"""Tags and filters for the pages about studies."""
