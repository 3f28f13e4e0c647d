"""Times as two-week periods, weekdays and hours."""

from datetime import date, timedelta

import numpy as np

PERIODS, WEEKDAYS, HOURS = 26, 7, 24
NO_PERIOD = PERIODS
NO_MONTH = 0  # months are counted from the start of the year 0
TIME_BINS = {"temporal": PERIODS, "weekday": WEEKDAYS, "hour": HOURS}


def period_of_days(days: np.ndarray) -> np.ndarray:
    """The period, from 0, of each datetime64[D]. Feb 29 falls with Feb 28, and Dec 31 in the last period."""
    year = days.astype("datetime64[Y]")
    day = (days - year).astype(np.int64)
    leap = ((year + 1).astype("datetime64[D]") - year).astype(np.int64) == 366
    return np.minimum((day - (leap & (day >= 59))) // 14, PERIODS - 1).astype(np.uint8)


class Calendar:
    """Bins the times from the start of `earliest_year` to the end of tomorrow, which is today in some zone."""

    def __init__(self, earliest_year: int) -> None:
        days = np.arange(np.datetime64(date(earliest_year, 1, 1)), np.datetime64(date.today() + timedelta(days=2)))
        self._day_before = np.datetime64(date(earliest_year, 1, 1)).astype(np.int64) - 1
        self._periods = np.concatenate([[NO_PERIOD], period_of_days(days), [NO_PERIOD]]).astype(np.uint8)
        months = days.astype("datetime64[M]").astype(np.int64) + 1970 * 12
        self._months = np.concatenate([[NO_MONTH], months, [NO_MONTH]]).astype(np.uint16)

    def bins(self, times: np.ndarray, days_ahead: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each datetime64[us]'s month and period (none if NaT or out of range), and hour of the week from Monday."""
        hours = times.view(np.int64) // 3_600_000_000
        days = hours // HOURS - self._day_before
        month, period = self._months.take(days, mode="clip"), self._periods.take(days, mode="clip")
        hours += (days_ahead + 3) * HOURS  # 1970 began on a Thursday
        return month, period, (hours - hours // (WEEKDAYS * HOURS) * (WEEKDAYS * HOURS)).astype(np.uint8)
