"""Designs by name, from TOML and from plain data, with messages that name the place and the cure."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import tomli_w
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from evaluation.design.design import Design
from evaluation.design.kinds import KINDS
from evaluation.design.survey import STAGES, SURVEY_KINDS
from tagstudy.common.errors import InputError
from tagstudy.common.reasons import reason_for

LARGEST_FILE = 2**20
MOST_PROBLEMS = 3
_PRESET_FILES = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
PRESETS = tuple(_PRESET_FILES)


@cache
def preset(name: str) -> Design:
    if name not in PRESETS:
        raise InputError(f"There is no preset “{name[:80]}”. Choose {' or '.join(PRESETS)}.")
    return parse_design(_PRESET_FILES[name].read_bytes(), name)


def load_design(source: Design | Mapping[str, Any] | str | PathLike[str]) -> Design:
    """A preset's name, a TOML file's path, or the same as a dictionary. Never give it a path from a web request."""
    if isinstance(source, Design):
        return source
    if isinstance(source, Mapping):
        return design_from(source)
    if isinstance(source, str) and source.lower() in PRESETS:
        return preset(source.lower())
    try:
        with Path(source).open("rb") as file:
            return parse_design(file.read(LARGEST_FILE + 1), str(source))
    except OSError as error:
        raise InputError(
            f"{source}: {error.strerror}. As the design, give a TOML file or a preset: {', '.join(PRESETS)}."
        ) from None


def parse_design(content: bytes | str, name: str = "The design") -> Design:
    """From the contents of a TOML file."""
    if len(content) > LARGEST_FILE:
        raise InputError(f"{name}: a design may have {LARGEST_FILE >> 20} MB at most. Check that this is the file.")
    try:
        data = tomllib.loads(content if isinstance(content, str) else content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{name}: this is not UTF-8 text, as TOML must be. Save it as plain text in UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'{name}: this is not TOML: {error}. Write one setting a line, such as prompt = "Is it good?", with '
            "straight quotes round each text, and start each question with [[questions]]."
        ) from None
    return design_from(data, name)


def design_from(data: Mapping[str, Any], name: str = "The design") -> Design:
    try:
        return Design.model_validate(dict(data))
    except ValidationError as error:
        # A misspelt setting is also a missing one, and the spelling is the cause.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(" ".join(_explained(each, data, name) for each in problems[:MOST_PROBLEMS])) from None


def to_toml(design: Design) -> str:
    """What `parse_design` reads back as the same design."""
    data = design.model_dump(mode="json", exclude_defaults=True)
    return tomli_w.dumps({"format": design.format} | data, multiline_strings=True)


def save_design(design: Design | Mapping[str, Any] | str, path: str | PathLike[str]) -> None:
    """Check a design, or take a preset, and write it as a TOML file for `--design`."""
    Path(path).write_text(to_toml(load_design(design)), encoding="utf-8")


def _explained(problem: ErrorDetails, data: Any, name: str) -> str:
    place, owner = _located(problem["loc"], data)
    match problem["type"]:
        case "extra_forbidden":
            near = get_close_matches(place[-1], list(owner.model_fields), 1)
            cure = f"Did you mean {near[0]}?" if near else f"Choose from: {', '.join(owner.model_fields)}."
            cause = f"There is no such setting here. {cure}"
        case "missing":
            cause = "It is missing. Add it."
        case "union_tag_invalid" | "union_tag_not_found":
            kinds = SURVEY_KINDS if problem["loc"][0] in STAGES else KINDS
            cause = f"Its kind is missing or unknown. Choose from: {', '.join(kinds)}."
        case "tuple_type" if place[-1] in ("questions", "arms", *STAGES):
            cause = f"This is a list. Start each of them with [[{place[-1]}]], in double brackets."
        case "tuple_type":
            cause = "This is a list. Put it in [square brackets], with commas between its parts."
        case "model_type" | "model_attributes_type":
            cause = 'This has settings of its own. Write them as { key = "...", ... }.'
        case _:
            cause = reason_for(problem).removeprefix("The design: ") + "."
    return f"{', '.join([name, *place])}: {cause}"


def _located(path: tuple[int | str, ...], data: Any) -> tuple[list[str], type[BaseModel]]:
    """The path in words, such as question 2 (“rating”), and the model that its last step is a setting of."""
    place: list[str] = []
    owner: type[BaseModel] = Design
    inner: type[BaseModel] = Design
    for index, step in enumerate(path):
        if isinstance(step, int):
            data = data[step] if isinstance(data, list | tuple) else None
            key = data.get("key") if isinstance(data, Mapping) else None
            place[-1] = f"{place[-1].removesuffix('s')} {step + 1}" + f" (“{str(key)[:40]}”)" * bool(key)
        elif index == 2 and path[0] in ("questions", *STAGES):  # pydantic names the kind here
            inner = SURVEY_KINDS[step] if path[0] in STAGES else KINDS[step]
        else:
            data, owner = data.get(step) if isinstance(data, Mapping) else None, inner
            place.append(step[:40])
            held = get_args(owner.model_fields[step].annotation) if step in owner.model_fields else ()
            inner = next((each for each in held if isinstance(each, type) and issubclass(each, BaseModel)), owner)
    return place, owner
