"""One design, with what it takes and what it can find."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

from evaluation.protocol import Protocol
from evaluation.stats.labelling.labels import yes_needed
from evaluation.stats.planning.answers import Labels
from evaluation.stats.planning.detecting import Crowd
from evaluation.stats.planning.pilot import Pilot
from evaluation.stats.planning.resources import SECONDS_PER_ITEM, Resources
from evaluation.stats.planning.targets import Pool, Target
from evaluation.stats.planning.workload import batch_sizes, class_votes, minutes_for, place_cost, staying
from evaluation.stats.tables.table import Column, Table
from tagstudy.common.paths import expanded
from tagstudy.common.words import how_many

EFFECTS = range(1, 91)
# Some people do more than others. The first factor on their number is for the variance, the second again for the
# degrees of freedom.
MIXED_SPEEDS, EQUAL_SHARES = (0.9, 0.75), (1.0, 0.9)
PLANNED = ("judges", "clusters_per_method", "batch_size", "batches_per_judge", "lease_minutes", "methods", "questions")
SETTINGS_FORMAT = 3  # of the saved study that `save` writes


def pace(resources: Resources, pilot: Pilot) -> float:
    return resources.seconds_per_item or pilot.seconds_per_item or SECONDS_PER_ITEM


@dataclass(frozen=True, repr=False)
class Proposal:
    """`protocol` is the study's with the plan applied, and `pool` holds the items that it judges."""

    protocol: Protocol
    pool: Pool
    targets: Sequence[Target]
    resources: Resources
    pilot: Pilot
    dropped: tuple[str, ...] = ()

    @cached_property
    def _items(self) -> dict[str, int]:
        return {question: sum(counts.values()) for question, counts in self.pool.items()}

    @property
    def items(self) -> int:
        return sum(self._items.values())

    @property
    def votes(self) -> int:
        return self.items * self.protocol.judges * len(self.protocol.arms)

    @property
    def seconds_per_item(self) -> float:
        return pace(self.resources, self.pilot)

    def _batches(self, items: int) -> int:
        return ceil(items / self.protocol.batch_size) * self.protocol.judges

    @cached_property
    def people_per_arm(self) -> int:
        if self.resources.is_class:
            return staying(self.resources, len(self.protocol.arms))
        batches = sum(map(self._batches, self._items.values()))
        return max(ceil(batches / (self.protocol.batches_per_judge or batches)), self.protocol.judges)

    @property
    def people(self) -> int:
        arms = len(self.protocol.arms)
        return self.resources.people or 0 if self.resources.is_class else self.people_per_arm * arms

    @cached_property
    def minutes(self) -> int:
        """Of each person, at the typical pace."""
        protocol = self.protocol
        sizes = batch_sizes(self._items.values(), protocol.batch_size, protocol.batches_per_judge)
        if self.resources.is_class:
            each = sum(map(self._batches, self._items.values())) / max(self.people_per_arm, 1)
            sizes = sizes[: max(round(each), 1)]
        return minutes_for(protocol, sizes, self.seconds_per_item)

    @property
    def cost(self) -> float:
        return 0 if self.resources.is_class else round(self.people * place_cost(self.resources, self.minutes), 2)

    @property
    def fits(self) -> bool:
        given = self.resources
        if given.is_class:
            possible = class_votes(self.protocol, given, self.items, self.seconds_per_item)
            return self.items * self.protocol.judges <= possible + 1e-9
        taken = (self.cost, given.budget), (self.people, given.people), (self.minutes, given.minutes)
        return all(limit is None or amount <= limit for amount, limit in taken)

    def power_of(self, target: Target) -> float:
        panel, batches = self.protocol.judges, self._batches(self._items.get(target.comparison.question, 0))
        weight, evenness = MIXED_SPEEDS if self.resources.is_class else EQUAL_SHARES
        people = max(min(self.people_per_arm * weight, batches), panel)
        return target.power(self.pool, panel, Crowd(people, max(evenness, panel / people)))

    @cached_property
    def powers(self) -> list[float]:
        return list(map(self.power_of, self.targets))

    @property
    def enough(self) -> bool:
        return all(100 * power >= self.resources.power for power in self.powers)

    def smallest_effect(self, target: Target) -> int | None:
        """In points: the least that this design finds with the power asked for."""

        def found(effect: int) -> bool:
            return 100 * self.power_of(replace(target, effect=effect)) >= self.resources.power

        place = bisect_left(EFFECTS, True, key=found)
        return EFFECTS[place] if place < len(EFFECTS) else None

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that the plan decides."""
        return self.protocol.model_dump(mode="json", include=set(PLANNED))

    @cached_property
    def table(self) -> Table:
        """A row for each main comparison. Of the others, those with the same test and power share one."""
        alike: dict[Any, list[Target]] = {}
        for target, power in zip(self.targets, self.powers, strict=True):
            key = target if self.protocol.main_comparisons else (target.comparison.question, target.test, power)
            alike.setdefault(key, []).append(target)
        rows = [
            {
                "comparison": str(first.comparison) + f", and {len(others)} like it" * bool(others),
                "measure": "share relevant" if isinstance(first.answers[0], Labels) else "mean score",
                "effect": first.effect,
                "power": self.power_of(first),
                "smallest_effect": self.smallest_effect(first),
                "tests": first.tests,
            }
            for first, *others in alike.values()
        ]
        columns = [
            Column("comparison", "Comparison"),
            Column("power", "Power", "percent"),
            Column("effect", "Effect", "number"),
            Column("smallest_effect", "Detectable", "count"),
            Column("measure", "Measure"),
            Column("tests", "Tests", "count"),
        ]
        table = Table.of(columns, rows, self._assumptions(), "This study has no two methods or arms to compare.")
        return replace(table, name="power", title="What it can find")

    def _assumptions(self) -> list[str]:
        learnt = [key for key in self.pool if key in self.pilot.labels or key in self.pilot.scores]
        guessed = "Clusters and judges are taken to differ as they usually do; a pilot would tell better."
        return [
            "Power is that of the report's two-sided 5% test with Holm's adjustment, if this is the only real effect.",
            f"Effects are in points. The detectable one is the least that has {self.resources.power}% power.",
            f"How clusters and judges differ comes from the pilot for {' and '.join(learnt)}." if learnt else guessed,
        ]

    @property
    def summary(self) -> list[str]:
        protocol, given, arms = self.protocol, self.resources, len(self.protocol.arms)
        sample = protocol.clusters_per_method
        which = f"a random {sample:,} clusters of each method at most" if sample else "every cluster"
        said = [
            f"Judge {which}, with {how_many(protocol.judges, 'judge')} an item{' in each arm' * (arms > 1)}: "
            f"{how_many(self.items, 'item')} and {how_many(self.votes, 'vote')}."
        ]
        if self.dropped:
            said.append(f"Drop the {' and the '.join(self.dropped)}, for more power in the rest.")
        people = f"{how_many(self.people, 'person', 'people')} about {how_many(self.minutes, 'minute')} each"
        if given.is_class:
            said.append(f"That takes {people}, in batches of {protocol.batch_size}, if {given.leaving}% leave early.")
        else:
            pay = f"{given.hourly:g} an hour with a {given.fee:g}% fee"
            said.append(f"That takes {people}, and costs {self.cost:,.2f} at {pay}.")
        source = "your figure" if given.seconds_per_item else "a guess"
        if self.pilot.seconds_per_item and not given.seconds_per_item:
            source = f"as in the pilot of {how_many(self.pilot.judges, 'simulated ' * self.pilot.simulated + 'judge')}"
        said.append(f"An item is taken to need {self.seconds_per_item:g} seconds, {source}.")
        if protocol.labelled:
            needed = yes_needed(protocol.judges, protocol.agreement)
            said.append(f"An item is relevant if {needed} of its {protocol.judges} judges say yes.")
        return said

    def shortfall(self, subject: str) -> str:
        """Empty if every comparison has the power asked for."""
        if self.enough:
            return ""
        power, weakest = min(zip(self.powers, self.targets, strict=True), key=lambda pair: pair[0])
        smallest, wanted = self.smallest_effect(weakest), self.resources.power
        return (
            f"{subject} has {power:.0%} power to find {weakest.effect:g} points in “{weakest.comparison}”, "
            f"short of {wanted}%. "
            + (f"It can find {smallest} points." if smallest else "It can find no effect of any size that surely.")
        )

    @property
    def warning(self) -> str:
        if self.enough:
            return ""
        given = self.resources
        cures = ["add people or minutes"] if given.is_class else ["raise the budget"] if given.budget else []
        cures += ["supply more clusters"] * (not self.protocol.clusters_per_method)
        cures += ["name one or two main comparisons"] * (max(target.tests for target in self.targets) > 2)
        cures.append("look for a larger effect")
        return f"Nothing that fits can be counted on to find the effect. {self.shortfall('The best design')} " + (
            f"You could {', or '.join(cures)}."
        )

    def save(self, path: str | PathLike) -> None:
        """Write the settings as a saved study, for `tagstudy launch --settings` or the page for a new study."""
        saved = {"format": SETTINGS_FORMAT, "protocol": self.protocol.model_dump(mode="json")}
        Path(expanded(path)).write_text(json.dumps(saved, indent=1) + "\n")

    def __repr__(self) -> str:
        rows = (
            f"{row['comparison']}: {row['power']:.0%} power for {row['effect']:g} points"
            for row in self.table.frame.iter_rows(named=True)
        )
        return "\n".join(filter(None, [*self.summary, *rows, self.warning]))

    def _repr_html_(self) -> str:
        said = "".join(f"<p>{escape(text)}</p>" for text in (" ".join(self.summary), self.warning) if text)
        return said + self.table._repr_html_()
