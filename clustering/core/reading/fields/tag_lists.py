"""Cells as lists of tags, once it is known how they are written."""

import contextlib
import re
from collections.abc import Callable
from urllib.parse import unquote

import polars as pl

from clustering.core.reading.cells import INVISIBLE

TAGS = pl.List(pl.String)
MARKS = {"bar": "|", "semicolon": ";", "comma": ",", "wide-comma": "，"}
LIST = r"(?s)^\s*(\[.*\]|\{.*\}|c\(.*\)|\(\s*['\"].*\)|character\(0\)|set\(\)|(<[^<>]+>)+)\s*$"
BYTES = r"""(?s)^b('.*'|".*")$"""
STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
HASHTAG = r"[#＃][\p{L}\p{N}_]\w*"
NO_HASHTAG = r"&#[0-9x]|://[!-~]*#[!-~]*"  # a character reference, or a place in a web page
QUOTED = r"""^\s*(?:'(.+)'|"(.+)")\s*$"""
ODD_SPACE = r"[\s&&[^ ]]"
ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\U000[0-9a-fA-F]{5}|\\x[0-9a-fA-F]{2}|\\.")


def split_tags(cells: pl.Series, separator: str, *, url_encoded: bool = False, plain: bool = False) -> pl.Series:
    """Lists of trimmed tags, never null. `plain` cells are known to be printable ASCII without quotes."""
    if cells.dtype == pl.List:
        if separator != "hashtags":
            return _tidy(without_hash(cells), plain=False)
        cells = cells.list.join(" ")
    if not plain and cells.str.contains(rf"[\x00-\x1f\x7f\u{{feff}}]|{ODD_SPACE}").any():
        cells = cells.str.replace_all(INVISIBLE, "").str.replace_all(rf"\s*{ODD_SPACE}\s*", " ")
    if separator == "hashtags":
        text = cells.str.replace_all(NO_HASHTAG, " ") if cells.str.contains(NO_HASHTAG).any() else cells
        return without_hash(text.str.extract_all(HASHTAG)).fill_null([])
    if separator == "list":
        has_escapes = cells.str.contains("\\", literal=True).any()
        return _tidy(without_hash(_from_literals(cells)), plain=not has_escapes)
    if separator == "whole":
        tags = cells.reshape((-1, 1)).cast(TAGS) if len(cells) else cells.cast(TAGS)
    elif separator == "space":
        if plain or not cells.str.contains('"', literal=True).any():
            return _without_empty(_split(cells, " "))
        # Flickr writes a tag of several words in quotes.
        tags = cells.str.extract_all(r'"[^"]+"|\S+').list.eval(pl.element().str.replace(r'^"(.*)"$', "${1}"))
    elif separator == "wide-comma":
        tags = _split(cells.str.replace_all("[，、]", ","), ",")
    else:
        tags = _split(cells.str.replace_all("+", " ", literal=True) if url_encoded else cells, MARKS[separator])
    if separator in MARKS and (cells.str.starts_with("'") | cells.str.starts_with('"')).any():
        tags = tags.list.eval(pl.element().str.replace(QUOTED, "${1}${2}"))  # a list that has lost its brackets
    if url_encoded:
        tags = _respell(tags, "%", unquote)
    return _tidy(tags, plain=True)


def from_bytes(cells: pl.Series) -> pl.Series:
    """Python scripts that encode text before writing it leave b'caf\\xc3\\xa9' in the cell."""
    wrapped = cells.str.contains(BYTES).fill_null(False)
    if not wrapped.any():
        return cells
    cells = cells.str.slice(2).str.head(-1).zip_with(wrapped, cells)
    escaped = (wrapped & cells.str.contains("\\", literal=True)).arg_true()
    decoded = [ESCAPE.sub(_unescape, cell).encode("latin-1", "replace") for cell in cells.gather(escaped)]
    return cells.scatter(escaped, pl.Series([cell.decode(errors="replace") for cell in decoded], dtype=pl.String))


