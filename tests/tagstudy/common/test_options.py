"""One settings model gives flags and a form that agree."""

import re
from datetime import date
from decimal import Decimal
from typing import Literal

import click
import pytest
from click.testing import CliRunner
from pydantic import BaseModel, Field, create_model

from tagstudy.cli.flags import flags_from
from tagstudy.common.errors import InputError
from tagstudy.common.options import as_input_error
from tagstudy.web.forms import SettingsForm


class Settings(BaseModel):
    k: int | Literal["auto"] | None = None
    seed: int = Field(0, ge=0)
    paper: bool = False
    report: bool = True
    arms: tuple[Literal["text", "visual"], ...] = ("text", "visual")
    region: tuple[float, float] | None = None


class Form(SettingsForm):
    model = Settings


def from_flags(*arguments):
    found = []
    command = click.command()(flags_from(Settings)(lambda settings: found.append(settings)))
    result = CliRunner().invoke(command, arguments)
    return found[0] if found else result.output


def test_flags_and_form_give_the_same_settings():
    expected = Settings(k=7, paper=True, report=False, arms=("text",), region=(-1.5, 2))
    form = Form({"k": "7", "seed": "", "paper": "on", "arms": ["text"], "region": "-1.5, 2"})
    assert form.is_valid()
    assert form.settings == expected
    assert from_flags("--k", "7", "--paper", "--no-report", "--arms", "text", "--region", "-1.5,2") == expected


def test_only_typed_flags_count_as_set():
    assert from_flags("--k", "auto").model_fields_set == {"k"}


@pytest.mark.parametrize(
    ("name", "value", "reason"), [("seed", "-1", "Give a number of at least 0."), ("k", "x", "'auto'")]
)
def test_a_refusal_names_its_flag_or_field(name, value, reason):
    message = from_flags(f"--{name}", value)
    assert f"--{name}: " in message
    assert reason in message
    assert reason in Form({name: value}).errors[name][0]


@pytest.mark.parametrize(
    ("kind", "limits", "value", "reason"),
    [
        (float, {"gt": 0}, 0, "Give a number above 0"),
        (int, {"lt": 3}, 3, "Give a number below 3"),
        (int, {"le": 3}, 4, "Give a number of at most 3"),
        (Decimal, {"decimal_places": 2}, "0.123", "at most 2 decimal places"),
        (str, {"max_length": 1000}, "x" * 1001, "at most 1,000 characters"),
        (str, {"pattern": "^[A-Z]{3}$"}, "euro", "stray marks."),
        (tuple[int, ...], {"max_length": 2}, [1, 2, 3], "at most 2 entries"),
        (tuple[int, ...], {"min_length": 2}, [1], "at least 2"),
        (date, {}, "30/06/2031", "year first"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_pydantics_own_wording_does_not_reach_people(kind, limits, value, reason):
    with pytest.raises(InputError, match=re.escape(reason)), as_input_error():
        create_model("One", setting=(kind, Field(**limits)))(setting=value)
