"""Workers that share only files write what one process does."""

import gzip
import shutil

import polars as pl
import pytest

from clustering.core import rounds
from clustering.core.grouping import analysis
from clustering.core.pipeline import cluster_records
from clustering.core.progress import Round
from clustering.core.reading import ReadOptions
from clustering.core.reading.tables import text
from clustering.core.report import write_report
from clustering.core.settings import RunSettings
from tests.support.plain_method import dirty_records, town_records, write_csv
from tests.support.runs import files_in


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 8000)


def shared(files, folder, settings, options, workers):
    def fetch(round, number, name):
        return folder / f"{round}-{number}" / name

    def work(round, number):
        (out := fetch(round, number, "")).mkdir(parents=True)
        return rounds.Work(lambda: files, options, settings, None, False, fetch, out, lambda *_: None)

    division = rounds.Division.of(files, options, workers)
    assert len(division.parts) == workers
    division.save(fetch(Round.START, 0, ""))
    *between, _ = division.steps().items()
    for round, steps in between:
        for number in reversed(range(steps)):
            work(round, number).take(round, number)
    work(Round.FINISH, 0).finish(shutil.copyfile)
    return fetch(Round.FINISH, 0, "")


@pytest.mark.parametrize(
    ("workers", "settings", "options"),
    [
        (2, {"paper": True, "clusters": 3}, {}),
        (3, {"clusters": 3, "stability": 1, "tags": 20}, {"user_column": "none"}),
        (5, {"algorithm": "kmeans", "by": "file", "from_date": "2008", "where": "accuracy!=3"}, {}),
    ],
)
def test_repeats_spellings_and_users_meet_across_parts(tmp_path, monkeypatch, workers, settings, options):
    monkeypatch.setattr(rounds, "write_report", lambda *_: None)
    monkeypatch.setattr(rounds, "cluster_pictures", lambda *_: {})
    records = dirty_records(4)
    again = dirty_records(5, 200).with_columns(records["user", "taken", "lat", "lon"].head(200))
    first = write_csv(pl.concat([records, again.head(100)]), tmp_path / "a.csv")
    second = write_csv(again.tail(100), tmp_path / "b")
    second.write_bytes(gzip.compress(second.read_bytes()))
    files, settings, options = [first, second], RunSettings(**settings), ReadOptions(**options)

    alone = cluster_records(files, tmp_path / "alone", settings, options)
    assert alone.summary["dropped"]["repeated record id"] > 50
    assert files_in(shared(files, tmp_path, settings, options, workers)) == files_in(tmp_path / "alone")


def test_the_default_run_and_its_report(tmp_path):
    files, settings = [write_csv(town_records(0), tmp_path / "towns.csv")], RunSettings()
    write_report(cluster_records(files, tmp_path / "alone", settings), tmp_path / "alone")
    assert files_in(shared(files, tmp_path, settings, ReadOptions(), 2)) == files_in(tmp_path / "alone")


def test_the_tags_are_described_even_if_the_step_for_them_finds_no_cluster(tmp_path, monkeypatch):
    monkeypatch.setattr(rounds, "write_report", lambda *_: None)
    monkeypatch.setattr(rounds, "cluster_pictures", lambda *_: {})
    monkeypatch.setattr(analysis, "possible_methods", lambda *_: (["motion"], []))
    files, settings = [write_csv(town_records(0), tmp_path / "towns.csv")], RunSettings(clusters=2)
    cluster_records(files, tmp_path / "alone", settings)
    assert (tmp_path / "alone" / "tag_years.csv").exists()
    assert files_in(shared(files, tmp_path, settings, ReadOptions(), 2)) == files_in(tmp_path / "alone")
