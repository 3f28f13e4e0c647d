import errno
import gc
import json
import shutil
import weakref

import polars as pl
import pytest

from clustering.core import pipeline
from clustering.core.counting.counts import Counts
from clustering.core.folder.writing import add_report
from clustering.core.pipeline import cluster_records
from clustering.core.reading import Records
from clustering.core.report import write_report
from clustering.core.result import Clustering
from clustering.core.settings import RunSettings
from tagstudy.common.errors import InputError
from tests.support.plain_method import dirty_records, town_records, write_csv

FOUR = RunSettings(clusters=4)


@pytest.fixture(scope="module")
def towns(tmp_path_factory):
    return write_csv(town_records(0), tmp_path_factory.mktemp("input") / "towns.csv")


@pytest.fixture(scope="module")
def first_run(towns, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    cluster_records([towns], out, FOUR)
    return out


@pytest.fixture
def out(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "out")


def files(folder, *names):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name in names or not names}


def summary(folder):
    return json.loads((folder / "summary.json").read_text()) | {"seconds": None}


def test_row_order_changes_nothing_even_where_repeats_disagree(tmp_path):
    records = dirty_records(4)
    records = pl.concat([records, dirty_records(5, 200).with_columns(records["user", "taken", "lat", "lon"].head(200))])
    for name, rows in (("a", records), ("b", records.sample(fraction=1, shuffle=True, seed=1))):
        run = cluster_records(rows, tmp_path / name, FOUR)
        assert run.summary["dropped"] == {"repeated record id": 200}
    names = "tags.csv", "clusters.csv", "counts.npz"
    assert files(tmp_path / "a", *names) == files(tmp_path / "b", *names)


def test_another_k_seed_or_norm_reads_nothing(towns, out, tmp_path, monkeypatch):
    other = RunSettings(clusters=3, seed=9, norm="l1", hour=True)
    cluster_records([towns], tmp_path / "fresh", other)
    monkeypatch.delattr(Records, "batches")
    assert list(cluster_records([towns], out, other).summary["seconds"]) == ["cluster", "write"]
    assert summary(out) == summary(tmp_path / "fresh")
    assert files(out, "clusters.csv") == files(tmp_path / "fresh", "clusters.csv")


def test_other_records_other_bins_or_damaged_counts_are_counted_again(towns, out, tmp_path):
    finer = RunSettings(clusters=4, cell_size=0.1)
    with pytest.raises(InputError, match="other settings"):
        pipeline.cluster_counts(out, finer)
    assert cluster_records([towns], out, finer).counts.cells["size"][0] == 0.1
    fewer = write_csv(town_records(0, size=500), tmp_path / "towns.csv")
    assert cluster_records([fewer], out, finer).summary["rows_used"] == 500
    (out / "counts.npz").write_bytes((out / "counts.npz").read_bytes()[:999])
    assert "read" in cluster_records([fewer], out, finer).summary["seconds"]


@pytest.mark.parametrize("stage", pipeline.STAGES)
def test_a_cancelled_run_leaves_the_earlier_one_as_it_was(towns, out, stage):
    def cancel(current, fraction):
        if current == stage and fraction > 0:
            raise KeyboardInterrupt

    before = files(out)
    with pytest.raises(KeyboardInterrupt):
        cluster_records([towns], out, RunSettings(tags=9, clusters=2), progress=cancel)
    assert files(out) == before


def test_a_full_disk_leaves_no_folder(towns, tmp_path, monkeypatch):
    def full(self, folder):
        (folder / "counts.npz").write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Counts, "save", full)
    with pytest.raises(OSError, match="No space"):
        cluster_records([towns], tmp_path / "out", FOUR)
    assert not (tmp_path / "out").exists()


def test_a_new_run_removes_the_old_report_and_nothing_of_the_users(towns, out):
    add_report("the old clusters", out)
    (out / "notes.txt").write_text("mine")
    cluster_records([towns], out, RunSettings(clusters=2))
    run = {"tags.csv", "clusters.csv", "summary.json", "counts.npz", "counts.json", ".tagstudy-files.json"}
    assert set(files(out)) == {
        "notes.txt",
        "patterns.csv",
        "places.geojson",
        "years.csv",
        "tag_years.csv",
        "proposed_aliases.csv",
        *run,
    }


def test_a_users_own_tags_csv_is_not_replaced(towns, tmp_path):
    (tmp_path / "tags.csv").write_text("mine")
    with pytest.raises(InputError, match="would be replaced"):
        cluster_records([towns], tmp_path, FOUR)
    assert files(tmp_path) == {"tags.csv": b"mine"}


def test_two_runs_cannot_share_a_folder(towns, out):
    with pytest.raises(InputError, match="another run is writing"):
        cluster_records([towns], out, FOUR, progress=lambda *_: cluster_records([towns], out, FOUR))


def test_an_unfinished_folder_or_a_later_format_is_refused(out):
    (out / "summary.json").write_text(json.dumps(summary(out) | {"format": 99}))
    with pytest.raises(InputError, match="later release"):
        Clustering.load(out)
    (out / "summary.json").unlink()
    with pytest.raises(InputError, match="no finished run"):
        Clustering.load(out)


def test_counts_leave_memory_with_their_run_and_need_no_garbage_collection(towns, tmp_path):
    gc.disable()
    try:
        write_report(run := cluster_records([towns], tmp_path, RunSettings(clusters=2)), tmp_path)
        counts = weakref.ref(run.counts)
        del run
        assert counts() is None
    finally:
        gc.enable()
