"""A study's states: draft, open, paused, closed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import product
from random import Random, SystemRandom
from typing import Any

from django.utils import timezone

from evaluation.analysis_plan import plan_text, sha256
from evaluation.judging.history import record
from evaluation.judging.locking import changing_study
from evaluation.judging.steering.drafts import changing_draft, delete_in_pieces, one_piece, write_in_pieces
from evaluation.judging.tally.leases import end_lease
from evaluation.judging.tally.places import unfinished_items
from evaluation.judging.tally.reallotting import predicted_stops, reallot, restore_stops
from evaluation.judging.tally.stopping import forget_fit, relabel
from evaluation.judging.tally.votes import SPARE
from evaluation.models import Assignment, Event, Item, Panel, Study
from evaluation.protocol import MAX_JUDGES, Protocol
from tagstudy.common.errors import InputError
from tagstudy.database import change

State = Study.State


def open_study(study: Study, user: Any = None, *, rng: Random | None = None) -> None:
    """Freeze a draft and make its places."""
    _require(study, "launched", State.DRAFT)
    with changing_draft(study):
        _check_items(study)
        protocol, order = study.protocol, _serving_order(study, rng or SystemRandom())

        def make_panels(piece: Sequence[tuple[str, tuple[int, str]]]) -> None:
            Panel.objects.bulk_create(
                Panel(study=study, item_id=item_id, arm=arm, question=question, size=protocol.judges)
                for arm, (item_id, question) in piece
            )

        delete_in_pieces(study, study.panels.all())  # of a launch that was cut short
        write_in_pieces(study, list(product(protocol.arms, order)), make_panels)
        now = timezone.now()
        plan = write_plan(study, now)
        with one_piece(study):
            change(study, state=State.OPEN, launched_at=now, analysis_plan=plan)
            record(study, "launch", user, judges=protocol.judges, items=len(order), plan=sha256(plan))


def write_plan(study: Study, frozen_at: datetime | None = None) -> str:
    """The analysis plan that the study's settings and items make now."""
    fields = ("question", "cluster__method", "cluster__name", "cluster__second_moment", "tags", "content")
    return plan_text(study.protocol, list(study.items.filter(kind=Item.Kind.REAL).values_list(*fields)), frozen_at)


def pause(study: Study, user: Any = None) -> None:
    """Admit nobody and lease nothing. Batches in hand can still be sent, and count."""
    with changing_study(study):
        _require(study, "paused", State.OPEN)
        change(study, state=State.PAUSED)
        record(study, "pause", user)


def resume(study: Study, user: Any = None) -> None:
    with changing_study(study):
        _require(study, "resumed", State.PAUSED)
        change(study, state=State.OPEN)
        record(study, "resume", user)


