"""The keys and texts that every part of a design is made of."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

LONGEST_KEY = 32


class Part(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


def _key(text: str) -> str:
    if not re.fullmatch(f"[a-z0-9][a-z0-9_-]{{0,{LONGEST_KEY - 1}}}", text):
        raise ValueError(
            f"“{text[:40]}” cannot be a key. Use up to {LONGEST_KEY} small letters, digits, _ and -, such as “my_key”"
        )
    return text


def require_storable(text: str) -> None:
    if "\0" in text:
        raise ValueError("This text holds an invisible NUL character, which cannot be stored. Type it afresh")


def _storable(text: str) -> str:
    require_storable(text)
    return text.replace("\r\n", "\n")  # browsers send CRLF, which must not make a new version of the same consent


Key = Annotated[str, AfterValidator(_key)]
Line = Annotated[str, StringConstraints(min_length=1, max_length=500), AfterValidator(_storable)]
Label = Annotated[str, StringConstraints(max_length=500), AfterValidator(_storable)]
Passage = Annotated[str, StringConstraints(max_length=50_000), AfterValidator(_storable)]


def require_distinct(keys: Iterable[str], nouns: str) -> None:
    if twice := [key for key, count in Counter(keys).items() if count > 1]:
        raise ValueError(f"Two {nouns} have the key “{twice[0]}”. Give each its own")