def _split(cells: pl.Series, mark: str) -> pl.Series:
    # An empty cell would give an empty tag, and taking those out again costs as much as splitting.
    cell = pl.first()
    return (
        cells.to_frame()
        .lazy()
        .select(pl.when(cell != "").then(cell).str.split(mark).fill_null([]))
        .collect()
        .to_series()
    )


def _from_literals(cells: pl.Series) -> pl.Series:
    """Lists as JSON, Python, R and PostgreSQL write them."""
    if not cells.str.contains("{", literal=True).any():
        with contextlib.suppress(pl.exceptions.PolarsError):
            return cells.str.json_decode(TAGS)
    # Most of Python's lists need no more than a split.
    is_simple = cells.str.contains(r"^\['[^'\\]*'(, '[^'\\]*')*\]$|^\[\]$").fill_null(True)
    simple = _split(cells.str.strip_prefix("['").str.strip_suffix("']").str.strip_prefix("[]"), "', '")
    if is_simple.all():
        return simple
    return pl.select(
        pl.when(is_simple).then(simple).otherwise(_from_any_literals(cells.set(is_simple, None)))
    ).to_series()


def _from_any_literals(cells: pl.Series) -> pl.Series:
    if (angled := cells.str.contains("^<.*>$").fill_null(False)).any():  # Stack Exchange's <a><b>
        cells = cells.str.replace_many(["><", "<", ">"], [",", "[", "]"], leftmost=True).zip_with(angled, cells)
    cells = cells.str.replace(r"""(?s)^\{\s*u?['"](?:tags?|hashtags)['"]: *(\[.*\])\s*\}$""", "${1}")  # Flickr's
    # Of Twitter's [{'text': 'a', 'indices': [0, 2]}], only the texts.
    if (objects := cells.str.contains(r"^\s*\[\s*\{").fill_null(False)).any():
        texts = cells.str.extract_all(rf"""['"](?:text|tag|name|_content)['"]: *u?(?:{STRING})""")
        texts = texts.list.eval(pl.element().str.replace("^[^:]*: *", "")).list.join(",")
        cells = ("[" + texts + "]").zip_with(objects, cells)
    inner = cells.str.strip_chars().str.replace(r"(?s)^(?:character\(0\)|set\(\)|(?:\[|\{|c?\()(.*)[\]})])$", "${1}")
    items = inner.str.extract_all(rf"""u?(?:{STRING})|[^,\s][^,]*""")
    item = pl.element()
    is_quoted = item.str.contains(r"""^u?['"].*['"]$""")
    items = items.list.eval(
        pl.when(is_quoted).then(item.str.strip_prefix("u").str.slice(1).str.head(-1)).otherwise(item)
    )
    return _respell(items, "\\", lambda tag: ESCAPE.sub(_unescape, tag))


def _unescape(match: re.Match[str]) -> str:
    if len(match[0]) == 2:
        return " " if match[0][1] in "nrt" else match[0][1]
    return match[0].encode().decode("unicode_escape").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _respell(tags: pl.Series, sign: str, decode: Callable[[str], str]) -> pl.Series:
    """Decode the tags that hold `sign`, each distinct one once."""
    flat = tags.explode()
    written = flat.filter(flat.str.contains(sign, literal=True)).unique()
    if written.is_empty():
        return tags
    return tags.list.eval(pl.element().replace(written, pl.Series([decode(tag) for tag in written])))


def without_hash(tags: pl.Series) -> pl.Series:
    flat = tags.explode()
    if not (flat.str.starts_with("#") | flat.str.starts_with("＃")).any():
        return tags
    return tags.list.eval(pl.element().str.strip_chars_start("#＃"))


def _tidy(tags: pl.Series, plain: bool) -> pl.Series:
    flat = tags.explode()
    if not plain and flat.str.contains(rf"[\x00-\x1f\x7f\u{{feff}}]|{ODD_SPACE}").any():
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
