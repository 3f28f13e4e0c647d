"""Lists of tags as programming languages print them."""

import contextlib
import re

import polars as pl

from clustering.core.reading.fields.tag_text import TAGS, respell, split_at
from clustering.core.reading.tables.nested import TEXT_KEYS

LIST = (
    r"(?s)^\s*(\[.*\]|\{.*\}|c\(.*\)|\(\s*['\"(].*\)|character\(0\)|set\(\)|(<[^<>]+>)+"
    r"|\w+\([\[{].*\)|([lL]ist|\w*Array\w*)\(.*\)|<QuerySet \[.*\]>|\w+\(\w+=.*\)|-?[0-9.]+\*\".*\")\s*$"
)
BYTES = r"""(?s)^b('.*'|".*")$"""
STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\U000[0-9a-fA-F]{5}|\\x[0-9a-fA-F]{2}|\\.")
# What a list may be printed inside: dict_keys([...]), array([...], dtype=...), WrappedArray(...), R's c(...).
WRAPPED = r"(?s)^\s*(?:\w+\((\[.*\]|\{.*\})(?:,\s*dtype=[^()]*)?\)|(?:c|[lL]ist|\w*Array\w*)(\(.*\)))\s*$"
KEYED = [rf"""['"]{key}['"]: *u?{STRING}""" for key in TEXT_KEYS]
NAMED = [rf"\b{key}=[ub]?{STRING}" for key in TEXT_KEYS]

# Lists whose items hold more than a tag: how such a cell starts, and what each item's tag is found in and taken from.
RICH_LISTS = (
    *((rf"\[\s*\{{.*{item}", item, "^[^:]*: *(.*)") for item in KEYED),  # [{'text': 'a', 'indices': [0, 2]}]
    *((rf"\[?\w+\(.*{item}", item, "^[^=]*=b?(.*)") for item in NAMED),  # [Tag(id=1, text='a')]
    (r"\[\s*\{|\[?\w+\(\w+=", "^$", "(.*)"),  # objects with no such key hold no tag
    (rf"[\[(]\s*(\w*\(|\[)\s*([\d.]+, *)?u?{STRING}", STRING, "(.*)"),  # [('a', 0.9)], [Tag('a')]
    (rf"\{{\s*u?{STRING}: *[\d.]", rf"{STRING}:", "(.*):$"),  # {'a': 0.9}
    (r"(<QuerySet )?\[<\w+: ", r"<\w+: [^<>]*>", r"^<\w+: (.*)>$"),  # [<Tag: a>]
    (r'-?[0-9.]+\*"', r'\*"[^"]*"', r"^\*(.*)"),  # gensim's 0.9*"a" + 0.1*"b"
)


def from_bytes(cells: pl.Series) -> pl.Series:
    """Python scripts that encode text before writing it leave b'caf\\xc3\\xa9' in the cell."""
    wrapped = cells.str.contains(BYTES).fill_null(False)
    if not wrapped.any():
        return cells
    cells = cells.str.slice(2).str.head(-1).zip_with(wrapped, cells)
    escaped = (wrapped & cells.str.contains("\\", literal=True)).arg_true()
    decoded = [ESCAPE.sub(_unescape, cell).encode("latin-1", "replace") for cell in cells.gather(escaped)]
    return cells.scatter(escaped, pl.Series([cell.decode(errors="replace") for cell in decoded], dtype=pl.String))


def from_literals(cells: pl.Series) -> pl.Series:
    """Lists as JSON, Python, R and PostgreSQL write them."""
    if not cells.str.contains(r"\{|^\s*\[\s*\[").any():
        with contextlib.suppress(pl.exceptions.PolarsError):
            return cells.str.json_decode(TAGS)
    # Most of Python's lists need no more than a split.
    is_simple = cells.str.contains(r"^\['[^'\\]*'(, '[^'\\]*')*\]$|^\[\]$").fill_null(True)
    simple = split_at(cells.str.strip_prefix("['").str.strip_suffix("']").str.strip_prefix("[]"), "', '")
    if is_simple.all():
        return simple
    return pl.select(
        pl.when(is_simple).then(simple).otherwise(_from_any_literals(cells.set(is_simple, None)))
    ).to_series()


def _from_any_literals(cells: pl.Series) -> pl.Series:
    if (angled := cells.str.contains("^(<[^<>]+>)+$").fill_null(False)).any():  # Stack Exchange's <a><b>
        cells = cells.str.replace_many(["><", "<", ">"], [",", "[", "]"], leftmost=True).zip_with(angled, cells)
    cells = cells.str.replace(WRAPPED, "${1}${2}")
    cells = cells.str.replace(r"""(?s)^\{\s*u?['"](?:tags?|hashtags)['"]: *(\[.*\])\s*\}$""", "${1}")  # Flickr's
    for start, holder, tag in RICH_LISTS:
        if (rich := cells.str.contains(rf"(?s)^\s*(?:{start})").fill_null(False)).any():
            texts = cells.str.extract_all(holder).list.eval(pl.element().str.extract(f"(?s){tag}")).list.join(",")
            cells = ("[" + texts + "]").zip_with(rich, cells)
    inner = cells.str.strip_chars().str.replace(r"(?s)^(?:character\(0\)|set\(\)|[\[{(](.*)[\]})])$", "${1}")
    items = inner.str.extract_all(rf"""[ub]?{STRING}|[^,\s][^,]*""")
    item = pl.element()
    is_quoted = item.str.contains(r"""^u?['"].*['"]$""")
    if inner.str.contains("(^|, ?)b['\"]").any():
        items = respell(items, "b", lambda tag: from_bytes(pl.Series([tag]))[0])
    items = items.list.eval(
        pl.when(is_quoted).then(item.str.strip_prefix("u").str.slice(1).str.head(-1)).otherwise(item)
    )
    return respell(items, "\\", lambda tag: ESCAPE.sub(_unescape, tag))


def _unescape(match: re.Match[str]) -> str:
    if len(match[0]) == 2:
        return " " if match[0][1] in "nrt" else match[0][1]
    return match[0].encode().decode("unicode_escape").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
