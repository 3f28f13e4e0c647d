"""What users can call, and which of it no row times."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import tagstudy
from tagstudy.cli import COMMANDS
from tagstudy.cli.home import open_home


def address_of(route: str) -> str:
    """As the API's schema writes it."""
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)


def print_gaps(covered: Collection[str]) -> None:
    open_home(migrate=False)
    from django.urls import get_resolver

    from tagstudy.api.urls import api

    paths = api.get_openapi_schema()["paths"]
    everything = {
        "URL patterns": [each for each in _addresses(get_resolver()) if not each.startswith(("/admin/", "/api/"))],
        "API operations": [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods],
        "subcommands": [f"tagstudy {name}" for name in COMMANDS],
        "Python functions": [f"tagstudy.{name}" for name in tagstudy.__all__ if name.islower()],
    }
    print("\nDjango's admin apart, the rows use:\n")
    for kind, names in everything.items():
        missing = [f"`{name}`" for name in names if name not in covered]
        gaps = f" Not timed: {', '.join(missing)}." if missing else ""
        print(f"- {len(names) - len(missing)} of {len(names)} {kind}.{gaps}")


def _addresses(resolver: Any, start: str = "") -> Iterator[str]:
    for each in resolver.url_patterns:
        route = start + str(each.pattern)
        yield from _addresses(each, route) if hasattr(each, "url_patterns") else [address_of(route)]
