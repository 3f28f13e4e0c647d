"""A settings model seen as a flat list of options, from which flags and form fields are made."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from tagstudy.common.errors import InputError
from tagstudy.common.reasons import reason_for

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Option:
    """One setting. `Field(json_schema_extra=...)` may give `flag`, `metavar`, `multiline`, `group` and `labels`."""

    name: str
    title: str
    description: str
    default: Any
    required: bool
    optional: bool
    kind: Any
    many: bool
    choices: tuple[str, ...]
    hints: Mapping[str, Any]

    @property
    def flag(self) -> str:
        return self.hints.get("flag") or "--" + self.name.replace("_", "-")

    def typed(self, value: Any) -> Any:
        """What a person entered, as the model expects it; pydantic converts the rest."""
        if self.many and isinstance(value, str):
            separator = "\n" if self.hints.get("multiline") else ","
            return [part.strip() for part in value.split(separator) if part.strip()]
        return value


def options_of(model: type[BaseModel]) -> list[Option]:
    """The model's fields, but for nested ones, which no single flag or input can hold."""
    options = (_option(name, field) for name, field in model.model_fields.items())
    return [option for option in options if not _is_nested(option.kind)]


def problems_in(error: ValidationError) -> list[tuple[str | None, str]]:
    """Each refused field (None for the settings as a whole) with its reasons."""
    reasons: dict[str | None, list[str]] = {}
    for problem in error.errors():
        name = str(problem["loc"][0]) if problem["loc"] else None
        reasons.setdefault(name, []).append(reason_for(problem))
    return [(name, "; or: ".join(dict.fromkeys(texts)) + ".") for name, texts in reasons.items()]


def _option(name: str, field: FieldInfo) -> Option:
    members = _members(field.annotation)
    kinds = [member for member in members if member is not NoneType]
    kind = kinds[0] if len(kinds) == 1 else str
    many = get_origin(kind) in (tuple, list, set, frozenset)
    if many:
        kind = _members(get_args(kind)[0])[0]
    return Option(
        name=name,
        title=field.title or name.replace("_", " ").capitalize(),
        description=field.description or "",
        default=None if field.is_required() else field.get_default(call_default_factory=True),
        required=field.is_required(),
        optional=NoneType in members,
        kind=kind,
        many=many,
        choices=_choices(kind),
        hints=field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {},
    )


def _members(annotation: Any) -> list[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        return _members(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return [member for argument in get_args(annotation) for member in _members(argument)]
    return [annotation]


def _choices(kind: Any) -> tuple[str, ...]:
    if get_origin(kind) is Literal:
        return tuple(map(str, get_args(kind)))
    if isinstance(kind, type) and issubclass(kind, Enum):
        return tuple(str(member.value) for member in kind)
    return ()


def _is_nested(kind: Any) -> bool:
    return get_origin(kind) is dict or (isinstance(kind, type) and issubclass(kind, BaseModel))


@contextmanager
def as_input_error() -> Iterator[None]:
    """Settings that fail their model's checks raise an InputError that names each field."""
    try:
        yield
    except ValidationError as error:
        problems = (f"{field}: {reason}" if field else reason for field, reason in problems_in(error))
        raise InputError(" ".join(problems)) from None
