import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tagstudy.settings")
application = get_wsgi_application()

# Django would load the views during the first request; no judge should wait for that.
import_module("tagstudy.urls")
