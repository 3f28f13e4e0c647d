"""The planner, for a stored study: what its design can find, the best that fits, and applying that."""

from collections import defaultdict
from dataclasses import replace

import polars as pl
from django.db.models import Count, Exists, OuterRef, QuerySet

from evaluation.models import Item, Panel, Study
from evaluation.protocol import Protocol
from evaluation.stats.planning.pilot import Pilot, learn_from
from evaluation.stats.planning.proposal import Proposal, pace
from evaluation.stats.planning.resources import Resources
from evaluation.stats.planning.search import propose
from evaluation.stats.planning.targets import Pool, targets_of
from evaluation.studies.clusters import methods_of
from evaluation.studies.drafting.revising import adopt
from evaluation.studies.origin import Planned, origin_of
from evaluation.studies.results import snapshot

PACING = ("batch_size", "lease_minutes")


def pool_of(study: Study) -> Pool:
    rows = study.items.filter(kind=Item.Kind.REAL).values_list("question", "cluster__method").annotate(Count("pk"))
    pool: dict[str, dict[str, int]] = defaultdict(dict)
    for question, method, count in rows.order_by("question", "cluster__method"):
        pool[question][method] = count
    return dict(pool)


def _before_sampling(study: Study) -> Pool:
    scale = {method: total / size for method, (size, total) in origin_of(study).sampled.items()}
    return {
        question: {method: round(count * scale.get(method, 1)) for method, count in counts.items()}
        for question, counts in pool_of(study).items()
    }


def last_plan(study: Study) -> tuple[Resources, Pilot]:
    """What the plan that was last applied rested on; with none, the usual guesses."""
    planned = origin_of(study).planned
    return (planned.resources, planned.pilot) if planned else (Resources(), Pilot())


def possible_pilots(studies: QuerySet[Study], study: Study, most: int) -> QuerySet[Study]:
    """Those that have votes on one of this study's questions, among the first `most` that may."""
    voted = Panel.objects.filter(study=OuterRef("pk"), question__in=study.protocol.questions, counted__gt=0)
    return studies.filter(pk__in=[each.pk for each in studies.filter(Exists(voted))[:most] if _shared(each, study)])


def _shared(pilot: Study, study: Study) -> list[str]:
    """A key alone does not make two questions one: a 3 is the best of three points, but the middle of five."""
    theirs = {(each.key, each.kind, frozenset(each.choices)) for each in pilot.protocol.asked}
    return [each.key for each in study.protocol.asked if (each.key, each.kind, frozenset(each.choices)) in theirs]


def pilot_from(pilot: Study, study: Study) -> Pilot:
    votes = snapshot(pilot).judgments.filter(pl.col("question").is_in(_shared(pilot, study)))
    return learn_from(votes, study.protocol, simulated=pilot.simulated)


def _unpaced(study: Study) -> Protocol:
    """A lesson's short batches and leases must not outlive its plan, unless the researcher has since chosen others."""
    planned, protocol = origin_of(study).planned, study.protocol
    pacing = planned.pacing if planned else {}
    return protocol.changed({name: old for name, (old, new) in pacing.items() if getattr(protocol, name) == new})


def best_design(study: Study, resources: Resources, pilot: Pilot | None = None) -> Proposal:
    return propose(_unpaced(study), _before_sampling(study), resources, pilot, known=methods_of(study))


def apply_plan(study: Study, resources: Resources, pilot: Pilot | None = None) -> Proposal:
    """Give a draft the best design that fits."""
    proposal = best_design(study, resources, pilot)
    pacing = {name: (getattr(_unpaced(study), name), getattr(proposal.protocol, name)) for name in PACING}
    adopt(study, proposal.changes, Planned(resources=resources, pilot=proposal.pilot, pacing=pacing))
    return proposal


def planned_seconds(study: Study) -> float:
    """For one item."""
    return pace(*last_plan(study))


def as_recruited(study: Study, batches: int, filled: float) -> Proposal:
    """The study as it would stand with this share of its places filled, by people who do so many batches each."""
    (resources, pilot), protocol, pool = last_plan(study), study.protocol, pool_of(study)
    panel = max(int(protocol.judges * filled + 1e-9), (protocol.judges + 1) // 2)  # items get half a panel first
    reached = min(filled * protocol.judges / panel, 1)
    protocol = protocol.model_copy(update={"judges": panel, "batches_per_judge": batches})
    paid = Resources(effect=resources.effect, power=resources.power)
    whole = Proposal(protocol, pool, targets_of(protocol, pool, pilot, paid.effect), paid, pilot)
    return replace(whole, pool={key: {method: round(n * reached) for method, n in pool[key].items()} for key in pool})
