"""Keeping a live study's labels, and what predictive stopping has learnt, up with its votes."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import product
from math import isnan
from typing import Any

import numpy as np
import polars as pl

from evaluation.design import Question
from evaluation.models import Judgment, Panel, StoppingFit, Study
from evaluation.stats.inputs.scales import Scale
from evaluation.stats.inputs.votes import Votes
from evaluation.stats.labelling.live_labels import decide
from evaluation.stats.labelling.stopping import Predictor, fit_predictor, refit_is_due, settled_label
from tagstudy.common.chunks import in_groups
from tagstudy.database import IDS_PER_QUERY, writing

# Up to this many votes, the submission that makes a fit due also makes it: the early fits save the most, and the worker
# may be busy with a run. Larger fits would keep that judge waiting, and are left to the worker.
QUICK_FIT = 10_000


def label(study: Study, arm: str, items: Collection[Panel]) -> None:
    """Label or reopen these items by their counted votes, which must be stored already."""
    for key in {each.question for each in items}:
        asked = [each for each in items if each.question == key]
        outcomes = _labels(study, arm, study.protocol.question(key), asked)
        for each, (relevant, stopped) in zip(asked, outcomes, strict=True):
            each.relevant, each.stopped = relevant, stopped


def _labels(study: Study, arm: str, question: Question, items: Collection[Any]) -> list[tuple[bool | None, bool]]:
    """Each panel's `relevant` and `stopped`."""
    protocol = study.protocol
    predicted: dict[int, bool | None] = {}
    stop = protocol.stop if question.has_labels else "none"
    if stop == "predictive" and (unfilled := [each for each in items if each.counted < each.size]):
        votes, predictor = _counted_votes(arm, question, unfilled), _predictor(study)
        for each in unfilled:
            given = votes[each.item_id]
            predicted[each.pk] = settled_label("predictive", given, each.size, protocol.agreement, predictor)
    yes, judges, size = np.array([(each.yes, each.counted, each.size) for each in items], int).reshape(-1, 3).T
    labels, stopped = decide(
        yes,
        judges,
        size,
        protocol.agreement,
        closed=study.state == Study.State.CLOSED,
        stopping=stop != "none",
        predicted=np.array([predicted.get(each.pk) for each in items], float),
    )
    return [
        (None if isnan(found) else bool(found), early)
        for found, early in zip(labels.tolist(), stopped.tolist(), strict=True)
    ]


def relabel(study: Study, **which: object) -> None:
    """Label or reopen the study's panels that match a filter. There may be 200,000, and every judge is waiting."""
    fields = ("pk", "item_id", "size", "counted", "yes", "relevant", "stopped")
    changed = defaultdict(list)
    for arm, question in product(study.protocol.arms, study.protocol.asked):
        rows = list(study.panels.filter(arm=arm, question=question.key, **which).values_list(*fields, named=True))
        for row, outcome in zip(rows, _labels(study, arm, question, rows), strict=True):
            if outcome != (row.relevant, row.stopped):
                changed[outcome].append(row.pk)
    for (relevant, stopped), pks in changed.items():
        for piece in in_groups(pks, IDS_PER_QUERY):
            Panel.objects.filter(pk__in=piece).update(relevant=relevant, stopped=stopped)


def refit(study: Study, *, most_votes: int | None = None) -> bool:
    """Let predictive stopping learn from the votes so far, if enough are new. No lock is held while it learns."""
    protocol = study.protocol
    if protocol.stop != "predictive":
        return False
    fitted_on = StoppingFit.objects.filter(study=study).values_list("votes", flat=True).first() or 0
    if most_votes and not refit_is_due(most_votes, fitted_on):
        return False
    stored = study.judgments.values("pk")[:most_votes].count()
    if stored == most_votes or not refit_is_due(stored, fitted_on):
        return False
    labelled = protocol.labelled
    rows = (
        study.judgments.filter(status=Judgment.Status.COUNTED, item__question__in=labelled)
        .order_by("pk")
        .values_list("judge__arm", "item__question", "item__cluster__method", "item_id", "judge_id", "choice")
    )
    if not rows:
        return False
    columns = ["arm", "question", "method", "cluster", "judge", "choice"]
    votes = pl.DataFrame(list(rows), schema=columns, orient="row").cast(pl.String)
    scales = {key: Scale.of(protocol.question(key)) for key in labelled}
    predictor = fit_predictor(Votes.of(votes, scales), protocol.judges, protocol.agreement).model_dump_json()
    with writing():
        StoppingFit.objects.update_or_create(study=study, defaults={"votes": stored, "predictor": predictor})
    return True


def forget_fit(study: Study) -> None:
    """Drop what was learnt, once the votes or the panel size that it came from no longer stand."""
    StoppingFit.objects.filter(study=study).delete()


def _counted_votes(arm: str, question: Question, items: Collection[Panel]) -> dict[int, list[tuple[str, bool]]]:
    counted = Judgment.objects.filter(status=Judgment.Status.COUNTED).order_by("item", "pk")
    votes = defaultdict(list)
    for piece in in_groups([each.item_id for each in items], IDS_PER_QUERY):
        # The arm is told apart here: as a condition, it would have the database read all votes of the arm's judges.
        for item_id, judge_id, choice, their_arm in counted.filter(item__in=piece).values_list(
            "item", "judge", "choice", "judge__arm"
        ):
            if their_arm == arm:
                votes[item_id].append((str(judge_id), question.is_yes(choice)))
    return votes


def _predictor(study: Study) -> Predictor | None:
    stored = StoppingFit.objects.filter(study=study).values_list("predictor", flat=True).first()
    return _parsed(stored) if stored else None


@lru_cache(maxsize=8)
def _parsed(stored: str) -> Predictor:
    return Predictor.model_validate_json(stored)
