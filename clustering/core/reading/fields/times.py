"""When a record was made."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from clustering.core.reading.cells import as_numbers, as_text, filled
from clustering.core.reading.fields import dates, names
from clustering.core.reading.fields.field import Field, Values
from clustering.core.reading.options import ReadOptions
from clustering.core.reading.problems import FileProblem, listed, quoted

PARTS = ("year", "month", "day", "hour", "minute", "second")
PART_WORDS = {
    **{part: part for part in PARTS},
    "yr": "year",
    "mon": "month",
    "hr": "hour",
    "min": "minute",
    "sec": "second",
}
NO_DATE = r"^(0+([-/.:]0+)*([ T]00:00.*)?|-1|[0-9]{4}([-/][0-9]{1,2})?(/[0-9]{4}(-[0-9]{2})?)?|[0-9]{4}-[0-9]{2}-00.*)$"
SPAN = r"^([0-9]{4}-[0-9]{2})-[^/]+/([0-9]{4}-[0-9]{2})"
UNIT_NAMES = {
    "excel": "Excel dates",
    "unix": "Unix seconds",
    "unix-ms": "Unix milliseconds",
    "unix-us": "Unix microseconds",
    "unix-ns": "Unix nanoseconds",
}
ISO_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
PROBE = 200
STRAY_DATES = 50  # one date in so many may be in the other order, and is then counted as unreadable


class Spelling(NamedTuple):
    order: str | None = None
    unit: str | None = None


class Times(Field):
    """`how` is "one" column, a date and a "clock", the "parts" of a date, or a time and a "fallback" day."""

    what, flag = "times", "--time-format"
    cure = "Say how they are written with --time-format, or give --time-column another column, or 'none'."
    spelling: Spelling

    def __init__(self, columns: list[str], how: str, given: str) -> None:
        super().__init__()
        self.columns, self._how, self._given = columns, how, given

    def observe(self, rows: pl.DataFrame) -> None:
        cells = self._dates(rows)
        self.evidence["filled"] += len(cells) - cells.null_count()
        if cells.dtype in (pl.Datetime, pl.Date):
            return
        text = as_text(cells)
        if not text.str.contains("^[0-9]{4}-").all():
            numbers = as_numbers(text)
            for unit, (least, most) in dates.NUMBER_RANGES.items():
                if numbers.null_count() < len(numbers):
                    within = numbers.is_between(least, most)
                    self.evidence[unit] += int(within.sum())
                    numbers = numbers.set(within.fill_null(False), None)
            self._observe_order(rows, text)

    def _observe_order(self, rows: pl.DataFrame, text: pl.Series) -> None:
        if not text.str.contains("[0-9][-/.] ?[0-9]{1,2}[-/.] ?[0-9]").any():
            return
        parts = dates.figures(text)
        day_first, month_first = (dates.from_figures(parts, order) for order in ("day-first", "month-first"))
        # 13-06-25 may start with its year; with slashes or dots, hardly anyone means that.
        short = (parts["mark"] == "-") & (parts["year"].str.len_bytes() == 2) & (parts["first"].str.len_bytes() == 2)
        self.tally(
            rows,
            text,
            figures=parts["first"].is_not_null(),
            year_first=short & dates.from_figures(parts, "year-first").is_not_null(),
            day_first=day_first.is_not_null() & month_first.is_null(),
            month_first=month_first.is_not_null() & day_first.is_null(),
            either=day_first != month_first,
        )

    def has_seen_enough(self) -> bool:
        seen = self.evidence
        unsettled = seen["figures"] and max(seen["day_first"], seen["month_first"]) < 20
        return self._given != "auto" or (seen["filled"] >= 100 and not unsettled)

    def choose(self) -> Spelling:
        unit = max(dates.NUMBER_RANGES, key=lambda unit: self.evidence[unit])
        return Spelling(
            self._given if self._given in dates.ORDERS else self._choose_order(),
            self._given if self._given in dates.NUMBER_RANGES else unit if self.evidence[unit] else None,
        )

    def _choose_order(self) -> str | None:
        seen = self.evidence
        day_first, month_first = seen["day_first"], seen["month_first"]
        if not seen["figures"]:
            return None
        if seen["year_first"] == seen["figures"]:
            line, value = self.examples["year_first"]
            raise FileProblem(
                f"the date {quoted(value)} may start or end with its year. "
                "Say which with --time-format year-first, day-first or month-first.",
                line,
            )
        if min(day_first, month_first) > max(day_first, month_first) / STRAY_DATES:
            (line, value), (other_line, other) = self.examples["day_first"], self.examples["month_first"]
            raise FileProblem(
                f"the date {quoted(value)} has its day first, but {quoted(other)} on line {other_line} has its month "
                "first. Write all dates one way, or choose with --time-format day-first or month-first.",
                line,
            )
        if seen["either"] and not day_first and not month_first:
            line, value = self.examples["either"]
            raise FileProblem(
                f"the date {quoted(value)} may have its day or its month first, and no other date in the file tells. "
                "Say which with --time-format day-first or --time-format month-first.",
                line,
            )
        return "month-first" if month_first > day_first else "day-first"

    def is_contradicted(self) -> bool:
        votes = {"day-first": self.evidence["day_first"], "month-first": self.evidence["month_first"]}
        if self._given != "auto" or self.spelling.order not in votes:
            return False
        own = votes.pop(self.spelling.order)
        return sum(votes.values()) > max(own / STRAY_DATES, 2)

    def read(self, rows: pl.DataFrame, plain: bool) -> Values:
        cells = self._dates(rows)
        times = dates.parse_times(cells, *self.spelling).alias("time")
        if self._how == "clock":
            clock = dates.time_of_day(rows[self.columns[1]])
            times = (times.dt.truncate("1d").to_physical() + clock).cast(dates.TIME).fill_null(times)
        values = Values([times])
        vague = None
        if cells.dtype == pl.String and not _cannot_span(cells):
            # Darwin Core allows a span of dates. Its start will do only if the span is short.
            span = cells.str.extract_groups(SPAN).struct.unnest()
            vague = (span["1"] != span["2"]).fill_null(False)
            values.columns = [times := times.scatter(vague.arg_true(), None)]
        if times.null_count() > cells.null_count():
            lost = times.is_null() & filled(cells)
            no_date = as_text(cells).str.contains(NO_DATE).fill_null(False)
            no_date = no_date if vague is None else no_date | vague
            values.placeholders["no exact date"] = lost & no_date
            values.unreadable["unreadable time"] = lost & ~no_date
        return values

    def describe(self) -> str:
        order, unit = self.spelling
        how = [f"{order} dates"] if order else []
        how += [UNIT_NAMES.get(unit, unit)] if unit else []
        how += ["the time of upload"] if re.fullmatch(names.UPLOADED, names.plain(self.columns[0])) else []
        columns = " on the day of ".join(map(quoted, self.columns)) if self._how == "fallback" else listed(self.columns)
        return f"Time: {columns}" + (f" ({', '.join(how)})" if how else "")

    def _dates(self, rows: pl.DataFrame) -> pl.Series:
        if self._how == "fallback":
            # iNaturalist exports the time in UTC, which puts an American evening on the next day.
            exact, local = (as_text(rows[name]) for name in self.columns)
            both = (exact.str.contains(f"^{ISO_DAY}") & local.str.contains(f"^{ISO_DAY}$")).fill_null(False)
            return (local + exact.str.slice(10)).zip_with(both, exact.fill_null(local))
        if self._how != "parts":
            return rows[self.columns[0]]
        parts = [as_text(rows[name]).str.strip_suffix(".0") for name in self.columns]
        year, month, day, *clock = (pl.lit(part.set(~filled(part), None).str.zfill(2)) for part in parts)
        year = pl.when(year.str.len_bytes() > 2).then(year).when(year < "69").then("20" + year).otherwise("19" + year)
        clock = [part.fill_null("00") for part in clock] + [pl.lit("00")] * (3 - len(clock))
        return pl.select(pl.format("{}-{}-{} {}:{}:{}", year, month, day, *clock)).to_series()


def _cannot_span(cells: pl.Series) -> bool:
    """Too short, or too free of slashes, to hold a span."""
    return not (cells.str.len_bytes() > 20).any() or not cells.str.contains("/[0-9]{4}-").any()


def find_times(sample: pl.DataFrame, columns: Sequence[str], options: ReadOptions) -> Times | None:
    """The time taken wins over a plain time, that over the time of creation, and all over the time of upload."""
    given = names.named_columns(columns, options.time_column, "--time-column")
    if given is not None:
        how = "one" if len(given) == 1 else "clock" if len(given) == 2 else "parts"
        return Times(_in_order(given)[:6], how, options.time_format) if given else None
    usable = [name for name in columns if not re.search(names.NOT_A_TIME, names.plain(name))]
    usable = [name for name in usable if not names.ABOUT_ANOTHER.match(names.plain(name))]
    probe = {name: sample[name].filter(filled(sample[name])).head(PROBE) for name in _time_like(usable)}
    split = _split_dates(columns)
    exact, dated = (names.matching(usable, [name]) for name in ("timeobservedat", "observedon"))
    if exact and dated:
        return Times([exact[0], dated[0]], "fallback", options.time_format)
    empty = garbled = None
    for pattern in (names.TAKEN, f"{names.WHEN}|", names.CREATED, names.UPLOADED):
        found = [
            name for name in names.matching(usable, [pattern]) if not any(name in parts for parts in split.values())
        ]
        clocks = [name for name in found if _holds_clocks(probe[name])]
        readable = [name for name in found if name not in clocks and _holds_dates(probe[name])]
        if readable:
            best = max(readable, key=lambda name: _has_clock(probe[name]))
            if _has_clock(probe[best]):
                return Times([best], "one", options.time_format)
            clocks += [name for name in names.matching(usable, [names.WHEN]) if _holds_clocks(probe[name])]
            if clocks:
                return Times([best, clocks[0]], "clock", options.time_format)
        parts = next((parts for stem, parts in split.items() if re.fullmatch(pattern, stem)), None)
        if parts and (len(parts) > 3 or not readable) and filled(sample[parts[2]]).any():
            return Times(parts, "parts", options.time_format)
        if readable:
            return Times([best], "one", options.time_format)
        garbled = garbled or next((name for name in found if name not in clocks and _is_garbled(probe[name])), None)
        # Better to refuse a time that cannot be read than to pass silently to the time of upload.
        if garbled and pattern in (names.TAKEN, names.CREATED):
            break
        empty = empty or next((name for name in found if probe[name].is_empty()), None)
    other = garbled or next(
        (name for name in usable if _holds_written_dates(sample[name].head(50).drop_nulls())), empty
    )
    return Times([other], "one", options.time_format) if other else None


def _time_like(columns: Sequence[str]) -> list[str]:
    return names.matching(columns, [names.TAKEN, f"{names.WHEN}|", names.CREATED, names.UPLOADED])


def _is_garbled(cells: pl.Series) -> bool:
    return (
        bool(re.search("date|time|taken", names.plain(cells.name)))
        and as_text(cells).str.contains("[0-9].*[0-9]").any()
    )


def _split_dates(columns: Sequence[str]) -> dict[str, list[str]]:
    """Columns for year, month, day and so on, under the rest of their name."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in columns:
        for part, stem in _part_of(name):
            groups[stem].setdefault(part, name)
    complete = {stem: parts for stem, parts in groups.items() if set(PARTS[:3]) <= set(parts)}
    return {stem: [parts[part] for part in _leading(parts)] for stem, parts in complete.items()}


