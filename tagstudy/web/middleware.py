from collections.abc import Callable, Sequence

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]


def allow_hosts(response: HttpResponse, hosts: Sequence[str]) -> None:
    """Let these hosts frame the page and receive its forms. It loads nothing from them, nor from any other."""
    ancestors, targets = " ".join(hosts) or "'none'", " ".join(["'self'", *hosts])
    response["Content-Security-Policy"] = (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        f"form-action {targets}; frame-ancestors {ancestors}"
    )
    response.xframe_options_exempt = bool(hosts)


def content_security_policy(get_response: Handler) -> Handler:
    """The strict policy, unless the view has set its own. (django-csp builds one anew for each request.)"""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if "Content-Security-Policy" not in response:
            allow_hosts(response, ())
        return response

    return middleware


def forwarded_address(get_response: Handler) -> Handler:
    """Behind a proxy, make REMOTE_ADDR the visitor's address, so that rate limits tell visitors apart."""

    def middleware(request: HttpRequest) -> HttpResponse:
        # Only the last entry is the proxy's own word; the visitor can write the others.
        if forwarded := request.headers.get("X-Forwarded-For"):
            request.META["REMOTE_ADDR"] = forwarded.rpartition(",")[2].strip()
        return get_response(request)

    return middleware
