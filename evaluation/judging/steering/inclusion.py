"""Whether a judge's votes count. Nothing here says anything about pay."""

from collections import defaultdict
from typing import Any

from evaluation.judging.history import record
from evaluation.judging.locking import changing_judge
from evaluation.judging.tally.bulk import store_panels
from evaluation.judging.tally.leases import return_batch
from evaluation.judging.tally.places import load_panels
from evaluation.judging.tally.reallotting import (
    Stop,
    items_with_spares,
    predicted_stops,
    reallot,
    restore_stops,
    store_statuses,
)
from evaluation.judging.tally.stopping import forget_fit, label
from evaluation.judging.tally.votes import (
    COUNTED,
    LEFT_OUT,
    PROVISIONAL,
    SPARE,
    UNCONFIRMED,
    give_back_place,
    take_place,
)
from evaluation.models import Judge
from tagstudy.database import change


def leave_out(judge: Judge, user: Any = None, reason: str = "") -> None:
    """Stop counting the judge's votes, and offer their places to others."""
    with changing_judge(judge):
        if not judge.left_out:
            stops = _their_stops(judge)
            change(judge, left_out=True, left_out_reason=reason)
            _free_places(judge)
            _restore_stops_before(judge, "bring_back")
            record(judge.study, "leave_out", user, judge=judge.pseudonym, note=reason, stops=stops)


def bring_back(judge: Judge, user: Any = None) -> None:
    """Undo leaving out: the judge's votes have their places again, and those that replaced them are spare."""
    with changing_judge(judge):
        if judge.left_out and not (judge.erased or judge.withdrawn):
            stops = _their_stops(judge)
            change(judge, left_out=False, left_out_reason="")
            _recount(judge, LEFT_OUT)
            _restore_stops_before(judge, "leave_out")
            record(judge.study, "bring_back", user, judge=judge.pseudonym, stops=stops)


def confirm_judge(judge: Judge) -> None:
    """The service vouches for the judge, so their provisional votes count."""
    with changing_judge(judge):
        if not judge.confirmed:
            change(judge, confirmed=True)
            _recount(judge, PROVISIONAL, UNCONFIRMED)
            if judge.dropped_out and judge.judgments.filter(status=COUNTED).exists():  # a time-out that was approved
                change(judge, dropped_out=False)


def release_judge(judge: Judge) -> None:
    """The service says that the person left. Their lease and their provisional votes give their places back."""
    with changing_judge(judge):
        if not judge.released:
            return_batch(judge)
            change(judge, released=True)
            _recount(judge, PROVISIONAL)
            change(judge, dropped_out=not judge.judgments.filter(status=COUNTED).exists())


def delete_answers(judge: Judge) -> None:
    """Delete all that the judge answered or wrote, and reopen their places. The caller holds the study."""
    change(judge, left_out=True, practice_answers={}, survey={}, comment="")
    _free_places(judge)
    judge.judgments.all().delete()
    judge.assignments.all().delete()


def _free_places(judge: Judge) -> None:
    return_batch(judge)
    _recount(judge, COUNTED, PROVISIONAL, UNCONFIRMED, SPARE)


def _their_stops(judge: Judge) -> list[Stop]:
    return predicted_stops(judge.study, arm=judge.arm, item__in=judge.judgments.values("item"))


def _restore_stops_before(judge: Judge, undone: str) -> None:
    if event := judge.study.events.filter(kind=undone, details__judge=judge.pseudonym).last():
        restore_stops(judge.study, event.stops)


def _recount(judge: Judge, *statuses: str) -> None:
    """Decide anew, by the judge's present state, the status of their votes that have one of these."""
    votes = list(judge.judgments.filter(status__in=statuses).values_list("pk", "item_id", "choice", "status"))
    panels = load_panels(judge.arm, [item_id for _, item_id, _, _ in votes])
    moved, recounted = defaultdict(list), []
    for pk, item_id, choice, before in votes:
        panel = panels[item_id]
        give_back_place(judge, panel, choice, before)
        has_place = panel.has_room or judge.left_out
        after = SPARE if before == LEFT_OUT and not has_place else take_place(judge, panel, choice, has_place=has_place)
        moved[after].append(pk)
        if COUNTED in (before, after):
            recounted.append(panel)
    store_statuses(moved)
    label(judge.study, judge.arm, recounted)
    store_panels(panels.values())
    reallot(judge.study, judge.arm, [panels[item_id] for item_id in items_with_spares(judge.arm, panels)])
    if judge.left_out and recounted:
        forget_fit(judge.study)
