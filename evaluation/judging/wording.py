"""What judges read, in their study's language.

No language is ever left active, so studies in two languages and researchers' pages cannot disturb one another.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

from django.conf import settings
from django.http import HttpRequest
from django.utils import formats, translation

from evaluation.languages import BLANK, is_english, is_shipped
from evaluation.models import Study
from evaluation.protocol import Protocol

CONTEXT = "judge"  # Keeps Django's own catalogues away from a researcher's texts.
RIGHT_TO_LEFT = {*settings.LANGUAGES_BIDI, "dv", "ps", "sd", "yi"}


@dataclass(frozen=True)
class Wording:
    language: str = "en"
    own: Mapping[str, str] = field(default_factory=dict)

    def text(self, english: str) -> str:
        """The researcher's wording, or else the shipped one. A text that has neither stays as it is."""
        return self.own.get(english) or shipped(self.language, english)

    def day(self, day: date) -> str:
        if not (is_shipped(self.language) or self.language in dict(settings.LANGUAGES)):
            return day.isoformat()  # Django would name the month in English.
        with translation.override(self.language):
            return formats.date_format(day)

    @property
    def direction(self) -> str:
        return "rtl" if self.language.partition("-")[0] in RIGHT_TO_LEFT else "ltr"


ENGLISH = Wording()


def wording_of(protocol: Protocol) -> Wording:
    return Wording(protocol.language, protocol.own_sentences)


def wording_for(study: Study) -> Wording:
    """A launched study keeps its translations, whatever a later release ships."""
    frozen = study.frozen_wording if study.state != Study.State.DRAFT else None
    return Wording(study.protocol.language, frozen or study.protocol.own_sentences)


def wording_of_browser(request: HttpRequest) -> Wording:
    """For a page that cannot know its study."""
    language = translation.get_language_from_request(request)
    return Wording(language) if is_shipped(language) and not is_english(language) else ENGLISH


@lru_cache(maxsize=4096)
def shipped(language: str, english: str) -> str:
    if is_english(language):
        return english
    with translation.override(language):
        return translation.pgettext(CONTEXT, english)


def filled(sentence: str, blanks: Mapping[str, str]) -> str:
    """A blank that is not given stays, for the page's script to fill."""
    return BLANK.sub(lambda blank: blanks.get(blank[1], blank[0]), sentence)
