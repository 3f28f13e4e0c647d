"""A point of a scale, which scores its number."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from evaluation.design.parts import Label
from evaluation.design.question import Offer, Question


class Rating(Question):
    summary = "Picks a point of a scale."
    example = {"prompt": "How closely are these words related?", "scale": ["Not at all", "Somewhat", "Very closely"]}

    kind: Literal["rating"]
    scale: tuple[Label, ...] = Field(
        min_length=2, max_length=11, title="Scale", description="A label for each point, from 1 up. Some may be empty."
    )
    yes_from: int | None = Field(
        None, ge=2, title="Is a yes from", description="Gives labels too: this point and those above it are a yes."
    )

    @model_validator(mode="after")
    def _yes_is_on_the_scale(self) -> Self:
        if self.yes_from and self.yes_from > len(self.scale):
            raise ValueError(
                f"A yes is to start from point {self.yes_from}, but the scale ends at {len(self.scale)}. "
                "Choose a lower point"
            )
        return self

    def offers(self, judge: str) -> Sequence[Offer]:
        return [Offer(point, label or point, point) for point, label in zip(self.choices, self.scale, strict=True)]

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(str(point) for point in range(1, len(self.scale) + 1))

    def score(self, choice: str) -> float | None:
        return float(choice)

    def is_yes(self, choice: str) -> bool:
        return self.yes_from is not None and int(choice) >= self.yes_from


KIND = Rating