def close(study: Study, user: Any = None) -> None:
    """End the study, and label the items that have half their panel. Batches sent from now on are kept as late."""
    with changing_study(study):
        _require(study, "closed", State.OPEN, State.PAUSED)
        study.refresh_from_db()
        for assignment in study.assignments.filter(state=Assignment.State.LEASED).select_related("judge"):
            end_lease(assignment, Assignment.State.RETURNED)
        change(study, state=State.CLOSED, closed_at=timezone.now())
        relabel(study, relevant__isnull=True, counted__gte=(study.protocol.judges + 1) // 2)
        record(study, "close", user, unfinished=unfinished_items(study.pk))


def add_judges(study: Study, judges: int, user: Any = None) -> None:
    """Raise the number of judges per item to `judges`, and reopen the items that this unsettles."""
    with changing_study(study):
        _require(study, "given more judges", State.OPEN, State.PAUSED)
        study.refresh_from_db()
        before = study.protocol.judges
        if not before < judges <= MAX_JUDGES:
            raise InputError(
                f"The study has {before} judges per item, and that can only rise."
                f" Give a number from {before + 1} to {MAX_JUDGES:,}, or undo the last raise."
            )
        stops = predicted_stops(study)
        study.set_panel_size(judges)
        study.panels.update(size=judges)
        forget_fit(study)
        relabel(study, relevant__isnull=False)
        spares = study.judgments.filter(status=SPARE).values("item")
        for arm in study.protocol.arms:
            reallot(study, arm, list(study.panels.filter(arm=arm, item__in=spares)))
        record(study, "add_judges", user, before=before, after=judges, stops=stops)


def undo_raise(study: Study, user: Any = None, *, judges: int | None = None) -> None:
    """Go back to the number of judges before the latest raise. Votes beyond it are kept as spare.

    `judges` is the number that the caller saw, so that asking twice does not undo two raises.
    """
    with changing_study(study):
        study.refresh_from_db()
        raises = standing_raises(study)
        if not raises or judges not in (None, study.protocol.judges):
            raise InputError(f"There is no such raise to undo: the study has {study.protocol.judges} judges per item.")
        size = raises[-1].details["before"]
        study.set_panel_size(size)
        forget_fit(study)
        for arm in study.protocol.arms:
            overfilled = list(study.panels.filter(arm=arm, taken__gt=size))
            for panel in overfilled:
                panel.size = size
            reallot(study, arm, overfilled)
        study.panels.update(size=size)
        relabel(study, counted__gt=0)
        restore_stops(study, raises[-1].stops)
        record(study, "undo_raise", user, before=raises[-1].details["after"], after=size)


def standing_raises(study: Study) -> list[Event]:
    """The raises that have not been undone, oldest first."""
    raises: list[Event] = []
    for event in study.events.filter(kind__in=["add_judges", "undo_raise"]):
        raises = [*raises, event] if event.kind == "add_judges" else raises[:-1]
    return raises


def extras_wanted(protocol: Protocol) -> dict[str, int]:
    """How many items of each kind with a known answer a question needs."""
    return {
        "example": protocol.worked_examples,
        "practice": protocol.practice_items,
        "check": protocol.checks_per_batch,
    }


def _require(study: Study, verb: str, *states: str) -> None:
    if study.state not in states:
        now = "a draft" if study.state == State.DRAFT else study.state
        raise InputError(f"This study is {now}, and only {' or '.join(states)} studies can be {verb}.")


def _check_items(study: Study) -> None:
    protocol = study.protocol
    have = Counter(study.items.values_list("kind", "question"))
    asked = [question for kind, question in have if kind == Item.Kind.REAL]
    if not asked:
        raise InputError("This study has no items. Choose methods and questions that leave a cluster to judge.")
    if unasked := set(asked) - set(protocol.questions):
        raise InputError(
            f"This study has {unasked.pop()} items, but no longer asks that question. "
            "Set up a new study from the same clusters."
        )
    for kind, count in extras_wanted(protocol).items():
        for question in asked:
            if have[kind, question] < count:
                raise InputError(
                    f"The {question} question needs {count} {kind} items and has {have[kind, question]}."
                    " Ask for fewer, or add some."
                )
    if bare := study.items.filter(picture="", question__in=protocol.pictured).count():
        raise InputError(
            f"An arm with pictures needs a picture for every item, and {bare} have none. Launch without that arm."
        )


def _serving_order(study: Study, rng: Random) -> list[tuple[int, str]]:
    """(item, question), with each question's and method's items spread evenly, so that any stretch mixes them.

    Items got their ids in random order. Keeping to it puts a batch's votes on a few pages of each index.
    """
    groups = defaultdict(list)
    items = study.items.filter(kind=Item.Kind.REAL).order_by("pk")
    for item_id, question, method in items.values_list("pk", "question", "cluster__method"):
        groups[question, method].append(item_id)
    spread = []
    for (question, _), item_ids in groups.items():
        spread += [((n + rng.random()) / len(item_ids), question, item_id) for n, item_id in enumerate(item_ids)]
    return [(item_id, question) for _, question, item_id in sorted(spread)]
