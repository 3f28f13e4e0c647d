"""The language of a study's judges, and the sentences that a researcher words differently in it."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from evaluation.design.parts import Passage

SHIPPED = {
    "en": "English",
    "es": "Spanish",
    "fr": "French",
    "de": "German",
    "pt": "Portuguese",
    "zh-hans": "Chinese",
    "ja": "Japanese",
    "ar": "Arabic",
}
BLANK = re.compile(r"\{(\w+)\}")
MOST_SENTENCES, MOST_LANGUAGES = 1000, 20
_OTHER_NAMES = {name.lower(): code for code, name in SHIPPED.items()} | {"zh": "zh-hans", "zh-cn": "zh-hans"}


def language_code(text: str) -> str:
    code = text.strip().lower().replace("_", "-")
    code = _OTHER_NAMES.get(code, code)
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}", code):
        raise ValueError(f"“{text[:40]}” is no language code. Use {', '.join(SHIPPED)}, or another such as it")
    return code


def language_name(language: str) -> str:
    if language in SHIPPED:
        return SHIPPED[language]
    return (
        f"{SHIPPED[language.partition('-')[0]]} ({language})" if is_shipped(language) else f"the language “{language}”"
    )


def is_shipped(language: str) -> bool:
    """A regional form, such as pt-br, takes its language's sentences."""
    return language in SHIPPED or language.partition("-")[0] in SHIPPED


def is_english(language: str) -> bool:
    return language.partition("-")[0] == "en"


def checked_sentence(english: str, own: str) -> str:
    wanted = set(BLANK.findall(english))
    if set(BLANK.findall(own)) != wanted:
        blanks = " and ".join(f"{{{blank}}}" for blank in sorted(wanted))
        cure = f"Write {blanks} in it, untranslated, and no other blank" if wanted else "Remove its {blanks}"
        raise ValueError(f"The wording for “{english[:60]}” does not have that sentence's blanks. {cure}")
    return own


def _checked(sentences: dict[str, str]) -> dict[str, str]:
    return {english: checked_sentence(english, own) for english, own in sentences.items() if own}


Language = Annotated[str, AfterValidator(language_code)]
OwnSentences = Annotated[dict[Passage, Passage], Field(max_length=MOST_SENTENCES), AfterValidator(_checked)]
