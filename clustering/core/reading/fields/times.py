"""When a record was made."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import chain, takewhile
from typing import NamedTuple

import polars as pl

from clustering.core.reading.cells import as_numbers, as_text, filled
from clustering.core.reading.fields import dates, meanings, names
from clustering.core.reading.fields.field import Field, Values
from clustering.core.reading.options import ReadOptions
from clustering.core.reading.problems import FileProblem, listed, quoted

PARTS = ("year", "month", "day", "hour", "minute", "second")
PART_WORDS = {word: part for part in PARTS for word in (part, part[:3])} | {"yr": "year", "hr": "hour"}
NO_DATE = r"^(0+([-/.:]0+)*([ T]00:00.*)?|-1|[0-9]{4}([-/][0-9]{1,2})?(/[0-9]{4}(-[0-9]{2})?)?|[0-9]{4}-[0-9]{2}-00.*)$"
ISO_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
# Darwin Core's span of dates, whose end may leave out what it shares with its start: 2010-05-01/31.
SPAN = rf"^({ISO_DAY})[^/]*/ ?((?:[0-9]{{4}}-)?(?:[0-9]{{2}}-)?[0-9]{{2}}(?:$|[T ])|[0-9]{{4}})"
LONGEST_SPAN_DAYS = 14  # a period
OWN_ZONE = r":[0-9.]+ ?([-+]0*[1-9]|[A-Z]{1,3}[SDE]T$)"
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
            for unit, (_, least, most) in dates.UNITS.items():
                if numbers.null_count() < len(numbers):
                    within = numbers.is_between(least, most)
                    self.evidence[unit] += int(within.sum())
                    numbers = numbers.set(within.fill_null(False), None)
            self._observe_order(rows, text)

    def _observe_order(self, rows: pl.DataFrame, text: pl.Series) -> None:
        if not text.str.contains("[0-9][-/.] ?[0-9]{1,2}[-/.] ?[0-9]").any():
            return
        readings = dict(zip(dates.ORDERS, dates.from_figures(text, *dates.ORDERS), strict=True))
        fits = {order: (times.dt.year() <= date.today().year).fill_null(False) for order, times in readings.items()}
        is_date = pl.DataFrame(fits).max_horizontal()
        self.tally(rows, text, figures=pl.DataFrame(readings).max_horizontal().is_not_null())
        for order, times in readings.items():
            differing = {f"{order} {other}": times != readings[other] for other in readings}
            self.tally(rows, text, **{f"not {order}": is_date & ~fits[order]}, **differing)

    def _misfits(self) -> dict[str, int]:
        """For each order, best first, the dates that only another order can read."""
        counts = {order: self.evidence[f"not {order}"] for order in dates.ORDERS}
        return dict(sorted(counts.items(), key=lambda pair: pair[1]))

    def has_seen_enough(self) -> bool:
        unsettled = self.evidence["figures"] and list(self._misfits().values())[1] < 20
        return self._given != "auto" or (self.evidence["filled"] >= 100 and not unsettled)

    def choose(self) -> Spelling:
        unit = max(dates.UNITS, key=lambda unit: self.evidence[unit])
        return Spelling(
            self._given if self._given in dates.ORDERS else self._choose_order(),
            self._given if self._given in dates.UNITS else unit if self.evidence[unit] else None,
        )

    def _choose_order(self) -> str | None:
        misfits = self._misfits()
        best, *rivals = misfits
        for rival in rivals:
            cure = f"choose with --time-format {best} or --time-format {rival}."
            if misfits[best] > misfits[rival] / STRAY_DATES:
                (line, value), (other_line, other) = (self.examples[f"not {order}"] for order in (rival, best))
                cause = f"cannot be {rival}, but {quoted(other)} on line {other_line} cannot be {best}"
                raise FileProblem(f"the date {quoted(value)} {cause}. Write all dates one way, or {cure}", line)
            if not misfits[rival] and self.evidence[f"{best} {rival}"]:
                line, value = self.examples[f"{best} {rival}"]
                fitting = " or ".join(f"--time-format {order}" for order in misfits if not misfits[order])
                cause = "can be read in more than one way, and no other date in the file tells"
                raise FileProblem(f"the date {quoted(value)} {cause}. Say which with {fitting}.", line)
        return best if self.evidence["figures"] else None

    def is_contradicted(self) -> bool:
        misfits = self._misfits()
        own = misfits.pop(self.spelling.order or "", 0)
        return self._given == "auto" and own > max(min(misfits.values()) / STRAY_DATES, 2)

    def read(self, rows: pl.DataFrame, plain: bool) -> Values:
        cells = self._dates(rows)
        times = dates.parse_times(cells, *self.spelling).alias("time")
        if self._how == "clock":
            clock = dates.time_of_day(rows[self.columns[1]])
            times = (times.dt.truncate("1d").to_physical() + clock).cast(dates.TIME).fill_null(times)
        vague = _is_long_span(cells)
        values = Values([times := times.scatter(vague.arg_true(), None) if vague.any() else times])
        if times.null_count() > cells.null_count():
            lost = times.is_null() & filled(cells)
            no_date = vague | as_text(cells).str.contains(NO_DATE).fill_null(False)
            values.placeholders[meanings.INEXACT] = lost & no_date
            values.unreadable["unreadable time"] = lost & ~no_date
        return values

    @property
    def is_utc(self) -> bool:
        return (self.spelling.unit or "").startswith("unix") or bool(meanings.saying(meanings.UTC, self.columns))

    def localised(self, rows: pl.DataFrame, times: pl.Series, lon: pl.Series) -> dict[str, pl.Series]:
        """A batch's `time` and `days_ahead`, where `is_utc` holds."""
        (local, days_ahead), in_utc = dates.with_local_hour(times, lon), self._in_utc(rows)
        has_local_date = self._how == "fallback" and filled(rows[self.columns[1]])
        return {"time": local.zip_with(in_utc, times), "days_ahead": days_ahead.set(~in_utc | has_local_date, None)}

    def _in_utc(self, rows: pl.DataFrame) -> pl.Series:
        """Not for a bare date, nor for a time that names a zone of its own."""
        if not (named := list(meanings.saying(meanings.UTC, self.columns))):
            return as_numbers(rows[self.columns[0]]).is_not_null()
        text = as_text(rows[named[0]])
        return (text.str.contains("[0-9]:[0-9]|^[0-9]{9}") & ~text.str.contains(OWN_ZONE)).fill_null(False)

    def describe(self) -> str:
        order, unit = self.spelling
        how = [f"{order} dates"] if order else []
        how += [dates.UNITS[unit][0]] if unit else []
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


