"""The web application, loaded whole before the server forks it, so no first request waits for an import.

Loading must compute nothing with Polars and open no connection: neither survives a fork.
"""

import gc
import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

MODULES = [
    "tagstudy.urls",
    "clustering.core.result",
    "clustering.core.suggesting.suggester",
    "clustering.core.figures.catalogue",
    "evaluation.stats.output.figures",
]

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tagstudy.settings")

# What imports make lives for good. Unless it is frozen, each full collection walks it and holds up a request.
gc.disable()
application = get_wsgi_application()
for module in MODULES:
    import_module(module)
import_module("clustering.core.counting.visits").load_compiled()
gc.freeze()
gc.set_threshold(20_000)  # a request's short-lived objects then go by reference count alone
gc.enable()
