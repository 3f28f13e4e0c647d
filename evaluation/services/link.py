"""Judges who come by a link: an id parameter in, a completion code or a redirect out."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from evaluation.services.base import Arrival, Exit, Outcome, Recruiter, origin, read_id
from evaluation.services.sentences import Said

# The host goes into a response header, so it is held to plain characters.
_ADDRESS = re.compile(r"https?://[A-Za-z0-9.-]+(:\d{1,5})?([/?#]\S*)?")
_SONA_BLANK = re.compile(r"(?<=[?&]survey_code=)[^&#]*")

Preset = Literal["anonymous", "class", "connect", "sona"]

PRESET_TITLES: dict[str, str] = {
    "anonymous": "Anonymous link",
    "class": "A class or any other service",
    "connect": "CloudResearch Connect",
    "sona": "SONA",
}
_ID_PARAMETERS = {"anonymous": "", "class": "id", "connect": "participantId", "sona": "sona_id"}


class LinkSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    preset: Preset = Field("anonymous", title="Service", description="Fills in the service's id parameter.")
    id_parameter: str = Field(
        "",
        title="Id parameter",
        description="The part of the address that names the person. Empty takes the service's usual one.",
        pattern=r"^[A-Za-z0-9_-]{0,40}$",
    )
    completion_code: str = Field(
        "",
        title="Completion code",
        description="One code for all, if the service gave you one. Empty gives each judge a code of their own.",
        max_length=100,
    )
    done_url: str = Field(
        "",
        title="Address when done",
        description="Where finished judges go. {id} and {code} are filled in. For SONA, paste its completion URL.",
        max_length=1000,
    )
    no_consent_url: str = Field(
        "", title="Address after declining", description="Where people go who decline consent.", max_length=1000
    )
    no_work_url: str = Field(
        "",
        title="Address when no work is left",
        description="Where people go who come too late. Use the address when done to give them credit all the same.",
        max_length=1000,
    )
    screen_out_code: str = Field(
        "",
        title="Code when screened out",
        description="The service's code for those whom an answer screens out. Empty gives each a code of their own.",
        max_length=100,
    )
    screen_out_url: str = Field(
        "",
        title="Address when screened out",
        description="Where they go. Use the address when done to give them credit all the same.",
        max_length=1000,
    )
    batches: int | None = Field(
        None, title="Batches per judge", description="Empty leaves it to the study's protocol.", ge=1, le=10_000
    )

    @field_validator("done_url", "no_consent_url", "no_work_url", "screen_out_url")
    @classmethod
    def _is_web_address(cls, address: str) -> str:
        if address and not _ADDRESS.fullmatch(address):
            raise ValueError("give a whole web address, such as https://service.example/done?id={id}")
        # SONA hands out its address with a blank such as XXXX where the person's code belongs.
        return _SONA_BLANK.sub("{id}", address)

    @model_validator(mode="after")
    def _can_credit(self) -> Self:
        if self.preset == "sona" and "{id}" not in self.done_url:
            raise ValueError(
                "SONA can grant credit only if judges are sent back to it. Paste your SONA study's client-side "
                "completion URL, which ends in survey_code=XXXX"
            )
        if not self.parameter and any("{id}" in address for address in self.addresses.values()):
            raise ValueError(
                "One of the addresses uses {id}, but judges arrive without an id. Name the id parameter that the "
                "service sends, or take {id} out"
            )
        return self

    @property
    def parameter(self) -> str:
        return self.id_parameter or _ID_PARAMETERS[self.preset]

    @property
    def addresses(self) -> dict[str, str]:
        return {
            Outcome.DONE: self.done_url,
            Outcome.NO_CONSENT: self.no_consent_url,
            Outcome.NO_WORK: self.no_work_url,
            Outcome.INELIGIBLE: self.screen_out_url,
        }


class LinkRecruiter(Recruiter):
    name = "link"
    title = "Link service"

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.settings = LinkSettings(**config)

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(sorted({origin(address) for address in self.settings.addresses.values() if address}))

    @property
    def batches(self) -> int | None:
        return self.settings.batches

    @property
    def service_query(self) -> str:
        """What to add to the link when handing it to the service. Connect adds its own, and a class is asked."""
        return f"?{self.settings.parameter}=%SURVEY_CODE%" if self.settings.preset == "sona" else ""

    @property
    def id_to_ask(self) -> str:
        # SONA never shows people their survey code.
        return "" if self.settings.preset == "sona" else self.settings.parameter

    def arrive(self, query: Mapping[str, str]) -> Arrival:
        if not self.settings.parameter:
            return Arrival()
        named = self.settings.preset in ("connect", "sona")
        service = PRESET_TITLES[self.settings.preset] if named else Said.INVITATION
        person = read_id(query, self.settings.parameter, service)
        return Arrival(external_id=person, context={"id": person})

    def leave(self, context: Mapping[str, str], outcome: Outcome | str, code: str | None) -> Exit:
        shared = {Outcome.DONE: self.settings.completion_code, Outcome.INELIGIBLE: self.settings.screen_out_code}
        code = (shared[Outcome(outcome)] or code) if outcome in shared else None
        address = self.settings.addresses[Outcome(outcome)]
        for blank, value in (("{id}", context.get("id", "")), ("{code}", code or "")):
            address = address.replace(blank, quote(value, safe=""))
        return Exit(code=code, redirect=address or None, button=Said.RETURN_TO_SERVICE)
