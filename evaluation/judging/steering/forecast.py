"""What a decision would do to the labels: it is carried out, looked at and rolled back, so the two cannot differ."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from django.db import transaction
from django.db.models import F, Q, Sum

from evaluation.judging.locking import changing_study
from evaluation.judging.steering import inclusion, lifecycle
from evaluation.models import Judge, Study
from tagstudy.common.errors import InputError
from tagstudy.common.words import how_many

Decision = Literal["add-judges", "undo-raise", "close", "leave-out", "bring-back"]


@dataclass(frozen=True)
class Tally:
    judges_per_item: int
    labelled: int
    relevant: int
    votes: int
    votes_missing: int  # at most, under a stopping rule


@dataclass(frozen=True)
class Forecast:
    items: int  # that take a label, each arm's counted by itself
    before: Tally
    after: Tally
    labels_lost: int
    labels_gained: int
    labels_reversed: int
    summary: str


def forecast(study: Study, decision: Decision, *, judges: int = 0, judge: str = "") -> Forecast:
    """`judges` is the number per item to raise to, and `judge` the pseudonym to leave out or bring back."""
    study = Study.objects.get(pk=study.pk)  # the caller's must not keep what is rolled back
    decisions: dict[str, Callable[[], None]] = {
        "add-judges": lambda: lifecycle.add_judges(study, judges),
        "undo-raise": lambda: lifecycle.undo_raise(study),
        "close": lambda: lifecycle.close(study),
        "leave-out": lambda: inclusion.leave_out(_named(study, judge)),
        "bring-back": lambda: inclusion.bring_back(_named(study, judge)),
    }
    with changing_study(study):
        old, before = _tally(study)
        decisions[decision]()
        new, after = _tally(study)
        transaction.set_rollback(True)
    items = study.panels.filter(question__in=study.protocol.labelled).count()
    lost, gained = len(old.keys() - new.keys()), len(new.keys() - old.keys())
    reversed_ = sum(old[pk] != new[pk] for pk in old.keys() & new.keys())
    changes = {"be removed": lost, "be given": gained, "be reversed": reversed_}
    said = [f"{how_many(count, 'label')} will {what}." for what, count in changes.items() if count]
    said = said or ["No label will change."]
    said.append(f"{after.labelled:,} of {how_many(items, 'item')} will then have a label.")
    if not items:
        said = [f"{how_many(after.votes, 'judgment')} will then count, and {after.votes_missing:,} will be missing."]
    return Forecast(items, before, after, lost, gained, reversed_, " ".join(said))


def _named(study: Study, pseudonym: str) -> Judge:
    try:
        return study.judges.get(pseudonym=pseudonym)
    except Judge.DoesNotExist:
        raise InputError("This study has no such judge. Give a pseudonym from its list of judges.") from None


def _tally(study: Study) -> tuple[dict[int, bool | None], Tally]:
    labelled = study.panels.filter(question__in=study.protocol.labelled, relevant__isnull=False)
    labels = dict(labelled.values_list("pk", "relevant"))
    sums = study.panels.aggregate(
        votes=Sum("counted", default=0),
        votes_missing=Sum(F("size") - F("counted"), filter=Q(stopped=False), default=0),
    )
    return labels, Tally(study.protocol.judges, len(labels), sum(map(bool, labels.values())), **sums)
