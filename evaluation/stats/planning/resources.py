"""What a researcher has, and what they want to find."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

SECONDS_PER_ITEM = 8
_TIME: Any = {"group": "Time"}
_MONEY: Any = {"group": "Pay"}
_AIM: Any = {"group": "The test"}


class Resources(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)

    people: int | None = Field(None, ge=1, le=100_000, title="People", description="How many will judge, in all arms.")
    minutes: float | None = Field(
        None, gt=0, le=6000, title="Minutes", description="How long each has, with consent and instructions."
    )
    budget: float | None = Field(
        None, gt=0, le=10**7, title="Budget", description="The most to spend on paid judges, with fees."
    )
    effect: float | None = Field(
        None,
        ge=1,
        le=90,
        title="Effect (points)",
        description="The difference to find, in points of the share relevant or of a score's range. "
        "Unless given it is 10, or 30 between methods' shares.",
    )
    optional: tuple[str, ...] = Field(
        (),
        max_length=70,
        title="Optional",
        description="Methods or questions that may be dropped for power, the least wanted first, with commas between.",
    )
    power: int = Field(
        80, ge=50, le=99, title="Power (%)", description="The chance to find it that is enough.", json_schema_extra=_AIM
    )
    fewest_judges: int = Field(
        2,
        ge=2,
        le=100,
        title="Fewest judges per item",
        description="Raise it if single clusters' labels or scores matter too. Labels and arms always get 3.",
        json_schema_extra=_AIM,
    )
    seconds_per_item: float | None = Field(
        None,
        ge=0.5,
        le=600,
        title="Seconds per item",
        description=f"Unless given it is the pilot's, or {SECONDS_PER_ITEM}.",
        json_schema_extra=_TIME,
    )
    leaving: int = Field(
        10,
        ge=0,
        le=90,
        title="Leaving (%)",
        description="The share of unpaid people who leave early.",
        json_schema_extra=_TIME,
    )
    hourly: float = Field(
        9, gt=0, le=10_000, title="Pay an hour", description="In the budget's currency.", json_schema_extra=_MONEY
    )
    fee: float = Field(
        33.4, ge=0, le=200, title="Fee (%)", description="What the service adds, with tax.", json_schema_extra=_MONEY
    )

    @model_validator(mode="before")
    @classmethod
    def _listed(cls, values: Any) -> Any:
        one_name = isinstance(values, dict) and isinstance(values.get("optional"), str)
        return values | {"optional": (values["optional"],)} if one_name else values

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if not self.budget and (not self.minutes if self.people else self.minutes and not self.effect):
            raise ValueError(
                "The planner needs to know what you have. Give both people and minutes, or a budget, or only the "
                "effect to find"
            )
        return self

    @property
    def is_class(self) -> bool:
        """Unpaid people, who all work until the time is up."""
        return bool(self.people) and not self.budget

    @property
    def is_given(self) -> bool:
        return bool(self.people or self.budget or self.effect)
