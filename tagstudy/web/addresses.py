from django.conf import settings
from django.http import HttpRequest

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def absolute_url(path: str, request: HttpRequest | None = None) -> str:
    """A link to hand to someone: under the public address if there is one, else under the one in use."""
    if request is not None and not settings.PUBLIC_URL:
        return request.build_absolute_uri(path)
    return (settings.PUBLIC_URL or DEFAULT_ADDRESS) + path
