import calendar
from datetime import datetime
from types import SimpleNamespace

import polars as pl
import pytest

from clustering.core.bins.periods import Calendar
from clustering.core.pipeline import cluster_records
from tests.support.reading import read, refusal, with_columns

MOMENT, MINUTE, DAY = datetime(2019, 7, 24, 21, 30, 5), datetime(2019, 7, 24, 21, 30), datetime(2019, 7, 24)
SPELLINGS = {
    MOMENT: [
        "2019-07-24 21:30:05",
        " 2019-07-24T21:30:05.250Z",
        "2019-07-24T21:30:05-07:00",
        "2019-07-24 09:30:05 PM",
        "2019:07:24 21:30:05",
        "2019-07-24_21-30-05_UTC",
        "2019-07-24+21:30:05",
        "24JUL2019:21:30:05",
        "24/Jul/2019:21:30:05 +0000",
        "24.07.2019 um 21:30:05",
        "2019/7/24 下午 09:30:05",
        "2019. 7. 24. 오후 9:30:05",
        "20190724T213005",
        "20190724213005",
        "24/07/2019 21:30:05",
        "7/24/2019 9:30:05 pm",
        "Wed Jul 24 21:30:05 +0000 2019",
        "Wed Jul 24 21:30:05 CEST 2019",
        "Wed, 24 Jul 2019 21:30:05 GMT",
        "Wed Jul 24 2019 21:30:05 GMT+0200 (CEST)",
        "1564003805",
        "1564003805.0",
        "1564003805000",
        "43670.89589120",
        1564003805,
    ],
    MINUTE: ["2019/7/24 21:30", "24.07.2019 21:30", "7/24/19 21:30", "July 24, 2019 at 9:30 PM", "2019年7月24日 21:30"],
    DAY: ["2019-07-24", "2019-07-24+02:00", "20190724", "24-Jul-19", "24 juillet 2019", "24th July 2019", "43670"],
}


def times(frame, **options):
    return read(frame, **options)[0]["time"].to_list()


@pytest.mark.parametrize(("cell", "time"), [(cell, time) for time, cells in SPELLINGS.items() for cell in cells])
def test_a_time_is_the_wall_clock_as_written(cell, time):
    assert times(with_columns(taken=[cell])) == [time]


def test_midnight_and_noon_on_the_twelve_hour_clock():
    assert [time.hour for time in times(with_columns(taken=["7/24/2019 12:05 AM", "7/24/2019 12:05 PM"]))] == [0, 12]


def test_one_date_settles_the_order_for_all():
    assert times(with_columns(taken=["01/02/2024", "13/02/2024"]))[0] == datetime(2024, 2, 1)
    assert times(with_columns(taken=["01/02/2024", "02/13/2024"]))[0] == datetime(2024, 1, 2)


@pytest.mark.parametrize(
    ("cells", "order", "time"),
    [
        (["01/02/2024", "03/04/2024"], "month-first", datetime(2024, 1, 2)),
        (["13/02/2024", "02/13/2024", "14/02/2024"], "day-first", datetime(2024, 2, 13)),
        (["13-06-25"], "year-first", datetime(2013, 6, 25)),
        (["18/10/20", "19/01/02"], "year-first", datetime(2018, 10, 20)),
        (["24.07.19"], "day-first", datetime(2019, 7, 24)),
    ],
)
def test_dates_that_read_two_ways_need_the_flag(cells, order, time):
    message = refusal(with_columns(taken=cells))
    assert "--time-format" in message
    assert cells[0] in message
    assert times(with_columns(taken=cells), time_format=order)[0] == time


def test_dates_that_read_alike_both_ways_need_no_flag():
    assert times(with_columns(taken=["02/02/2024"])) == [datetime(2024, 2, 2)]


@pytest.mark.parametrize(
    "columns",
    [
        {"date": "24.07.2019", "time": "21:30"},
        {"Date Taken": "2019-07-24", "Time": "9:30 PM"},
        {"minute": 30, "hour": 21, "day": 24, "month": "Jul", "year": 2019},
        {
            "takenYear": 2019.0,
            "takenMonth": 7.0,
            "takenDay": 24.0,
            "takenHour": 21,
            "takenMinute": 30,
            "date": "2001-01-01",
        },
        {"dateupload": "1600000000", "datetakenunknown": "0", "datetaken": "2019-07-24 21:30:00"},
        {"datetaken": "", "dateupload": "1564003800"},
        {"time": "12.5", "created_at": "2019-07-24 21:30"},
        {"user_created": "2001-01-01", "quand": "2019-07-24 21:30"},
    ],
    ids=str,
)
def test_the_best_time_columns_are_found(columns):
    assert times(with_columns(**{name: [cell] for name, cell in columns.items()})) == [MINUTE]


def test_a_row_without_a_usable_time_is_kept_and_counted():
    cells = ["2019-07-24"] * 3 + ["0000-00-00 00:00:00", "NA", None, "2019-02-30", "soon"]
    found, records = read(with_columns(taken=cells))
    assert found["time"].to_list() == [DAY] * 3 + [None] * 5
    assert records.ledger.blanked == {"no exact date": 1, "unreadable time": 2}


def test_mostly_unreadable_times_are_refused_rather_than_replaced_by_the_upload_time():
    frame = with_columns(taken=["week 12 of 2019"] * 3, uploaded=["2020-01-01"] * 3)
    assert "3 of 3 times in 'taken'" in refusal(frame)
    assert times(frame, time_column="none") == [None] * 3


