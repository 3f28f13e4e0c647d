"""What a researcher chooses when recruiting. Keys and endpoints are not here: they are the operator's."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from evaluation.recruitment.ledger import LARGEST_CAP
from evaluation.services.link import PRESET_TITLES, LinkSettings, Preset

MOST_PLACES = 10_000
LARGEST_PAYMENT = Decimal(500)
MODE_LABELS: Any = {
    "rehearsal": "Rehearsal: a fake service on this machine",
    "sandbox": "Sandbox: MTurk's own, with no real money",
    "live": "Live: real people and real money",
}
SCREENING: Any = {"group": "If an answer screens people out"}

Pay = Annotated[Decimal, Field(gt=0, le=LARGEST_PAYMENT, decimal_places=2)]
Cap = Annotated[Decimal, Field(gt=0, le=LARGEST_CAP, decimal_places=2)]


class Terms(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    seconds_per_item: float | None = Field(
        None,
        ge=0.5,
        le=600,
        title="Seconds per item",
        description="For the estimate of time and hourly pay. Empty takes the plan's figure, or 8.",
        json_schema_extra={"group": "Time"},
    )


class PaidTerms(Terms):
    mode: Literal["rehearsal", "sandbox", "live"]
    batches: int = Field(4, ge=1, le=100, title="Batches per judge", description="What one reward pays for.")
    judges: int | None = Field(
        None, ge=1, le=MOST_PLACES, title="Judges", description="Empty recruits as many as the open places need."
    )
    reward: Pay | None = Field(
        None, title="Reward", description="For each judge, in the account's currency. Empty pays $12 or £9 an hour."
    )
    budget: Cap | None = Field(
        None,
        title="Budget cap",
        description="The most that this study may spend, with fees and bonuses. Empty keeps its cap, or sets the first"
        " to this posting's total.",
    )
    title: str = Field(
        "Judge groups of words",
        min_length=1,
        max_length=128,
        title="Title",
        json_schema_extra={"group": "Listing"},
    )
    description: str = Field(
        "Read short lists of words, and answer a quick question about each. Phones work too.",
        min_length=1,
        max_length=2000,
        title="Description",
        description="Every arm reads it, so say nothing of pictures.",
        json_schema_extra={"group": "Listing", "multiline": True},
    )
    countries: str = Field(
        "US",
        max_length=500,
        title="Countries",
        description="Two-letter codes, such as US, GB. Empty admits all.",
        json_schema_extra={"group": "Who may take part"},
    )
    approval_rate: int = Field(
        95,
        ge=0,
        le=100,
        title="Lowest approval rate (%)",
        json_schema_extra={"group": "Who may take part"},
    )
    pay_latecomers: bool = Field(
        True,
        title="Pay those who find no work left",
        description="They took a place in good faith, and the budget holds it. Otherwise they are asked to return it.",
        json_schema_extra={"group": "Who may take part"},
    )

    @field_validator("title", "description")
    @classmethod
    def _plain(cls, text: str) -> str:
        if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", text):
            raise ValueError("This text holds invisible control characters, perhaps from pasting. Type it afresh")
        return text

    @property
    def country_list(self) -> list[str]:
        names = (name.strip() for name in re.split("[,;]", self.countries))
        spelt = (name.upper().replace("UK", "GB") if len(name) == 2 else name for name in names if name)
        return list(dict.fromkeys(spelt))


class MTurkTerms(PaidTerms):
    mode: Literal["rehearsal", "sandbox", "live"] = Field(
        "rehearsal", title="Where", json_schema_extra={"labels": MODE_LABELS}
    )

    @field_validator("countries")
    @classmethod
    def _codes(cls, countries: str) -> str:
        codes = re.findall(r"[^\s,;]+", countries)
        if len(codes) > 30 or not all(re.fullmatch("[A-Za-z]{2}", code) for code in codes):
            raise ValueError("give up to 30 two-letter codes, such as US, GB")
        return ", ".join(codes)


class ProlificTerms(PaidTerms):
    mode: Literal["rehearsal", "live"] = Field("rehearsal", title="Where", json_schema_extra={"labels": MODE_LABELS})
    screen_out_pay: Pay | None = Field(
        None,
        title="Pay when screened out",
        description="Prolific pays it at once. Empty pays for their time at $12 or £9 an hour.",
        json_schema_extra=SCREENING,
    )
    screen_out_places: int | None = Field(
        None,
        ge=1,
        le=MOST_PLACES,
        title="Most to screen out",
        description="The budget holds their pay, and Prolific pauses at this number. Empty is as many as the judges.",
        json_schema_extra=SCREENING,
    )


class HandTerms(Terms):
    pay_per_batch: Decimal = Field(
        Decimal(0),
        ge=0,
        le=LARGEST_PAYMENT,
        decimal_places=2,
        title="Pay per batch",
        description="You pay outside tagstudy, and the ledger keeps count. 0 for volunteers or course credit.",
    )
    currency: str = Field("USD", pattern="^[A-Z]{3}$", title="Currency", description="Three capitals, such as EUR.")
    screen_out_pay: Decimal | None = Field(
        None,
        ge=0,
        le=LARGEST_PAYMENT,
        decimal_places=2,
        title="Pay when screened out",
        description="Empty owes them the pay for one batch.",
        json_schema_extra=SCREENING,
    )


class LinkTerms(HandTerms, LinkSettings):
    preset: Preset = Field("connect", title="Service", json_schema_extra={"labels": dict(PRESET_TITLES)})


TERMS: dict[str, type[Terms]] = {"prolific": ProlificTerms, "mturk": MTurkTerms, "link": LinkTerms, "local": HandTerms}
