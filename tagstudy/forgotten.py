"""A list of what has been forgotten for good, kept outside the database so that an earlier backup cannot undo it."""

import json
import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.dispatch import Signal

FILE = "forgotten.jsonl"

# Sent with the list's `entries` after a restore. A receiver forgets them again, and returns a line on each that it did.
restored = Signal()


def note(entry: dict[str, str]) -> None:
    """An entry must name no person."""
    with (settings.HOME / FILE).open("a", encoding="utf-8") as file:
        file.write(f"\n{json.dumps(entry)}")  # on a new line even if a crash cut the last one short
        file.flush()
        os.fsync(file.fileno())


def start_list() -> None:
    """Even if it stays empty, so that a restore can tell a lost list from one with nothing in it."""
    (settings.HOME / FILE).touch()


def has_list(home: Path) -> bool:
    return os.access(home / FILE, os.R_OK)


def entries_in(home: Path) -> list[dict[str, str]]:
    """Each one once, though a restore notes again what it repeats."""
    entries = []
    with suppress(OSError):
        for line in dict.fromkeys((home / FILE).read_bytes().splitlines()):
            with suppress(ValueError):
                entries.append(json.loads(line))
    return entries


def forget_again(earlier_home: Path) -> list[str]:
    """Apply this home's list and the earlier home's to a restored database. Returns what there is to tell."""
    own = entries_in(settings.HOME)
    for entry in (inherited := [entry for entry in entries_in(earlier_home) if entry not in own]):
        note(entry)
    return [line for _, lines in restored.send(None, entries=own + inherited) for line in lines or ()]
