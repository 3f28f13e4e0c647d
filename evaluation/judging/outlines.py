"""Templates rendered once and filled many times. Rendering each anew would take most of a judge's request."""

import secrets
from collections.abc import Mapping
from typing import Any

from django.template.loader import render_to_string

# No researcher's text can hold it, so none can pass for a slot.
_MARK = secrets.token_hex(16)


def slot(name: str) -> str:
    """Stands in a template's context for a value that is given later. The template may only print it."""
    return f"{_MARK}{name}{_MARK}"


class Outline:
    def __init__(self, template: str, context: dict[str, Any]) -> None:
        self._parts = render_to_string(template, context).split(_MARK)

    def fill(self, html: Mapping[str, str]) -> str:
        """The page with each slot's HTML in its place. Nothing is escaped here."""
        parts = self._parts.copy()
        parts[1::2] = map(html.__getitem__, parts[1::2])
        return "".join(parts)
