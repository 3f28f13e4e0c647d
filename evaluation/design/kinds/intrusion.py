"""Word intrusion (Chang et al., NeurIPS 2009): find the word that was slipped in among a cluster's top words."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal

from pydantic import Field

from evaluation.design.question import Answer, Group, Material, Offer, Planned, Question, View
from tagstudy.common.errors import InputError
from tagstudy.common.words import caseless

OWN_WORDS = 50  # an intruder is none of these of the cluster that it is put in
# An intruder is one of the next few words after those shown for its own cluster: the first of these that gives any.
REACHES = (5, 15)


class Intrusion(Question):
    summary = "Picks the word that does not belong."
    example = {"prompt": "Which word does not belong?"}
    right_answer = "the one tag above that does not belong."
    columns = ("intruder", "picked")
    comes_first = reads_item = True
    takes_picture = False
    depth = OWN_WORDS

    kind: Literal["intrusion"]
    words: int = Field(5, ge=2, le=8, title="Top words", description="How many are shown beside the intruder.")
    intruders: int = Field(
        5, ge=1, le=20, title="Intruders", description="How many a cluster gets. Each judge meets one of them."
    )
    seed: int = Field(0, ge=0, le=2**32, title="Seed", description="The same seed draws the same intruders.")

    def items(self, groups: Sequence[Group], tags_shown: int) -> list[Planned]:
        by_method: dict[str, dict[int, list[str]]] = defaultdict(dict)
        for index, group in enumerate(groups):
            by_method[group.method][index] = _distinct(group.tags)
        planned = []
        for method, clusters in by_method.items():
            made = list(self._items_of(clusters, Random(f"{self.seed} {self.key} {method}")))
            if not made:
                raise InputError(
                    f"The {self.key} question finds no intruder for the method “{method}”. An intruder comes from "
                    f"another of its clusters, below the {self.words} words shown. Give at least two clusters that "
                    f"differ, with {self.words + REACHES[0]} words or more each, or do not ask it of this method."
                )
            planned += made
        return planned

    def _items_of(self, clusters: dict[int, list[str]], rng: Random) -> Iterator[Planned]:
        """A word shown for any of the clusters is no intruder, or a judge could know it again."""
        shown = {caseless(word) for words in clusters.values() for word in words[: self.words]}
        decks = []
        for reach in REACHES:
            high = [word for words in clusters.values() for word in words[self.words : self.words + reach]]
            deck = [word for word in _distinct(high) if caseless(word) not in shown]
            decks.append(deque(rng.sample(deck, len(deck))))
        for index, words in clusters.items():
            if len(words) >= self.words:  # a shorter item would be easier to guess
                own = set(map(caseless, words[:OWN_WORDS]))
                if intruders := next(filter(None, (_deal(deck, own, self.intruders) for deck in decks)), None):
                    yield Planned(index, words[: self.words], {"intruders": intruders})

    def check_written(self, material: Material) -> None:
        words = _distinct(material.tags)
        intruder = caseless(material.expected[0]) if len(material.expected) == 1 else ""
        if material.content or len(words) != self.words + 1 or intruder not in map(caseless, words):
            raise InputError(
                f"An item of the {self.key} question has {self.words + 1} different tags, and the one that does not "
                "belong is its one right answer. Give those, and no other tags."
            )

    @property
    def procedure(self) -> str:
        return (
            f"For {self.key}, a judge saw a cluster's top {self.words} words shuffled with one of up to "
            f"{self.intruders} intruders (seed {self.seed}), before any other item on that cluster. Each intruder was "
            "high in another cluster of the method, shown for none, and not among the words listed for this one "
            f"(at most its top {OWN_WORDS})."
        )

    def view(self, material: Material, judge: str, tags_shown: int) -> View:
        rng = material.dice(judge)
        intruder = rng.choice(material.expected or material.content["intruders"])
        words = _distinct([*material.tags, intruder])
        rng.shuffle(words)
        offers = [
            Offer(str(place), word, "right" if caseless(word) == caseless(intruder) else "wrong")
            for place, word in enumerate(words, 1)
        ]
        return View([], offers, {"intruder": intruder})

    def accepts(self, value: str) -> bool:
        return value in map(str, range(1, self.words + 2))

    def parse(self, value: str, view: View) -> Answer:
        picked = view.offers[int(value) - 1]
        return Answer(picked.choice, {**view.details, "picked": picked.text})

    def in_words(self, answer: Answer, view: View) -> str:
        return answer.details["picked"]

    def simulate(self, view: View, good: bool, rng: Random) -> str:
        return rng.choice([offer for offer in view.offers if offer.choice == "right" or not good]).value

    @property
    def choices(self) -> tuple[str, ...]:
        return ("wrong", "right")

    def score(self, choice: str) -> float | None:
        return float(choice == "right")

    def is_expected(self, choice: str, expected: Sequence[str]) -> bool:
        return choice == "right"

    @property
    def chance(self) -> float | None:
        return 1 / (self.words + 1)


def _distinct(words: Sequence[str]) -> list[str]:
    first: dict[str, str] = {}
    for word in words:
        first.setdefault(caseless(word), word)
    return list(first.values())


def _deal(deck: deque[str], own: set[str], count: int) -> list[str]:
    """The next words that are not the cluster's own. They go to the back, so that all are used about equally."""
    dealt: list[str] = []
    for _ in range(len(deck)):
        if len(dealt) == count:
            break
        deck.rotate(-1)
        if caseless(deck[-1]) not in own:
            dealt.append(deck[-1])
    return dealt


KIND = Intrusion