def test_records_need_no_time():
    assert times(pl.DataFrame({"user": ["a"], "tags": ["x"], "year": [2019]})) == [None]


@pytest.mark.parametrize("cell", ["9:30 PM - 24 Jul 2019", "9:30 PM · Jul 24, 2019", "Jul 24, 2019 · 9:30 PM UTC"])
def test_times_copied_from_a_post(cell):
    assert times(with_columns(date=[cell])) == [MINUTE]


def test_an_inaturalist_evening_stays_on_its_own_day():
    frame = with_columns(observed_on=["2019-12-31"], time_observed_at=["2020-01-01 03:00:00 UTC"])
    assert times(frame)[0].date().isoformat() == "2019-12-31"


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["18/10/20", "99/01/02"], datetime(2018, 10, 20)),
        (["18.10.20", "19.1.2"], datetime(2018, 10, 20)),
        (["18/10/20", "19/01/99"], datetime(2020, 10, 18)),
        (["18-10-20", "5-1-19"], datetime(2020, 10, 18)),
        (["01/02/03", "10/18/20"], datetime(2003, 1, 2)),
    ],
)
def test_of_three_orders_the_only_one_that_fits_is_taken(cells, first):
    assert times(with_columns(taken=cells))[0] == first


def test_an_order_that_gives_years_to_come_does_not_fit(monkeypatch):
    monkeypatch.setattr("clustering.core.reading.fields.times.date", SimpleNamespace(today=lambda: DAY))
    assert times(with_columns(taken=["18/10/30"])) == [datetime(2018, 10, 30)]
    assert times(with_columns(taken=["30/10/18"])) == [datetime(2018, 10, 30)]


@pytest.mark.parametrize("end", ["2010-05-31", "31", "05-31", "2010-05-31T23:59:59Z", "2010-06", "2011"])
def test_a_long_span_has_no_exact_date_and_a_short_one_has_its_start(end):
    cells = [f"2010-05-01/{end}", "2010-05-31/2010-06-01", "2010-05-31/06-02", "2010-05-31T00:00/11:30"]
    found, records = read(with_columns(eventDate=cells))
    assert found["time"].to_list() == [None] + [datetime(2010, 5, 31)] * 3
    assert records.ledger.blanked == {"no exact date": 1}


@pytest.mark.parametrize(
    ("columns", "time"),
    [
        ({"observed_on": "2019-12-31", "time_observed_at": "2020-01-01 02:30:00 UTC"}, "2019-12-31 18:30"),
        ({"observed_on": "2019-12-31", "time_observed_at": "2019-12-31T18:30:00-08:00"}, "2019-12-31 18:30"),
        ({"observed_on": "2019-12-31", "time_observed_at": ""}, "2019-12-31 00:00"),
        ({"time_observed_at": "2020-01-01T02:30:00+00:00"}, "2020-01-01 18:30"),
        ({"taken": 1577845800}, "2020-01-01 18:30"),
        ({"taken": "1577845800000"}, "2020-01-01 18:30"),
        ({"taken": " 1577845800"}, "2020-01-01 18:30"),
        ({"taken": "1577845800", "lon": 150.0}, "2020-01-01 12:30"),
        ({"taken": "1577845800", "lon": ""}, "2020-01-01 02:30"),
        ({"taken": "2020-01-01 02:30:00"}, "2020-01-01 02:30"),
    ],
    ids=str,
)
def test_a_utc_hour_moves_to_the_records_longitude_and_its_date_stays(columns, time):
    frame = with_columns(**{name: [cell] for name, cell in ({"lat": 37.0, "lon": -122.0} | columns).items()})
    assert times(frame) == [datetime.fromisoformat(time)]


@pytest.mark.parametrize(
    ("columns", "weekday"),
    [
        ({"taken": 1577845800}, "Tue"),  # Wednesday, 02:30 UTC
        ({"taken": 1577845800, "lon": 2.0}, "Wed"),
        ({"taken": 1577916000, "lon": 150.0}, "Thu"),  # Wednesday, 22:00 UTC
        ({"observed_on": "2019-12-31", "time_observed_at": "2020-01-01 02:30:00 UTC"}, "Tue"),
        ({"observed_on": "", "time_observed_at": "2020-01-01 02:30:00 UTC"}, "Tue"),
        ({"time_observed_at": "2020-01-01T02:30:00-08:00"}, "Wed"),
    ],
    ids=str,
)
def test_a_utc_time_counts_for_its_local_weekday(columns, weekday):
    frame = with_columns(**{name: [cell] for name, cell in ({"lat": 37.0, "lon": -122.0} | columns).items()})
    found = read(frame)[0]
    hour_of_week = Calendar(1990).bins(found["time"].to_numpy(), found["days_ahead"].fill_null(0).to_numpy())[2]
    assert calendar.day_abbr[hour_of_week[0] // 24] == weekday


def test_a_run_counts_an_american_evening_on_its_own_weekday(tmp_path):
    evening = {"taken": 1577845800, "lat": 37.0, "lon": -122.0, "tags": "fog sea"}
    run = cluster_records(pl.DataFrame([evening | {"user": user} for user in "abc"]), tmp_path)
    assert run.counts.photos_per["weekday"].tolist() == [0, 3, 0, 0, 0, 0, 0]
