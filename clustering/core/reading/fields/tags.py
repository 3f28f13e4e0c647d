"""A record's tags: which columns hold them, and what stands between them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from clustering.core.reading import limits
from clustering.core.reading.cells import MISSING_TEXT, as_numbers, as_text
from clustering.core.reading.fields import meanings, names
from clustering.core.reading.fields.field import Field, Values
from clustering.core.reading.fields.tag_lists import (
    MARKS,
    WEIGHTED,
    as_lists,
    hashtags_in,
    split_tags,
    without_hash,
    without_weights,
)
from clustering.core.reading.fields.tag_literals import BYTES, LIST, from_bytes
from clustering.core.reading.options import ReadOptions
from clustering.core.reading.problems import FileProblem, listed, quoted
from clustering.core.reading.tables import LINE

DESCRIPTIONS = {"list": "lists", "hashtags": "hashtags", "whole": "one tag in each cell", "slash": "split at slashes"}
NO_TAGS = [*MISSING_TEXT, "nan"]  # the last is what pandas makes of a gap in a column turned to text

SEVERAL = "[,;|]| .* .* "
# A mark that may join tags: one that stands alone, is doubled, is rare in a word, or is all that parts a cell's words.
SIGN = r"[\pP\p{Sm}^$¦●■◆►★--['\"%#@]]"
BRACKETS = r"([\])}】」]\s*[\[({【「]|>\s+<)"
JOINED = (
    rf"{BRACKETS}|\S(\s+{SIGN}+\s+)\S|\pL({SIGN}{SIGN}+|[{SIGN}--[-_.:=&’!?()]] ?)\pL"
    r"|^[^\s=]*\pL([:&])\pL[^\s=]*$|^\pL+([-_.])\pL+(?:[-_.]\pL+)+$"
)

NAME = r"^\pL[\pL'’.-]*( \pL[\pL'’.-]*){1,2}$"  # a cell that may be one name of two or three words
NAMED = "named "  # before such a cell, in the evidence
FEWEST_NAMES, FEWEST_FIRST_WORDS = 20, 5


class Spelling(NamedTuple):
    separator: str
    url_encoded: bool
    as_bytes: bool  # Python's b'...'
    weighted: bool  # each tag has a score or a count after it
    missing: list[str]  # cells that mean "no tags"
    missing_seen: list[str]


class Tags(Field):
    what, flag = "tags", "--tag-separator"
    cure = "Name the right column with --tags-column."
    spelling: Spelling

    def __init__(self, columns: list[str], separator: str, url_encoded: bool = False) -> None:
        super().__init__()
        self.columns, self._given, self._url_encoded = columns, separator, url_encoded

    def observe(self, rows: pl.DataFrame) -> None:
        for name in self.columns:
            if rows[name].dtype == pl.List:
                self.evidence.update(dict.fromkeys(("filled", "list"), rows[name].count()))
                continue
            text = as_text(rows[name])
            self.evidence["empty"] += text.null_count()
            self.evidence["bytes"] += int(text.str.contains(BYTES).sum())
            text = self._without_marks(from_bytes(text))
            self.evidence["filled"] += text.count()
            self.evidence["weighted"] += int(text.str.contains(WEIGHTED).sum())
            if self._given not in ("auto", "comma"):
                continue
            text = without_weights(text).str.replace_all("、", "，", literal=True)
            marked = text.str.contains("[|;,，]")
            spaced, is_list = text.str.contains(r"\s"), text.str.contains(LIST)
            joined = ~marked & text.str.contains(JOINED) & (~is_list | text.str.contains(BRACKETS))
            is_long = ~marked & (text.str.count_matches(" ", literal=True) >= 3)
            if (marked | is_long).sum() <= text.count() / 10:
                short = text.filter(text.str.contains(NAME)).value_counts(name=f"{name} count")
                self.evidence.update({NAMED + cell: count for cell, count in short.iter_rows()})
            self.tally(
                rows,
                text,
                list=is_list,
                hashtags=text.str.contains("^[#＃]"),
                several=marked | spaced,
                spaced=spaced,
                joined=joined,
                parted=(marked | spaced) & ~joined,
                long=is_long,
            )
            if marked.any() or not spaced.any():
                self.tally(
                    rows,
                    text,
                    **{word: text.str.contains(mark, literal=True) for word, mark in MARKS.items()},
                    escaped=text.str.contains("%[0-9A-F]{2}"),
                    plus=text.str.contains(r"[0-9a-zA-Z]\+[0-9a-zA-Z]"),
                )

    def _without_marks(self, text: pl.Series) -> pl.Series:
        """Tally NA and the like, as a whole cell and beside other tags."""
        alone = text.is_in(NO_TAGS).fill_null(False)
        words = text.filter(~alone & text.str.contains_any(NO_TAGS)).str.extract_all(r"[^\s,;|]+").explode()
        for place, marks in (("alone", text.filter(alone)), ("beside", words.filter(words.is_in(NO_TAGS)))):
            self.evidence.update({f"{mark} {place}": count for mark, count in marks.value_counts().iter_rows()})
        return text.set(alone, None)

    def _means_no_tags(self, mark: str) -> bool:
        """A real tag also stands beside others. A file with empty cells needs no mark, unless it plainly has one."""
        seen = self.evidence
        alone, beside = seen[f"{mark} alone"], seen[f"{mark} beside"]
        if seen["several"] > seen["filled"] / 2 and alone >= max(20, seen["filled"] / 10, 10 * beside):
            return True
        return mark in MISSING_TEXT and not seen["empty"] and 2 * beside <= alone

    def has_seen_enough(self) -> bool:
        seen = self.evidence
        return self._given != "auto" or max(seen["several"], seen["list"]) >= 100

    def choose(self) -> Spelling:
        seen = self.evidence
        separator = self._choose_separator() if self._given == "auto" else self._given
        looks_encoded = not seen["spaced"] and (seen["escaped"] > 0 or seen["plus"] >= max(seen["filled"] / 10, 3))
        missing = list(filter(self._means_no_tags, NO_TAGS))
        return Spelling(
            separator,
            url_encoded=self._url_encoded or (separator == "comma" and looks_encoded),
            as_bytes=seen["bytes"] > seen["filled"] / 2,
            weighted=seen["weighted"] > seen["filled"] * 0.8,
            missing=missing,
            missing_seen=[mark for mark in missing if seen[f"{mark} alone"]],
        )

    def _choose_separator(self) -> str:
        seen = self.evidence
        if seen["hashtags"] > seen["filled"] * 0.8:
            return "hashtags"
        if seen["joined"] > max(seen["parted"], seen["filled"] / 5, 1):
            marks = pl.Series([self.examples["joined"][1]]).str.extract_groups(JOINED).struct.unnest().row(0)
            mark = f"'{next(filter(None, marks))}'".replace("'/'", "slash")
            raise self._ambiguous("joined", mark, "space" if seen["long"] else "whole")
        if seen["list"] > seen["filled"] / 2:
            return "list"
        if not seen["several"]:
            return "whole"
        best, rival = sorted(MARKS, key=lambda word: -seen[word])[:2]
        if likely := self._likely_names():
            if seen[best] > seen["filled"] / 100:
                raise self._ambiguous(best, best, "whole")
            if not _keep_their_places(likely):
                raise self._ambiguous("spaced", "space", "whole")
            return "whole"
        marked, share = seen[best], seen[best] / seen["several"]
        if share >= 0.5 or (share >= 0.2 and seen["long"] <= marked / 10):
            if seen[rival] > 0.8 * marked:
                raise self._ambiguous(rival, best, rival)
            return best
        if not (share <= 0.05 or seen["long"] >= 4 * marked or (marked == 1 and share < 0.2)):
            raise self._ambiguous(best, best, "space")
        # Under "tag", short cells such as "golden gate" may well be one tag each.
        if names.matching(self.columns, [names.SINGULAR]) and seen["long"] < seen["spaced"] / 5:
            raise self._ambiguous("spaced", "space", "whole")
        return "space"

    def _likely_names(self) -> list[list[str]]:
        """The cells' words, if they may be names such as species. Most tags combine freely, and in any order."""
        seen = self.evidence
        cells = {key: key.removeprefix(NAMED).split() for key in seen if key.startswith(NAMED)}
        if len(cells) < FEWEST_NAMES or sum(seen[key] for key in cells) < max(0.7 * seen["filled"], 2 * len(cells)):
            return []
        first, last = ({words[end] for words in cells.values()} for end in (0, -1))
        are_apart = len(first & last) <= min(len(first), len(last)) / 4
        are_names = are_apart and len(first) >= FEWEST_FIRST_WORDS and len(cells) <= 2 * max(len(first), len(last))
        return list(cells.values()) if are_names else []

    def _ambiguous(self, example: str, one: str, other: str) -> FileProblem:
        line, value = self.examples[example]
        return FileProblem(
            f"tags such as {quoted(value)} can be split in two ways. "
            f"Choose with --tag-separator {one} or --tag-separator {other}.",
            line,
        )

    def is_contradicted(self) -> bool:
        return self.has_seen_enough() and self.choose().separator != self.spelling.separator

    def read(self, rows: pl.DataFrame, plain: bool) -> Values:
        separator, url_encoded, as_bytes, weighted, missing, _ = self.spelling
        lists = []
        for name in self.columns:
            cells = rows[name] if rows[name].dtype in (pl.String, pl.List) else as_text(rows[name])
            if cells.dtype == pl.String and as_bytes:
                cells, plain = from_bytes(cells), False
            if cells.dtype == pl.String and weighted:
                cells = without_weights(cells)
            if cells.dtype == pl.String and missing:
                cells = cells.set(cells.is_in(missing).fill_null(False), None)
            lists.append(split_tags(cells, separator, url_encoded=url_encoded, plain=plain))
            if "hashtag" in names.plain(name) and separator not in ("hashtags", "list"):
                lists[-1] = without_hash(as_lists(lists[-1])).list.filter(pl.element() != "")
        tags = (
            lists[0] if len(lists) == 1 else pl.select(pl.concat_list(pl.lit(as_lists(n)) for n in lists)).to_series()
        )
        long = (
            (tags.str.len_bytes() if tags.dtype == pl.String else tags.list.len()) > limits.TAGS_PER_RECORD
        ).arg_true()
        too_many = long.filter(as_lists(tags.gather(long)).list.len() > limits.TAGS_PER_RECORD) if len(long) else long
        if len(too_many):
            raise FileProblem(
                f"this record has more than the limit of {limits.TAGS_PER_RECORD:,} tags. "
                "Remove it, or check --tags-column and --tag-separator.",
                rows[LINE][too_many[0]],
            )
        return Values([tags.alias("tags")])

    def describe(self) -> str:
        separator, url_encoded, _, weighted, _, missing = self.spelling
        mark = f"{separator}s" if separator[0].isalpha() else repr(separator)
        how = DESCRIPTIONS.get(separator, f"split at {mark}")
        how += ", URL-encoded" if url_encoded else ""
        how += "; the number after each is left off" if weighted else ""
        how += f"; {listed(missing)} means no tags" if missing else ""
        return f"Tags: {listed(self.columns, 10)} ({how})"


