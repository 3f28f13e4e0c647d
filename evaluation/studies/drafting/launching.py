"""Launching a draft: what stands in the way, what the researcher should know, and the step itself."""

from collections.abc import Callable
from random import Random
from typing import Any

from django.utils import timezone

from clustering.core.reading.problems import listed
from evaluation.comparisons import Comparison
from evaluation.judging.admission.entrances import public_link
from evaluation.judging.steering.drafts import changing_draft, one_piece
from evaluation.judging.steering.lifecycle import open_study
from evaluation.languages import is_english
from evaluation.models import Entrance, Item, Study
from evaluation.studies.clusters import methods_of
from evaluation.studies.extras import extras_of, extras_problems, remove_extras
from evaluation.studies.facts import methods_asked
from evaluation.studies.items import UNFINISHED
from evaluation.studies.origin import counts_of, origin_of
from evaluation.studies.pictures import draw_pictures, same_map
from evaluation.studies.sampling import sample_notes
from evaluation.studies.wording import in_use, wording_notes, wording_problems
from tagstudy.common.errors import InputError
from tagstudy.common.words import how_many
from tagstudy.database import change


def problems(study: Study) -> list[str]:
    """What keeps the draft from launching, each with its cure."""
    origin, found = origin_of(study), []
    if origin.unfinished is not None:
        return [UNFINISHED]
    if origin.unpictured:
        method, name = origin.unpictured[0]
        found.append(
            f"An arm with pictures needs one for every item, and {len(origin.unpictured):,} of the clusters can "
            f"have none, such as cluster {name} of the method “{method}”: the study has no places or no times for "
            "their tags. Leave those clusters out, or use only arms without pictures."
        )
    if study.protocol.plain_arms != study.protocol.arms and not study.protocol.pictured:
        found.append("An arm has pictures, but none of the questions asked has one. Leave that arm out.")
    if (until := study.protocol.withdraw_until) and until < timezone.now().date():
        found.append(f"The last day to withdraw, {until}, has passed. Give a later one, or none.")
    if study.protocol.failed_checks and not study.protocol.checks_per_batch:
        found.append("The plan leaves out judges who fail checks, but no batch has one. Add checks, or drop that rule.")
    methods = methods_asked(study)
    refusals = (
        Comparison.parse(text).refusal(study.protocol.arms, methods, study.protocol.design)
        for text in study.protocol.main_comparisons
    )
    return found + list(filter(None, refusals)) + extras_problems(study) + wording_problems(study.protocol)


def notes(study: Study) -> list[str]:
    """What is left out or doubtful. For researchers alone: it tells methods and clusters apart."""
    origin, protocol = origin_of(study), study.protocol
    judged = {method for methods in methods_asked(study).values() for method in methods}
    found = [*origin.adjustments, *origin.notes, *(note for each in origin.additions for note in each.notes)]
    found += [
        f"The {method} method found no clusters, so the study goes without it."
        for method in origin.found_nothing
        if method in protocol.methods or not protocol.methods
    ]
    found += sample_notes(origin, protocol) + wording_notes(protocol)
    if origin.skipped:
        names = ", ".join(" ".join(key) for key in origin.skipped[:10]) + " and more" * (len(origin.skipped) > 10)
        found.append(f"Clusters left out, since they can have no picture: {len(origin.skipped)} ({names}).")
    found += [
        f"The {question} question can make no item of {how_many(count, 'cluster')}, for want of tags."
        for question, count in origin.unfit.items()
    ]
    if protocol.stop != "none" and (whole := [each.key for each in protocol.asked if not each.has_labels]):
        found.append(f"Never stopped early, since they give no label to be sure of: the items of {', '.join(whole)}.")
    if idle := [method for method in methods_of(study) if method not in judged and method not in origin.run_methods]:
        found.append(f"Not judged under these settings: {listed(idle)}. See the methods and the questions.")
    for method, marked in origin.by_chance.items():
        if method in judged:
            total = how_many(study.clusters.filter(method=method).count(), "cluster")
            found.append(
                f"No better than chance: {len(marked):,} of the {total} of {method} "
                f"({', '.join(marked[:20])}{' and more' * (len(marked) > 20)}). Judges are not told."
            )
    if protocol.pictured and origin.additions:
        counts = counts_of(study)
        if not all(same_map(counts[0], each) for each in counts[1:]):
            found.append(
                "The runs have different maps. Pictures use the first run's, so that they tell no run apart, "
                "but for clusters most of whose tags it lacks. Give both runs one region and cell size to avoid those."
            )
    return found


def launch(
    study: Study, user: Any = None, *, seed: int | None = None, progress: Callable[[int, int], None] | None = None
) -> Entrance:
    """Draw any missing picture, freeze the draft and open it. Returns its shared link.

    `seed` fixes the order in which items are served, for simulations.
    """
    study.refresh_from_db()
    if study.state != Study.State.DRAFT:
        raise InputError("This study has been launched already. Clone it to run it again.")
    _refuse_problems(study)
    draw_pictures(study, backwards=True, progress=progress)
    with changing_draft(study):
        _refuse_problems(study)
        # A question that no cluster gets must not reach the judges' instructions.
        real = study.items.filter(kind=Item.Kind.REAL)
        asked = [question for question in study.protocol.questions if real.filter(question=question).exists()]
        with one_piece(study):
            change(study, protocol_json=study.protocol_json | {"questions": asked})
            change(study, frozen_wording={} if is_english(study.protocol.language) else in_use(study.protocol))
            remove_extras(extras_of(study).exclude(question__in=asked))
        open_study(study, user, rng=None if seed is None else Random(seed))
    return public_link(study)


def _refuse_problems(study: Study) -> None:
    if found := problems(study):
        raise InputError(" ".join(found[:3]))
