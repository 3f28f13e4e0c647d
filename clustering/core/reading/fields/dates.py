"""Text and numbers as wall-clock times. A zone is ignored, never applied."""

from collections.abc import Callable
from functools import partial

import polars as pl

from clustering.core.reading.cells import as_numbers, as_text

TIME = pl.Datetime("us")
DAY = 86_400_000_000
MONTH_NAMES = (
    "jan ene gen|feb fev fév|mar mär mrz|apr avr abr|may mai mag|jun giu|jul lug|aug aoû aou ago|sep set|"
    "oct okt ott out|nov|dec dez déc dic"
)
MONTHS = {name: number for number, names in enumerate(MONTH_NAMES.split("|"), 1) for name in names.split()}
WEEKDAY = r"(?:\p{L}{2,9}\.?,? +)??"
CLOCK = (
    r"(?:(?P<half_before>上午|下午|午前|午後|오전|오후) ?)?"
    r"(?P<hour>[0-9]{1,2})[:h.](?P<minute>[0-9]{1,2})(?:[:.](?P<second>[0-9]{1,2})(?:[.,][0-9]+)?)?"
    r" ?(?P<half>[AaPp]\.?[Mm])?"
)
THEN_CLOCK = rf"(?:[^0-9+]{{1,12}}?{CLOCK}|$|[^0-9])"  # after a plus comes a zone
YEAR = "(?P<year>[0-9]{4}|[0-9]{2})"
IN_FIGURES = rf"^{WEEKDAY}(?P<first>[0-9]{{1,2}})[-/.] ?(?P<middle>[0-9]{{1,2}})[-/.] ?(?P<year>[0-9]+){THEN_CLOCK}"
UNAMBIGUOUS = (
    r"^(?P<year>[0-9]{4})-(?P<month>[0-9]{2})-(?P<day>[0-9]{2})[T_ +]"
    r"(?P<hour>[0-9]{2})[-_:](?P<minute>[0-9]{2})[-_:](?P<second>[0-9]{2})(?:_UTC)?$",
    rf"^(?P<year>[0-9]{{4}})[-/.:年] ?(?P<month>[0-9]{{1,2}}|\p{{L}}{{3,9}})[-/.:月] ?"
    rf"(?P<day>[0-9]{{1,2}})日?{THEN_CLOCK}",
    rf"^{WEEKDAY}(?P<month>\p{{L}}{{3,9}}) +(?P<day>[0-9]{{1,2}}) {CLOCK}(?:[^ ]+ )?(?P<year>[0-9]{{4}})$",
    rf"^{WEEKDAY}(?P<day>[0-9]{{1,2}})(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>\p{{L}}{{3,9}})[-/., ]*{YEAR}{THEN_CLOCK}",
    rf"^{WEEKDAY}(?P<month>\p{{L}}{{3,9}})[-/. ]+(?P<day>[0-9]{{1,2}})(?:st|nd|rd|th)?[-/, ]+{YEAR}{THEN_CLOCK}",
    rf"^{CLOCK}[ ,·-]+(?P<day>[0-9]{{1,2}}) (?P<month>\p{{L}}{{3,9}}) {YEAR}$",
    rf"^{CLOCK}[ ,·-]+(?P<month>\p{{L}}{{3,9}}) (?P<day>[0-9]{{1,2}}),? {YEAR}$",
    r"^(?P<year>(?:19|20)[0-9]{2})(?P<month>[0-9]{2})(?P<day>[0-9]{2})[T_ ]"
    r"(?P<hour>[0-9]{2}):?(?P<minute>[0-9]{2}):?(?P<second>[0-9]{2})?",
)
ORDERS = {
    "day-first": {"first": "day", "middle": "month"},
    "month-first": {"first": "month", "middle": "day"},
    "year-first": {"first": "year", "middle": "month", "year": "day"},
}
# For each unit, most specific first: its name, and the numbers that it gives to dates of the photographic age.
UNITS = {
    "yyyymmdd": ("yyyymmdd", 1800_01_01, 2100_12_31),
    "yyyymmddhhmm": ("yyyymmddhhmm", 1800_01_01_0000, 2100_12_31_2359),
    "yyyymmddhhmmss": ("yyyymmddhhmmss", 1800_01_01_000000, 2100_12_31_235959),
    "excel": ("Excel dates", 3_000, 80_000),
    "unix": ("Unix seconds", 1e8, 1e10),
    "unix-ms": ("Unix milliseconds", 1e11, 1e13),
    "unix-us": ("Unix microseconds", 1e14, 1e16),
    "unix-ns": ("Unix nanoseconds", 1e17, 1e19),
}
MICROSECONDS = {"unix": 1e6, "unix-ms": 1e3, "unix-us": 1.0, "unix-ns": 1e-3}
EXCEL_DAYS_TO_1970 = 25_569


