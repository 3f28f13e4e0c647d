"""A comparison that a researcher names in advance, such as "geo: visual vs text in motion"."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from evaluation.design import Design

FORM = "QUESTION: METHOD vs METHOD in ARM, or QUESTION: ARM vs ARM in METHOD (without 'in': over all methods)"
MOST_COMPARISONS = 50
_PATTERN = re.compile(r"([^:]+?) ?: ?(.+?) vs\.? (.+?)(?: in (.+?))?( by score)?", re.IGNORECASE)


class Comparison(NamedTuple):
    """`first` less `second`: two arms within a method, or two methods within an arm."""

    question: str
    first: str
    second: str
    within: str = ""
    by_score: bool = False  # though the question gives labels too

    @classmethod
    def parse(cls, text: str) -> "Comparison":
        found = _PATTERN.fullmatch(" ".join(text.split())) if len(text) <= 500 and "\0" not in text else None
        if not found or found[2] == found[3]:
            raise ValueError(f"{text[:80]!r} cannot be read as a comparison. Write {FORM}")
        return cls(found[1], found[2], found[3], found[4] or "", bool(found[5]))

    def __str__(self) -> str:
        where = f" in {self.within}" * bool(self.within)
        return f"{self.question}: {self.first} vs {self.second}{where}" + " by score" * self.by_score

    def of_arms(self, arms: Collection[str]) -> bool:
        return self.first in arms and self.second in arms

    def refusal(
        self, arms: Collection[str], methods: Mapping[str, Collection[str]], design: Design | None = None
    ) -> str:
        """Why a study with these arms, and these methods for each question, can't make it; empty if it can."""
        asked = methods.get(self.question, ())
        question = design.question(self.question) if design and self.question in design.question_keys else None
        if not asked:
            cure = f"Name one of the questions: {', '.join(methods)}."
        elif question and not question.has_scores and (self.by_score or not question.has_labels):
            cure = "That question has no scores. Name one that has, or one with labels and without 'by score'."
        elif self.of_arms(arms):
            halved = question and "other_method" in question.columns  # over all methods, half of a pair always wins
            fits = self.within in asked or not (self.within or halved)
            cure = "" if fits else f"After 'in', name one of the methods: {', '.join(asked)}."
        elif self.first in asked and self.second in asked:
            fits = self.within in arms or (len(arms) == 1 and not self.within)
            cure = "" if fits else f"End it with 'in' and one of the arms: {', '.join(arms)}."
        else:
            cure = f"Name two of the arms ({', '.join(arms)}) or two of that question's methods ({', '.join(asked)})."
        return cure and f"The main comparison “{self}” can't be made. {cure}"


def _tidied(texts: tuple[str, ...]) -> tuple[str, ...]:
    if len(texts) > MOST_COMPARISONS:
        raise ValueError(f"Name at most {MOST_COMPARISONS} main comparisons")
    distinct: dict[tuple, str] = {}
    for each in map(Comparison.parse, texts):
        distinct.setdefault(
            (each.question, frozenset([each.first, each.second]), each.within, each.by_score), str(each)
        )
    return tuple(distinct.values())


Comparisons = Annotated[tuple[str, ...], AfterValidator(_tidied)]
EXAMPLE = "geo: geo vs motion in text, temporal: visual vs text"


def help_with(example: str) -> str:
    return (
        f"The tests that matter most, with commas between, such as “{example}”. "
        "Each compares the share relevant or, with no labels or with “by score” at its end, the mean score. "
        "They are adjusted for each other alone, so the fewer they are, the more power each has."
    )


HELP = help_with(EXAMPLE)
