import math
from datetime import datetime

import pytest

from clustering.core import pipeline
from clustering.core.counting import shard, tally
from clustering.core.pipeline import cluster_records
from clustering.core.settings import RunSettings
from tests.support.plain_method import PlainCounts, dirty_records, frame

JULY = datetime(2010, 7, 4, 12)


def by_place(counts, method, values):
    cells = [(math.floor(lat), math.floor(lon)) for lat, lon, _ in counts.cells.rows()]
    names = {"geo": cells, "motion": [(*cell, p) for cell in cells for p in range(26)]}.get(method, range(26))
    return {names[column]: n for column, n in enumerate(values) if n}


@pytest.mark.parametrize(
    ("seed", "paper", "size", "little_memory"), [(0, True, 20, False), (1, False, 2000, False), (2, True, 2000, True)]
)
def test_counts_and_moments_equal_the_plain_oracle(tmp_path, monkeypatch, seed, paper, size, little_memory):
    if little_memory:
        monkeypatch.setattr(pipeline, "HELD_BYTES", 0)
        monkeypatch.setattr(tally, "DENSE_CELLS", 0)
        monkeypatch.setattr(tally, "BUFFERED_KEYS", 500)
        monkeypatch.setattr(shard, "RECORDS_AT_ONCE", 1)
    records = dirty_records(seed)
    settings = RunSettings(paper=paper, tags=size, clusters=3, cell_size=1, weekday=True, hour=True)
    run, plain = cluster_records(records, tmp_path, settings), PlainCounts(records, paper=paper, size=size)
    counts = run.counts

    assert run.tags.select("tag", "users", "photos").rows() == [
        (t, plain.users[t], plain.photos[t]) for t in plain.tags
    ]
    assert run.summary["rows_used"] == plain.total == records.height - sum(run.summary["dropped"].values())
    for method in ("geo", "temporal", "motion", "weekday", "hour"):
        found = [by_place(counts, method, row) for row in counts.by_bin[method].toarray()]
        assert found == [plain.counts(method, tag) for tag in plain.tags]
        moments = [plain.moment(method, tag, replacement=paper) for tag in plain.tags]
        assert run.tags[f"{method}_second_moment"].to_list() == pytest.approx(moments, abs=1e-12)
        if method != "motion":
            assert by_place(counts, method, counts.photos_per[method]) == plain.photos_per[method]
            assert by_place(counts, method, counts.users_per[method]) == plain.counts(method, None)
    together = [[plain.score("cooccurrence", a, b) for b in plain.tags] for a in plain.tags]
    assert counts.together.toarray().tolist() == together


def test_a_bin_can_hold_more_users_of_one_bucket_than_a_byte_counts(tmp_path):
    records = frame([(f"u{n}", JULY, 40.5, -74.5, 16, ["a", "b"]) for n in range(20_000)])
    counts = cluster_records(records, tmp_path, RunSettings(clusters=1)).counts
    assert counts.by_bin["hour"][0, 12] == counts.by_bin["temporal"][1, 13] == counts.users[0] == 20_000


def test_rows_left_out_are_counted_by_reason_with_their_lines(tmp_path):
    path = tmp_path / "crawl.csv"
    path.write_text(
        "id,user,taken,lat,lon,tags\n"
        "501,ann,2010-07-04 12:00:00,40.5,-74.5,a b\n"
        "502,bob,2010-07-04 12:00:00,40.5,-74.5,a b\n"
        "501,ann,2010-07-04 12:00:00,40.5,-74.5,a c\n"
        "503,bob,2010-07-04 12:00:00,48.9,2.3,a\n"
        "504,bob,2010-07-04 12:00:00,,,a\n"
        ",cyd,2010-07-04 12:00:00,40.5,-74.5,a\n"
        ",cyd,2010-07-04 12:00:00,40.5,-74.5,a\n"
    )
    run = cluster_records([path], tmp_path / "out", RunSettings(paper=True, clusters=1))
    assert run.summary["dropped"] == {"no place": 1, "outside the region": 1, "repeated record id": 1}
    lines = {reason: examples[0][:2] for reason, examples in run.summary["examples"].items()}
    assert lines == {
        "no place": ["crawl.csv", 6],
        "outside the region": ["crawl.csv", 5],
        "repeated record id": ["crawl.csv", 4],
    }
    assert run.tags.select("tag", "photos").rows() == [("a", 4), ("b", 2), ("c", 1)]
