"""Timed requests. A row is named by its address, in which `{name}` stands for an id."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.db import connection
from django.test import Client
from django.test.client import MULTIPART_CONTENT

from benchmarks.interfaces.gaps import address_of
from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import PAGE_SECONDS, PATIENCE_SECONDS, Cost, Sheet, Timing, measured, typical
from benchmarks.interfaces.site.forms import forms_in
from evaluation.judging.locking import changing_study
from evaluation.models import Study
from tagstudy.accounts.models import User
from tagstudy.accounts.tokens import create_token

REPEATS = 3
FORM_ERROR = re.compile(r'<ul class="errorlist.*?</ul>|<p class="notice error" role="alert">.+?</p>', re.DOTALL)


def under(start: str, endings: str) -> list[str]:
    return [start + ending for ending in endings.split()]


class Visitor:
    """Someone who is not signed in. Whatever the site refuses is an error, so that no refusal is timed as work."""

    def __init__(self, inputs: Inputs, sheet: Sheet) -> None:
        self.sheet, self.names, self.client = sheet, inputs.names(), Client(headers={"host": "127.0.0.1"})
        self.used: set[str] = set()

    def send(self, request: str, body: Any = None) -> Any:
        """`request` is a method and an address. The API gets JSON, unless a value is the path of a file to upload.

        A `body` that is itself a path holds a whole multipart form, and is read as it would be from a socket.
        """
        method, address = request.format(**self.names).split(" ", 1)
        is_api, body = address.startswith("/api/"), body or {}
        with ExitStack() as stack:
            if method == "GET":
                response = self.client.get(address)
            elif isinstance(body, Path):
                stream: Any = {"wsgi.input": stack.enter_context(body.open("rb"))}
                stream["CONTENT_LENGTH"] = body.stat().st_size
                response = self.client.generic(method, address, CONTENT_TYPE=MULTIPART_CONTENT, **stream)
            elif is_api and not any(isinstance(value, Path) for value in body.values()):
                response = self.client.generic(method, address, json.dumps(body), "application/json")
            else:
                files = {name: stack.enter_context(at.open("rb")) for name, at in body.items() if isinstance(at, Path)}
                response = self.client.post(address, body | files)
        content = response.getvalue()
        said = [str(each) for each in messages.get_messages(response.wsgi_request) if each.level >= messages.ERROR]
        self.client.cookies.pop("messages", None)
        if response.status_code >= 400 or said or "?next=" in response.get("Location", ""):
            raise RuntimeError(f"{request} answered {response.status_code}: {said or content[:500]!r}")
        is_page = response.get("Content-Type", "").startswith("text/html") and "Content-Disposition" not in response
        if is_page and (error := FORM_ERROR.search(content.decode())):
            raise RuntimeError(f"{request} said: {error[0]}")
        self.used.add(f"{method} " * is_api + address_of(response.resolver_match.route))
        return response

    def counted(self, action: Callable[[], object]) -> Cost:
        queries = []

        def count(execute: Callable[..., Any], *query: Any) -> Any:
            queries.append(1)
            return execute(*query)

        self.used = set()
        with connection.execute_wrapper(count), measured() as cost:
            action()
        cost.queries = len(queries)
        return cost

    def time(self, interface: str, feature: str, action: Callable[[], Any], target: float | None = None) -> Any:
        """It is done even if its row is not wanted, since later steps build on it."""
        result = []
        cost = self.counted(lambda: result.append(action()))
        self.sheet.add(Timing(interface, feature, cost, None, target, self.used))
        return result[0]

    def read(self, addresses: Iterable[str], target: float | None = PAGE_SECONDS, *, changed: str = "") -> None:
        """The study named by `changed` has just changed, as when judges are at work, so no result of it is kept."""
        for address in addresses:
            if self.sheet.wants(_interface(address), request := f"GET {address}"):
                with self.sheet.trying(request):
                    self._read(request, target, changed)

    def _read(self, request: str, target: float | None, changed: str) -> None:
        if changed:
            with changing_study(Study.objects.get(pk=self.names[changed])):
                pass
        repeats = {PAGE_SECONDS: REPEATS, PATIENCE_SECONDS: 1}.get(target or 0, 0)
        first, *later = (self.counted(lambda: self.send(request)) for _ in range(1 + repeats))
        self.sheet.add(
            Timing(_interface(request), request, first, typical(later) if later else None, target, self.used)
        )

    def do(self, request: str, body: Any = None, note: str = "", target: float | None = PATIENCE_SECONDS) -> Any:
        """Returns what the API answered, or the id in the address that a page leads on to."""
        feature = f"{request} ({note})" if note else request
        response = self.time(_interface(request), feature, lambda: self.send(request, body), target)
        if response.get("Content-Type", "").startswith("application/json") and response.content:
            return response.json()
        return next(map(int, re.findall(r"\d+", response.get("Location", ""))), None)

    def submit(self, address: str, changes: dict[str, Any], note: str = "", **how: Any) -> Any:
        """Send the page's form that has the first of these fields, with the others as the page fills them in."""
        forms = forms_in(self.send(f"GET {address}").text)
        form = next(each for each in forms if next(iter(changes)) in each)
        return self.do(f"POST {address}", form.values | changes, note, **how)


class Researcher(Visitor):
    def __init__(self, inputs: Inputs, sheet: Sheet) -> None:
        super().__init__(inputs, sheet)
        self.user = User.objects.earliest("pk")
        self.client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(self.user, 'benchmark')}"
        self.client.force_login(self.user, backend="django.contrib.auth.backends.ModelBackend")
        self.send("GET /studies/")  # the server's own rows show what a process's very first request costs


def _interface(request: str) -> str:
    return "REST API" if "/api/" in request else "pages"
