"""A study's wording, for its researcher: to read, to change, as a file, and what to know before launch."""

import tomllib
from collections.abc import Mapping

import tomli_w

from clustering.core.figures.captions import CAPTIONS
from evaluation.design.files import LARGEST_FILE
from evaluation.judging.wording import shipped, wording_for, wording_of
from evaluation.languages import checked_sentence, is_english, is_shipped, language_name
from evaluation.models import Study
from evaluation.protocol import Protocol
from evaluation.studies.sentences import all_sentences, sentences_of, texts_of
from tagstudy.common.errors import InputError
from tagstudy.common.words import how_many

HEADER = """\
# What judges read. Change the text after a =, and keep each {blank} as it is. An empty text changes nothing.
# The shipped translations are model-made: have a fluent speaker check them, above all the consent.
"""


def in_use(protocol: Protocol) -> dict[str, str]:
    """Each English sentence with what judges read in its place. Empty where an added language has nothing yet."""
    said = wording_of(protocol).text if is_shipped(protocol.language) else protocol.own_sentences.get
    return {english: said(english) or "" for english in sentences_of(protocol)}


def in_use_by(study: Study) -> dict[str, str]:
    """As `in_use`, with the translations that launching froze."""
    frozen = wording_for(study).own
    return {english: frozen.get(english, said) for english, said in in_use(study.protocol).items()}


def reworded(protocol: Protocol, sentences: Mapping[str, str]) -> Protocol:
    """With these in the judges' language. One that is empty, or as shipped, is no longer the study's own."""
    language, known = protocol.language, set(all_sentences())
    own = {
        english: text
        for english, given in (protocol.own_sentences | dict(sentences)).items()
        if english in known and (text := given.replace("\r\n", "\n").strip())
        if not is_shipped(language) or text != shipped(language, english)
    }
    return protocol.changed({"wording": protocol.wording | {language: own}})


def wording_file(sentences: Mapping[str, str]) -> str:
    return HEADER + tomli_w.dumps(sentences, multiline_strings=True)


def read_wording(content: bytes, name: str) -> dict[str, str]:
    if len(content) > LARGEST_FILE:
        raise InputError(f"{name}: a file of wording may have {LARGEST_FILE >> 20} MB at most. Check that this is it.")
    try:
        sentences = tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'{name}: this is not TOML in UTF-8: {error}. Write one sentence a line, such as "I agree" = "Accetto".'
        ) from None
    if not sentences:
        raise InputError(f"{name}: it holds no sentence. Check that this is the file, and that it was saved.")
    for english, own in sentences.items():
        if english not in all_sentences():
            raise InputError(f"{name}: {_unknown(english)}")
        if not isinstance(own, str):
            raise InputError(f"{name}: the wording for “{english[:60]}” is no text. Put it in straight quotes.")
        try:
            checked_sentence(english, own or english)
        except ValueError as error:
            raise InputError(f"{name}: {error}.") from None
    return sentences


def wording_problems(protocol: Protocol) -> list[str]:
    """What would put English, or letters that cannot be drawn, before the judges."""
    found = [_unknown(english) for english in protocol.own_sentences if english not in all_sentences()][:1]
    if lacking := [english for english, said in in_use(protocol).items() if not said]:
        found.append(
            f"No translation is shipped for the language “{protocol.language}”, and your wording lacks "
            f"{how_many(len(lacking), 'sentence')}, such as “{lacking[0][:60]}”. Give them on the study's Language "
            "page or with --wording, or choose another language."
        )
    said = wording_of(protocol).text
    letters = "".join(said(caption) for vectors in protocol.pictured.values() for caption in CAPTIONS[vectors])
    if fonts := _missing_fonts({letter for letter in letters if letter.isalpha() and not letter.isascii()}):
        found.append(
            f"This server cannot draw the pictures' captions in the judges' language. Install {' and '.join(fonts)} "
            "and restart it, or use only arms without pictures."
        )
    return found


def wording_notes(protocol: Protocol) -> list[str]:
    if is_english(protocol.language):
        return []
    found = []
    if is_shipped(protocol.language):
        found.append(
            f"The judges' pages are in {language_name(protocol.language)}. The shipped translations are model-made: "
            "have a fluent speaker check them, above all the consent, on the study's Language page."
        )
    if own := [text for text in texts_of(protocol.design) if text not in all_sentences() and not text.isdigit()]:
        found.append(
            f"Texts that you wrote or changed, such as “{own[0][:60]}”, are shown as they are. "
            "Write them in the judges' language."
        )
    return found


def _unknown(english: str) -> str:
    return f"No judge's page has the sentence “{english[:60]}”. Copy the English exactly, or remove that wording."


def _missing_fonts(letters: set[str]) -> list[str]:
    if not letters:
        return []
    from clustering.core.figures.fonts import family_with, font_for_script  # matplotlib is slow to load

    return sorted({font_for_script(letter) for letter in letters if not family_with(letter)})