def _keep_their_places(cells: list[list[str]]) -> bool:
    """Short lists of tags can look much like names, but their words move: `utah zion` and `usa utah zion`."""
    places = Counter(word for word, _ in {(word, words.index(word)) for words in cells for word in words})
    return sum(any(places[word] > 1 for word in words) for words in cells) <= len(cells) / 10


def find_tags(sample: pl.DataFrame, columns: Sequence[str], options: ReadOptions, *, url_encoded: bool) -> Tags | None:
    given = names.named_columns(columns, options.tags_column, "--tags-column")
    candidates = [(given, _usual_separator(sample, given))] if given else _candidates(sample, columns)
    usable = [c for c in candidates if given or any(_holds_tags(sample[name], c[1]) for name in c[0])]
    # A column that is empty at first may fill later.
    empty = [c for c in candidates if not as_text(sample[c[0][0]]).count() or names.matching(c[0], names.TEXT[:1])]
    if not usable and not empty:
        return None
    found, separator = (usable or empty)[0]
    return Tags(found, separator if options.tag_separator == "auto" else options.tag_separator, url_encoded)


def _candidates(sample: pl.DataFrame, columns: Sequence[str]) -> list[tuple[list[str], str]]:
    """Groups of columns, best first, each with the separator that its name implies."""
    species = [([name], "whole") for name in names.matching(columns, names.SPECIES)]
    # A long tweet keeps the rest of its hashtags in another place.
    extended = names.matching(columns, ["extendedtweetentitieshashtags"])
    tags = [([name, *extended], "auto") for name in names.matching(columns, names.TAGS)]
    numbered = names.matching(columns, [names.NUMBERED_TAGS])
    if numbered:
        # Of tag, tag2, tag3 or pandas' tag, tag.1, tag.2, the first has no number.
        stem = names.plain(numbered[0]).rstrip("0123456789")
        first = [n for n in names.matching(columns, [stem]) if not as_text(sample[n]).str.contains(SEVERAL).any()]
        group = (first + [name for name in numbered if names.plain(name).startswith(stem)], "whole")
        tags.insert(0 if first or not names.matching(columns, names.TAGS[:2]) else len(tags), group)
    elif len(repeated := [n for n in columns if tags and names.plain(n) == names.plain(tags[0][0][0])]) > 1:
        tags.insert(0, (repeated, "whole" if names.matching(repeated, [names.SINGULAR]) else "auto"))
    longer = names.matching(columns, ["extendedtweetfulltext"])
    texts = [([name, *longer], "hashtags") for name in names.matching(columns, names.TEXT[:1])]
    texts += [([name], "hashtags") for name in names.matching(columns, names.TEXT[1:]) if _has_hashtags(sample[name])]
    kinds = [([name], "whole") for name in names.matching(columns, [names.KIND])]
    return (species + tags if meanings.saying(meanings.SIGHTINGS, columns) else tags + species) + texts + kinds


def _usual_separator(sample: pl.DataFrame, columns: list[str]) -> str:
    if names.matching(columns, [*names.SPECIES, names.NUMBERED_TAGS, names.KIND, "genus|family"]):
        return "whole"
    is_text = names.matching(columns, names.TEXT[:1]) and _holds_tags(sample[columns[0]], "hashtags")
    return "hashtags" if is_text or _has_hashtags(sample[columns[0]]) else "auto"


def _has_hashtags(cells: pl.Series) -> bool:
    text = as_text(cells).drop_nulls().head(2000)
    return (hashtags_in(text).list.len() > 0).sum() > len(text) / 5


def _holds_tags(cells: pl.Series, separator: str) -> bool:
    text = as_text(cells).drop_nulls()
    if separator == "hashtags":
        return bool(hashtags_in(text).list.len().sum())
    text = text.filter(~text.is_in([*MISSING_TEXT, "[]"])).head(2000)
    # Numbers under "labels" are a clustering's output; under "tags" they may be tags.
    is_weak = names.matching([cells.name], names.TAGS[-1:])
    return len(text) > 0 and not (is_weak and as_numbers(text).null_count() == 0)
