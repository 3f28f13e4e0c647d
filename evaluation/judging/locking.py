"""One transition of a study at a time, on SQLite and on PostgreSQL."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.db import connection, transaction

from evaluation.judging.rows import fetch
from evaluation.models import Event, Judge, Study
from tagstudy.accounts import audit

# A hook that runs on commit is outside the transaction but inside its turn, and must not queue behind itself.
_has_turn = ContextVar("has_turn", default=False)


@contextmanager
def _turn_to_write() -> Iterator[None]:
    """Queue SQLite's writers in the kernel, which wakes the next at once. SQLite itself sleeps and tries again."""
    # Inside a transaction we hold SQLite's lock already, and the head of the queue may be waiting for it.
    if connection.vendor != "sqlite" or connection.in_atomic_block or _has_turn.get():
        yield
        return
    queue = os.open(settings.HOME / "writers.lock", os.O_CREAT | os.O_RDWR, 0o600)
    _has_turn.set(True)
    try:
        fcntl.flock(queue, fcntl.LOCK_EX)
        yield
    finally:
        _has_turn.set(False)
        os.close(queue)


@contextmanager
def writing() -> Iterator[None]:
    with _turn_to_write(), transaction.atomic():
        yield


@contextmanager
def changing_study(study: Study) -> Iterator[None]:
    """A transaction that holds the study's row, and so all its places. Brings `state` and `revision` up to date."""
    with writing():
        rows = fetch(
            "UPDATE evaluation_study SET revision = revision + 1 WHERE id = %s RETURNING state, revision", [study.pk]
        )
        if not rows:
            raise Study.DoesNotExist
        study.state, study.revision = rows[0]
        yield


@contextmanager
def changing_judge(judge: Judge) -> Iterator[None]:
    """As `changing_study`, and brings up to date what decides whether the judge may work and their votes count."""
    with changing_study(judge.study):
        *flags, judge.batches_sent, judge.items_sent, judge.seconds_worked = fetch(
            "SELECT confirmed, released, dropped_out, left_out, erased, batches_sent, items_sent, seconds_worked"
            " FROM evaluation_judge WHERE id = %s",
            [judge.pk],
        )[0]
        judge.confirmed, judge.released, judge.dropped_out, judge.left_out, judge.erased = map(bool, flags)
        yield


def record(study: Study, kind: str, user: Any, *, note: str = "", **details: Any) -> None:
    """Put a decision in the study's history and in the audit log. A note may name a person, so the log omits it."""
    Event.objects.create(study=study, kind=kind, details=details | ({"reason": note} if note else {}))
    audit.record(user, kind, study, **details)