def _is_long_span(cells: pl.Series) -> pl.Series:
    """A span's start will do only if the span is short."""
    if cells.dtype != pl.String or (cells.str.len_bytes() == 19).all() or not cells.str.contains("-[^/]+/").any():
        return pl.repeat(False, len(cells), eager=True)
    start, end = cells.str.extract_groups(SPAN).struct.unnest()
    end = end.str.strip_chars_end("T ")
    whole = start.str.head(10 - end.str.len_bytes().cast(pl.Int64)) + end
    first, last = (day.str.to_date("%Y-%m-%d", strict=False) for day in (start, whole))
    return ((last - first).dt.total_days() >= LONGEST_SPAN_DAYS).fill_null(end.is_not_null())


def find_times(sample: pl.DataFrame, columns: Sequence[str], options: ReadOptions) -> Times | None:
    """The time taken wins over a plain time, that over the time of creation, and all over the time of upload."""
    given = names.named_columns(columns, options.time_column, "--time-column")
    if given is not None:
        how = "one" if len(given) == 1 else "clock" if len(given) == 2 else "parts"
        return Times(_in_order(given)[:6], how, options.time_format) if given else None
    usable = [name for name in columns if not re.search(names.NOT_A_TIME, names.plain(name))]
    usable = [name for name in usable if not names.ABOUT_ANOTHER.match(names.plain(name))]
    kinds = (names.TAKEN, f"{names.WHEN}|", names.CREATED, names.UPLOADED)
    probe = {name: sample[name].filter(filled(sample[name])).head(PROBE) for name in names.matching(usable, kinds)}
    split = _split_dates(columns)
    exact, dated = (names.matching(usable, [name]) for name in ("timeobservedat", "observedon"))
    if exact and dated:
        return Times([exact[0], dated[0]], "fallback", options.time_format)
    empty = garbled = None
    for pattern in kinds:
        found = [name for name in names.matching(usable, [pattern]) if name not in chain(*split.values())]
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
        named = [name for name in found if name not in clocks and re.search("date|time|taken", names.plain(name))]
        garbled = garbled or next((n for n in named if as_text(probe[n]).str.contains("[0-9].*[0-9]").any()), None)
        # Better to refuse a time that cannot be read than to pass silently to the time of upload.
        if garbled and pattern in (names.TAKEN, names.CREATED):
            break
        empty = empty or next((name for name in found if probe[name].is_empty()), None)
    others = (name for name in usable if _holds_written_dates(sample[name].head(50).drop_nulls()))
    other = garbled or next(others, empty)
    return Times([other], "one", options.time_format) if other else None


def _split_dates(columns: Sequence[str]) -> dict[str, list[str]]:
    """Columns for year, month, day and so on, under the rest of their name."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in columns:
        for part, stem in _part_of(name):
            groups[stem].setdefault(part, name)
    complete = {stem: parts for stem, parts in groups.items() if set(PARTS[:3]) <= set(parts)}
    return {stem: [parts[part] for part in takewhile(parts.__contains__, PARTS)] for stem, parts in complete.items()}


def _part_of(name: str) -> list[tuple[str, str]]:
    """The part of a date that a column holds, if any, with the rest of its name."""
    words = names.words(names.WRAPPERS.sub("", name))
    parts = (PART_WORDS.get(word.removesuffix("s")) for word in words)
    return [(part, "".join(words[:number] + words[number + 1 :])) for number, part in enumerate(parts) if part][:1]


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
    if numbers is not None and any(_mostly(numbers.is_between(low, high)) for _, low, high in dates.UNITS.values()):
        return True
    return _holds_written_dates(cells.filter(~as_text(cells).str.contains(NO_DATE)))


def _holds_written_dates(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype in (pl.Datetime, pl.Date)
    if not _mostly(cells.str.contains("[0-9].*[-/.: 年].*[0-9]") & (cells.str.len_bytes() < 60)):
        return False
    return any(_mostly(dates.parse_times(cells, order, None).is_not_null()) for order in dates.ORDERS)
