from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]


def forwarded_address(get_response: Handler) -> Handler:
    """Behind a proxy, make REMOTE_ADDR the visitor's address, so that rate limits tell visitors apart."""

    def middleware(request: HttpRequest) -> HttpResponse:
        # Only the last entry is the proxy's own word; the visitor can write the others.
        if forwarded := request.headers.get("X-Forwarded-For"):
            request.META["REMOTE_ADDR"] = forwarded.rpartition(",")[2].strip()
        return get_response(request)

    return middleware
