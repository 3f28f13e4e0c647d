"""Pages and the REST API. Requests pass through all of Django, in a process that starts as a web process does."""
