"""Cells as lists of tags, once it is known how they are written."""

from urllib.parse import unquote

import polars as pl

from clustering.core.reading.cells import INVISIBLE
from clustering.core.reading.fields.tag_literals import from_literals
from clustering.core.reading.fields.tag_text import TAGS, respell, split_at

MARKS = {"bar": "|", "semicolon": ";", "comma": ",", "wide-comma": "，"}
SEPARATORS = MARKS | {"slash": "/"}  # other marks also stand inside tags, so only the researcher can choose them
WEIGHT = r"(?:: ?(?:\d+\.\d+|\d{1,3})%?| ?\((?:\d+\.\d+%?|\d+%)\))"  # fog:0.91, fog:12, fog (0.91)
WEIGHTED = rf"^(?:[^:,;|]+?{WEIGHT}(?:[,;|\s]+|$))+$"
HASHTAG = r"[#＃][\p{L}\p{N}_]\w*"
INLINE_HTML = r"</?(?:span|b|i|s|u|em|strong)(?: [^<>]*)?>"  # Mastodon writes #<span>fog</span>
NO_HASHTAG = r"&#[0-9x]|://[!-;=?-~]*#[!-;=?-~]*|<\w+ [\w-]+=[^<>]*>"  # a character reference, a web address, HTML
QUOTED = r"""^\s*(?:'(.+)'|"(.+)")\s*$"""
ODD_SPACE = r"[\s&&[^ ]]"
UNTIDY = rf"[\x00-\x1f\x7f\u{{feff}}]|{ODD_SPACE}"


def split_tags(cells: pl.Series, separator: str, *, url_encoded: bool = False, plain: bool = False) -> pl.Series:
    """Lists of trimmed tags, never null. `plain` cells are known to be printable ASCII without quotes.

    Cells in which nothing but spaces part the tags stay text, which is counted faster than `as_lists` splits it.
    """
    if cells.dtype == pl.List:
        if separator != "hashtags":
            return _tidy(without_hash(cells), plain=False)
        cells = cells.list.join(" ")
    if not plain and cells.str.contains(UNTIDY).any():
        cells = cells.str.replace_all(INVISIBLE, "").str.replace_all(rf"\s*{ODD_SPACE}\s*", " ")
    if separator == "hashtags":
        return without_hash(hashtags_in(cells)).fill_null([])
    if separator == "list":
        has_escapes = cells.str.contains("\\", literal=True).any()
        return _tidy(without_hash(from_literals(cells)), plain=not has_escapes)
    if separator == "whole":
        tags = cells.reshape((-1, 1)).cast(TAGS) if len(cells) else cells.cast(TAGS)
    elif separator == "space":
        if plain or not cells.str.contains('"', literal=True).any():
            return cells.fill_null("")
        # Flickr writes a tag of several words in quotes.
        tags = cells.str.extract_all(r'"[^"]+"|\S+').list.eval(pl.element().str.replace(r'^"(.*)"$', "${1}"))
    elif separator == "wide-comma":
        tags = split_at(cells.str.replace_all("[，、]", ","), ",")
    elif separator not in SEPARATORS:
        tags = split_at(cells.str.strip_chars(separator + " "), separator)  # "] [" also takes the outer brackets
    else:
        tags = split_at(cells.str.replace_all("+", " ", literal=True) if url_encoded else cells, SEPARATORS[separator])
    if separator in SEPARATORS and (cells.str.starts_with("'") | cells.str.starts_with('"')).any():
        tags = tags.list.eval(pl.element().str.replace(QUOTED, "${1}${2}"))  # a list that has lost its brackets
    if url_encoded:
        tags = respell(tags, "%", unquote)
    return _tidy(tags, plain=True)


def as_lists(tags: pl.Series) -> pl.Series:
    """Of what `split_tags` gives."""
    return _without_empty(split_at(tags, " ")) if tags.dtype == pl.String else tags


def hashtags_in(text: pl.Series) -> pl.Series:
    if text.str.contains(f"<|{NO_HASHTAG}").any():
        text = text.str.replace_all(INLINE_HTML, "").str.replace_all(NO_HASHTAG, " ")
    return text.str.extract_all(HASHTAG)


def without_weights(cells: pl.Series) -> pl.Series:
    """Take the scores or counts off the tags of each cell in which every tag has one."""
    weighted = cells.str.contains(WEIGHTED).fill_null(False)
    return cells.str.replace_all(rf"{WEIGHT}([,;|\s]|$)", "${1}").zip_with(weighted, cells) if weighted.any() else cells


def without_hash(tags: pl.Series) -> pl.Series:
    flat = tags.explode()
    if not (flat.str.starts_with("#") | flat.str.starts_with("＃")).any():
        return tags
    return tags.list.eval(pl.element().str.strip_chars_start("#＃"))


def _tidy(tags: pl.Series, plain: bool) -> pl.Series:
    if not plain and tags.explode().str.contains(UNTIDY).any():
        tags = tags.list.eval(pl.element().str.replace_all(INVISIBLE, "").str.replace_all(r"\s+", " "))
    flat = tags.explode()
    if (flat.str.starts_with(" ") | flat.str.ends_with(" ")).any():
        tags = tags.list.eval(pl.element().str.strip_chars())
    return _without_empty(tags)


def _without_empty(tags: pl.Series) -> pl.Series:
    tags = tags.fill_null([]) if tags.has_nulls() else tags
    flat = tags.explode(empty_as_null=False)
    if flat.null_count() or flat.str.len_bytes().min() == 0:
        return tags.list.filter(pl.element() != "")
    return tags
