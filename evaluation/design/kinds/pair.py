"""The better of two clusters: one, and the closest that another method found."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random
from typing import Literal

from pydantic import Field

from evaluation.design.question import Group, Material, Offer, Planned, Question, View
from tagstudy.common.errors import InputError
from tagstudy.common.words import caseless

COMPARED = 20  # top tags
MOST_HOLDERS = 200  # a tag that more of a method's clusters hold says nothing of which is closest


class Pair(Question):
    summary = "Says which of two methods' closest clusters is better."
    example = {"prompt": "Which group of words belongs together better?"}
    right_answer = "this if the tags are the better group, or other."
    columns = ("other_method", "other_cluster")
    reads_item = True
    takes_picture = False
    depth = COMPARED

    kind: Literal["pair"]
    seed: int = Field(0, ge=0, le=2**32, title="Seed", description="The same seed makes the same pairs.")

    def items(self, groups: Sequence[Group], tags_shown: int) -> list[Planned]:
        """Every method's clusters choose their closest, so that no method is judged on its best ones alone."""
        members: dict[str, list[int]] = defaultdict(list)
        holders: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
        for index, group in enumerate(groups):
            members[group.method].append(index)
            for tag, weight in _weights(group).items():
                holders[group.method, tag][index] = weight
        if len(members) < 2:
            raise InputError(
                f"The {self.key} question compares two methods, and is asked of “{groups[0].method}” alone. "
                "Add another method's clusters, or leave the question out."
            )
        rng, wanted = Random(f"{self.seed} {self.key}"), []
        for method, own in members.items():
            rivals = [other for other in members if other != method]
            for turn, index in enumerate(rng.sample(own, len(own))):
                rival = rivals[turn % len(rivals)]
                overlap: Counter[int] = Counter()
                for tag, weight in _weights(groups[index]).items():
                    if len(held := holders.get((rival, tag), {})) <= MOST_HOLDERS:
                        overlap.update({other: weight * theirs for other, theirs in held.items()})
                wanted.append((index, overlap.most_common(1)[0][0] if overlap else rng.choice(members[rival])))
        rng.shuffle(wanted)
        once = {frozenset(pair): pair for pair in wanted}  # two that choose each other are one pair
        return [_planned(groups, index, other, tags_shown) for index, other in sorted(once.values())]

    def check_written(self, material: Material) -> None:
        if len(material.content.get("other_tags", ())) != len(material.tags):
            raise InputError(
                f"An item of the {self.key} question shows two groups side by side. "
                "Give as many other tags as tags, to make the second group."
            )
        super().check_written(Material(material.tags, {}, material.expected))

    @property
    def procedure(self) -> str:
        return (
            f"For {self.key}, each cluster was set beside the closest one of another method, by the rank-weighted "
            f"overlap of their top {COMPARED} tags (seed {self.seed}), on a side drawn for each judge."
        )

    def view(self, material: Material, judge: str, tags_shown: int) -> View:
        sides = [("this", material.tags[:tags_shown]), ("other", material.content.get("other_tags", ())[:tags_shown])]
        material.dice(judge).shuffle(sides)
        offers = [Offer(str(place), ", ".join(tags), choice) for place, (choice, tags) in enumerate(sides, 1)]
        details = {name: material.content[name] for name in self.columns if name in material.content}
        return View([tags for _, tags in sides], offers, details)

    def accepts(self, value: str) -> bool:
        return value in ("1", "2")

    @property
    def choices(self) -> tuple[str, ...]:
        return ("other", "this")

    def score(self, choice: str) -> float | None:
        return float(choice == "this")

    @property
    def chance(self) -> float | None:
        return 0.5


def _weights(group: Group) -> dict[str, float]:
    return {caseless(tag): rank**-0.5 for rank, tag in enumerate(group.tags[:COMPARED], 1)}


def _planned(groups: Sequence[Group], index: int, other: int, tags_shown: int) -> Planned:
    one, two = groups[index], groups[other]
    length = min(tags_shown, len(one.tags), len(two.tags))  # a longer list would tell its method
    content = {"other_tags": list(two.tags[:length]), "other_method": two.method, "other_cluster": two.name}
    return Planned(index, one.tags[:length], content, other)


KIND = Pair
