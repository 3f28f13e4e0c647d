"""Holding a draft for a change of any length, while other studies' judges go on writing.

A transaction would keep them all waiting on SQLite. So the draft is held by a lease, and written a piece at a time.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TypeVar

from django.db.models import F, QuerySet
from django.utils import timezone

from evaluation.judging.locking import changing_study
from evaluation.models import Study
from tagstudy.common.chunks import in_groups
from tagstudy.common.errors import InputError
from tagstudy.database import IDS_PER_QUERY, change, writing

LEASE = timedelta(minutes=2)
LONGEST_WAIT = 20  # seconds
PAUSE = 0.25  # of the time that a piece took, so that it is long enough on a busy machine too
BUSY = "Another change to this draft is being saved. Try again in a minute."

Row = TypeVar("Row")
_held: ContextVar[Study | None] = ContextVar("held", default=None)


@contextmanager
def changing_draft(study: Study) -> Iterator[None]:
    """No one else changes or launches the draft meanwhile. It is no transaction: check first, and then write."""
    if _held.get() is study:
        yield
        return
    _take_lease(study)
    holding = _held.set(study)
    try:
        yield
    finally:
        _held.reset(holding)
        with writing():
            _still_held(study).update(busy_until=None, revision=F("revision") + 1)
        study.busy_until = None


@contextmanager
def one_piece(study: Study) -> Iterator[None]:
    """A short transaction within `changing_draft`, which renews the lease."""
    with writing():
        until = timezone.now() + LEASE
        if not _still_held(study).update(busy_until=until):
            raise InputError(BUSY)
        yield
    study.busy_until = until


def write_in_pieces(study: Study, rows: Sequence[Row], write: Callable[[Sequence[Row]], object]) -> None:
    for piece in yielding(rows):
        with one_piece(study):
            write(piece)


def yielding(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Pieces to write, with a pause after each in which waiting writers get their turn."""
    for piece in in_groups(rows, IDS_PER_QUERY):
        start = time.monotonic()
        yield piece
        time.sleep(PAUSE * (time.monotonic() - start))


def delete_in_pieces(study: Study, rows: QuerySet) -> None:
    everyone = rows.model._default_manager.only("pk")  # Django loads what it deletes, to follow its cascades
    write_in_pieces(study, list(rows.values_list("pk", flat=True)), lambda pks: everyone.filter(pk__in=pks).delete())


def _take_lease(study: Study) -> None:
    give_up = time.monotonic() + LONGEST_WAIT
    while True:
        with changing_study(study):
            if study.state != Study.State.DRAFT:
                raise InputError("Launching froze this study's items and settings. Clone the study to change them.")
            study.refresh_from_db(fields=["protocol_json", "source", "busy_until"])
            if study.busy_until is None or study.busy_until < timezone.now():
                change(study, busy_until=timezone.now() + LEASE)
                return
        if time.monotonic() > give_up:
            raise InputError(BUSY)
        time.sleep(0.2)


def _still_held(study: Study) -> QuerySet[Study]:
    return Study.objects.filter(pk=study.pk, busy_until=study.busy_until)