def _leading(parts: dict[str, str]) -> Iterator[str]:
    for part in PARTS:
        if part not in parts:
            return
        yield part


def _part_of(name: str) -> Iterator[tuple[str, str]]:
    words = names.words(names.WRAPPERS.sub("", name))
    for number, word in enumerate(words):
        if part := PART_WORDS.get(word.removesuffix("s")):
            yield part, "".join(words[:number] + words[number + 1 :])
            return


def _in_order(columns: list[str]) -> list[str]:
    parts = {part: name for name in columns for part, _ in _part_of(name)}
    return [parts[part] for part in PARTS if part in parts] if len(parts) == len(columns) > 2 else columns


def _mostly(mask: pl.Series) -> bool:
    return mask.sum() > len(mask) / 2


def _holds_clocks(cells: pl.Series) -> bool:
    return _mostly(as_text(cells).str.contains(r"^((1899|1900|1904)-[0-9-]{5} )?[0-9]{1,2}:[0-9]{2}|^0[.,][0-9]+$"))


def _has_clock(cells: pl.Series) -> bool:
    text = as_text(cells)
    return (text.str.contains("[0-9]:[0-9]|^[0-9]{9,}|^[0-9]{5}[.,]") & ~text.str.contains("[ T]0?0:00(:00|$)")).any()


def _holds_dates(cells: pl.Series) -> bool:
    if cells.is_empty():
        return False
    numbers = as_numbers(cells) if cells.dtype not in (pl.Datetime, pl.Date) else None
    if numbers is not None and any(_mostly(numbers.is_between(*span)) for span in dates.NUMBER_RANGES.values()):
        return True
    return _holds_written_dates(cells.filter(~as_text(cells).str.contains(NO_DATE)))


def _holds_written_dates(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype in (pl.Datetime, pl.Date)
    if not _mostly(cells.str.contains("[0-9].*[-/.: 年].*[0-9]") & (cells.str.len_bytes() < 60)):
        return False
    return any(_mostly(dates.parse_times(cells, order, None).is_not_null()) for order in ("day-first", "month-first"))