def parse_times(cells: pl.Series, order: str | None, unit: str | None) -> pl.Series:
    """Each spelling gets only the cells that those before it could not read, so a uniform column is read once."""
    if cells.dtype in (pl.Datetime, pl.Date):
        return (cells.dt.replace_time_zone(None) if cells.dtype == pl.Datetime else cells).cast(TIME)
    if cells.dtype.is_numeric():
        return _from_numbers(cells, unit)
    text = cells if cells.dtype == pl.String else as_text(cells)
    readers: list[Callable[[pl.Series], pl.Series]] = [_from_iso]
    readers += [partial(_from_numbers, unit=unit)] if unit else []
    readers += [lambda rest: from_figures(rest, order)[0]] if order else []
    readers += [partial(_from_pattern, pattern=pattern) for pattern in UNAMBIGUOUS]
    # Whichever reads a few cells from the middle goes first.
    probe = text.slice(len(text) // 2, 20).drop_nulls()
    first = next((read for read in readers if read(probe).null_count() <= len(probe) / 2), readers[0])
    times = first(text)
    for read in readers:
        if times.null_count() == text.null_count():
            break
        if read is not first:
            rest = (times.is_null() & text.is_not_null()).arg_true()
            times = times.scatter(rest, read(text.gather(rest)))
    return times


def from_figures(text: pl.Series, *orders: str) -> list[pl.Series]:
    """Dates such as 01/02/24, read in each of these orders."""
    parts = _parts(text, IN_FIGURES)
    return [_assemble(parts.rename(ORDERS[order])) for order in orders]


def time_of_day(cells: pl.Series) -> pl.Series:
    """Microseconds since midnight, from a clock time, a spreadsheet's time cell or a fraction of a day."""
    text = as_text(cells).str.replace(r"^(1899|1900|1904|1970)-[0-9-]{5}[ T]", "")
    fraction = as_numbers(text)
    parts = _parts(text, f"^{CLOCK}(?:$|[ Z+-])").with_columns(fraction=fraction)
    from_fraction = (pl.col("fraction") * 86_400).round().cast(pl.Int64, strict=False) * 1_000_000
    from_clock = pl.when(pl.col("hour").is_not_null()).then(_since_midnight(parts.columns))
    is_fraction = pl.col("fraction").is_between(0, 1, closed="left")
    return parts.select(pl.when(is_fraction).then(from_fraction).otherwise(from_clock)).to_series()


def with_local_hour(times: pl.Series, lon: pl.Series) -> tuple[pl.Series, pl.Series]:
    """UTC times with the hour of their longitude on the same date, and by how many days the local date is ahead."""
    clock = times.to_physical() % DAY
    local = clock + (lon / 15).round().fill_null(0).cast(pl.Int64) * (DAY // 24)
    return (times.to_physical() - clock + local % DAY).cast(TIME), (local // DAY).cast(pl.Int8)


def _from_iso(text: pl.Series) -> pl.Series:
    example = text.first(ignore_nulls=True)
    shape = "%Y-%m-%dT%H:%M:%S" if str(example)[10:11] == "T" else "%Y-%m-%d %H:%M:%S"
    longest = text.str.len_bytes().max()
    if longest == 10:
        shape = "%Y-%m-%d"
    elif longest != 19:
        # What follows the seconds is a fraction or a zone, unless it is "PM".
        text = text.str.strip_chars_start().str.head(19).set(text.str.contains("[AaPp]\\.?[Mm]").fill_null(False), None)
    times = text.str.to_datetime(shape, time_unit="us", strict=False, cache=False)
    # The parser would take the 13 of 13-06-25 for a year.
    early = times.to_physical() < -30_000_000_000_000_000
    return times.scatter(early.arg_true(), None) if early.any() else times


def _from_numbers(cells: pl.Series, unit: str | None) -> pl.Series:
    numbers = as_numbers(cells).to_frame("number")
    number = pl.col("number")
    if unit is None:
        return pl.repeat(None, len(cells), dtype=TIME, eager=True)
    if unit.startswith("yyyy"):
        digits = numbers.select((number * 10 ** (14 - len(unit))).cast(pl.Int64, strict=False).cast(pl.String))
        return digits.to_series().str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False, cache=False)
    since_1970 = (
        ((number - EXCEL_DAYS_TO_1970) * 86_400).round() * 1e6 if unit == "excel" else number * MICROSECONDS[unit]
    )
    # A bare year among Unix times is no moment of 1 January 1970.
    plausible = since_1970.is_between(-6e15, 1e16) & (number.abs() >= UNITS["excel"][1])
    return numbers.select(pl.when(plausible).then(since_1970).cast(pl.Int64, strict=False).cast(TIME)).to_series()


def _from_pattern(text: pl.Series, pattern: str) -> pl.Series:
    return _assemble(_parts(text, pattern))


def _parts(text: pl.Series, pattern: str) -> pl.DataFrame:
    text = text.str.strip_chars()
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.normalize("NFKC")
    return text.str.extract_groups(pattern).struct.unnest()


def _number(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64, strict=False)


def _since_midnight(columns: list[str]) -> pl.Expr:
    hour, minute, second = (_number(name).fill_null(0) for name in ("hour", "minute", "second"))
    if "half" in columns:
        afternoon = pl.coalesce("half", "half_before").str.contains("^[Pp]|下|後|후").cast(pl.Int64)
        hour = pl.when(afternoon.is_not_null() & (hour <= 12)).then(hour % 12 + 12 * afternoon).otherwise(hour)
    seconds = (hour * 60 + minute) * 60 + second.clip(upper_bound=59)
    return pl.when((minute < 60) & (second <= 60) & (seconds <= 86_400)).then(seconds * 1_000_000)


def _assemble(parts: pl.DataFrame) -> pl.Series:
    year, month = _number("year"), _number("month")
    if parts["month"].cast(pl.Int8, strict=False).null_count() > parts["month"].null_count():
        name = pl.col("month").str.to_lowercase().str.replace("^juin", "jun").str.replace("^juil", "jul").str.head(3)
        month = month.fill_null(name.replace_strict(MONTHS, default=None, return_dtype=pl.Int64))
    digits = pl.col("year").str.len_bytes()
    century = pl.when(digits == 4).then(0).when(digits == 2).then(pl.when(year < 69).then(2000).otherwise(1900))
    numbers = parts.lazy().select(
        year=year + century, month=month, day=_number("day"), clock=_since_midnight(parts.columns)
    )
    # pl.date raises on 30 February, so count on from the first of the month and see if the day is still the same.
    real = pl.col("month").is_between(1, 12) & (pl.col("year") > 0)
    date = pl.date("year", pl.when(real).then("month"), 1).cast(pl.Int32) + pl.col("day") - 1
    time = pl.col("date") * DAY + pl.col("clock")
    exists = pl.col("date").cast(pl.Date).dt.day() == pl.col("day")
    return numbers.with_columns(date=date).select(pl.when(exists).then(time).cast(TIME)).collect().to_series()
