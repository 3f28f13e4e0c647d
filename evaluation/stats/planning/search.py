"""From what a researcher has to the best design that fits."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

from evaluation.protocol import Protocol
from evaluation.stats.planning.answers import REFERENCE_PANEL
from evaluation.stats.planning.pilot import Pilot
from evaluation.stats.planning.proposal import Proposal, pace
from evaluation.stats.planning.resources import Resources
from evaluation.stats.planning.targets import Pool, targets_of
from evaluation.stats.planning.workload import minutes_for
from tagstudy.common.errors import InputError
from tagstudy.common.words import caseless

PANELS = (*range(2, 13), 15, 20, 25, 30, 40, 50, 75, 100)
BATCHES = (1, 2, 4)  # for each paid judge. Fewer means more people, who weigh less each but all read the instructions
FEWEST_CLUSTERS = 5
SURE, ALIKE = 0.99, 0.005  # more power than this buys nothing; powers this close are equal
WORTH_A_DROP = 0.02
# A batch that is in hand when the time is up is lost, and a leaver's blocks its places until the lease ends.
BATCHES_A_LESSON, SHORTEST_BATCH, LEASE_IN_BATCHES, SHORTEST_LEASE = 20, 5, 3, 3


def propose(
    protocol: Protocol, available: Pool, resources: Resources, pilot: Pilot | None = None, known: Collection[str] = ()
) -> Proposal:
    """The most power that fits or, given no limit, the cheapest design with enough. Drops nothing needlessly.

    `known` holds methods that the study has and doesn't judge, which an earlier plan may have dropped.
    """
    methods = list(dict.fromkeys(method for counts in available.values() for method in counts))
    names = {"question": protocol.design.question_keys, "method": list(dict.fromkeys([*methods, *known]))}
    marked = dict.fromkeys(_named(text, names) for text in resources.optional)
    optional = [each for each in marked if _without(available, [each]) != available]
    protocol, best = _paced(protocol, resources, pace(resources, pilot := pilot or Pilot())), None
    for count in range(len(optional) + 1):
        dropped = tuple(optional[:count])
        if not (pool := _without(available, dropped)):
            break
        kept = [method for method in methods if any(method in counts for counts in pool.values())]
        changes: dict[str, Any] = {"questions": list(pool)} if len(pool) < len(available) else {}
        smaller = protocol.changed(changes | ({"methods": kept} if kept != methods else {}))
        targets = targets_of(smaller, pool, pilot, resources.effect, optional)
        if not (targets or resources.people or resources.budget):
            raise InputError("This study has no two methods or arms to find an effect between. Give a budget instead.")
        found = _best(list(_designs(Proposal(smaller, pool, targets, resources, pilot, dropped))))
        if found and (not best or found.enough or _merit(found) > _merit(best) + WORTH_A_DROP):
            best = found
        if best and best.enough:
            break
    if not best:
        fewest = _fewest_judges(protocol, resources)
        raise InputError(
            f"Nothing fits: not even {FEWEST_CLUSTERS} clusters of each method with {fewest} judges "
            "an item in each arm. Give more people, minutes or money, use fewer arms, or mark methods as optional."
        )
    return best


def _named(text: str, names: Mapping[str, Sequence[str]]) -> str:
    """Such as "motion method"."""
    every = {f"{name} {kind}": name for kind, own in names.items() for name in own}
    found = [whole for whole, name in every.items() if caseless(text) in (caseless(whole), caseless(name))]
    if not found:
        offered = ", ".join(dict.fromkeys(every.values()))
        raise InputError(f"“{text[:40]}” is no method or question. Mark any of these as optional: {offered}.")
    if len(found) > 1:
        raise InputError(f"“{text}” could be either of two things. Write “{found[0]}” or “{found[1]}”.")
    return found[0]


def _without(pool: Pool, dropped: Collection[str]) -> Pool:
    left = {
        question: {method: count for method, count in counts.items() if f"{method} method" not in dropped}
        for question, counts in pool.items()
        if f"{question} question" not in dropped
    }
    return {question: counts for question, counts in left.items() if counts}


def _paced(protocol: Protocol, resources: Resources, seconds: float) -> Protocol:
    """With batches and leases that suit the time."""
    size = protocol.batch_size
    lease: float
    if resources.is_class:
        size = min(size, max(int(60 * (resources.minutes or 0) / seconds / BATCHES_A_LESSON), SHORTEST_BATCH))
        shown = size + protocol.checks_per_batch + protocol.repeats_per_batch
        lease = max(ceil(LEASE_IN_BATCHES * shown * seconds / 60), SHORTEST_LEASE)
        return protocol.changed({"batch_size": size, "lease_minutes": lease, "batches_per_judge": None})
    while resources.minutes and size > 1 and minutes_for(protocol, [size], seconds) > resources.minutes:
        size -= 1
    lease = max(protocol.lease_minutes, ceil(LEASE_IN_BATCHES * size * seconds / 60))
    return protocol.changed({"batch_size": size, "lease_minutes": lease})


def _goal(resources: Resources) -> float:
    return SURE if resources.people or resources.budget else resources.power / 100


def _merit(design: Proposal) -> float:
    """The comparisons' mean power. None makes up for another by having more than it needs."""
    goal = _goal(design.resources)
    return sum(min(power, goal) for power in design.powers) / len(design.powers) if design.powers else 0


def _fewest_judges(protocol: Protocol, resources: Resources) -> int:
    """Two make a poor label, and hide so much of their own leniency that arms would be called different too often."""
    needs_three = len(protocol.arms) > 1 or bool(protocol.labelled)
    return max(resources.fewest_judges, 3 if needs_three else 2)


def _designs(whole: Proposal) -> Iterator[Proposal]:
    fewest = _fewest_judges(whole.protocol, whole.resources)
    for panel in sorted({fewest, *(panel for panel in PANELS if panel > fewest)}):
        for batches in [None] if whole.resources.is_class else BATCHES:
            protocol = whole.protocol.model_copy(update={"judges": panel, "batches_per_judge": batches})
            if design := _sampled(replace(whole, protocol=protocol)):
                yield design


def _sampled(whole: Proposal) -> Proposal | None:
    """With as many clusters of each method as fit; where they cost money, with no more than the goal needs."""
    most = max(count for counts in whole.pool.values() for count in counts.values())

    def of(size: int) -> Proposal:
        pool = {key: {method: min(n, size) for method, n in counts.items()} for key, counts in whole.pool.items()}
        protocol = whole.protocol.model_copy(update={"clusters_per_method": size if size < most else None})
        return replace(whole, protocol=protocol, pool=pool)

    sizes = range(min(FEWEST_CLUSTERS, most), most + 1)
    sizes = sizes[: bisect_left(sizes, True, key=lambda size: not of(size).fits)]
    if not sizes:
        return None
    goal = _goal(whole.resources)
    if whole.resources.is_class or min(of(sizes[-1]).powers, default=0) < goal:
        return of(sizes[-1])
    return of(sizes[bisect_left(sizes, True, key=lambda size: min(of(size).powers) >= goal)])


def _best(designs: Sequence[Proposal]) -> Proposal | None:
    if not designs:
        return None
    designs = [each for each in designs if each.enough] or designs
    top, first = max(map(_merit, designs)), designs[0]
    designs = [each for each in designs if _merit(each) >= top - ALIKE]
    if first.resources.is_class or not first.targets:  # the time is there anyway, or there is no test to go by
        return max(designs, key=lambda each: (each.items, -abs(each.protocol.judges - REFERENCE_PANEL), -each.cost))
    return min(designs, key=lambda each: (each.cost, each.votes))
