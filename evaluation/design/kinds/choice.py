"""One of the researcher's options."""

from collections.abc import Sequence
from random import Random
from typing import Literal, Self

from pydantic import Field, model_validator

from evaluation.design.parts import require_distinct
from evaluation.design.question import Offer, Question, Reply


class Option(Reply):
    score: float | None = Field(
        None, ge=-1e6, le=1e6, title="Score", description="Leave empty to keep it out of the mean scores."
    )
    yes: bool = Field(False, title="Is a yes", description="Counts towards calling the cluster relevant.")


class Choice(Question):
    summary = "Picks one of your options."
    example = {
        "prompt": "Do these words share a subject?",
        "ordered": True,
        "options": [{"key": "yes", "text": "Yes", "score": 1, "yes": True}, {"key": "no", "text": "No", "score": 0}],
    }

    kind: Literal["choice"]
    options: tuple[Option, ...] = Field(max_length=20, title="Options")
    ordered: bool = Field(
        False, title="Options have a natural order", description="Otherwise they are shuffled for each judge."
    )

    @model_validator(mode="after")
    def _offers_a_choice(self) -> Self:
        if len(self.options) < 2:
            raise ValueError("A choice needs two options or more. Add some")
        require_distinct(self.choices, "options")
        if all(option.yes for option in self.options):
            raise ValueError("Every option is a yes, so every cluster would be relevant. Make at least one option a no")
        return self

    def offers(self, judge: str) -> Sequence[Offer]:
        offers = [Offer(option.key, option.text, option.key) for option in self.options]
        if not self.ordered:
            Random(f"{judge} {self.key}").shuffle(offers)  # one order for all a judge's items, so that keys stay put
        return offers

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(option.key for option in self.options)

    def score(self, choice: str) -> float | None:
        return next((option.score for option in self.options if option.key == choice), None)

    def is_yes(self, choice: str) -> bool:
        return any(option.yes and option.key == choice for option in self.options)


KIND = Choice
