"""Files that are read in parts give the records, the counts and the messages of files that are read whole."""

import gzip
import json
import random

import polars as pl
import pytest

from clustering.core.reading import ReadOptions, Records, records
from clustering.core.reading.parts import divide, join_findings, lines_in, with_lines
from clustering.core.reading.tables import text
from clustering.core.reading.tables.table import BadCut
from tagstudy.common.errors import InputError

HEADER = "id,user,taken,lat,lon,tags,title\n"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4000)
    monkeypatch.setattr(records, "SURVEYED_BYTES", 0)


def row(number, title="plain", taken="2020-07-04 12:00:00", user=None):
    return f"{number},{f'u{number % 7}' if user is None else user},{taken},40.5,-74.5,café t{number % 5},{title}\n"


def untidy(seed, size=400):
    rng = random.Random(seed)
    titles = ["plain", '"two\nlines"', '"a, ""b""\n\n1,u9,2020-01-01,1,1,no tag,\n"', "one,too many", '""', "日本語"]
    rows = [row(n, rng.choice(titles), rng.choice(["2020-07-04 12:00:00"] * 9 + ["soon"])) for n in range(size)]
    return "A note above the header\n" + HEADER + "".join(line + "\n" * (rng.random() < 0.05) for line in rows)


def whole(paths, options=None):
    opened = Records(paths, options or ReadOptions())
    return pl.concat(opened.batches()), opened.findings


def in_parts(paths, most, options=None):
    options = options or ReadOptions()
    parts = divide(paths, options, most)
    assert len(parts) == most
    lines = [lines_in(paths, part) for part in parts]
    opened = [Records(paths, options, with_lines(part, lines[:n])) for n, part in enumerate(parts)]
    batches = [batch for part in opened for batch in part.batches()]
    findings = join_findings(paths, options, [part.findings for part in opened])
    return pl.concat(batches), findings


def assert_same(paths, most, options=None):
    (rows, found), (their_rows, theirs) = whole(paths, options), in_parts(paths, most, options)
    assert their_rows.equals(rows)
    assert (repr(theirs.ledger), theirs.describe()) == (repr(found.ledger), found.describe())
    return rows, found


@pytest.mark.parametrize(("seed", "most", "line_end"), [(0, 2, "\n"), (1, 3, "\r\n"), (2, 2, "\r\n"), (3, 3, "\n")])
def test_quoted_newlines_and_broken_rows_are_read_alike_with_their_lines(tmp_path, monkeypatch, seed, most, line_end):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1500)  # half of these lines end in quotes, where no cut can be
    content = untidy(seed, 800)
    (tmp_path / "a.csv").write_text(content.rstrip(), newline=line_end)
    rows, found = assert_same([tmp_path / "a.csv"], most)
    lines = content.splitlines()
    assert all(lines[line - 1].startswith(f"{id},") for id, line in rows.select("id", "line").rows())
    assert found.ledger.rows_read == 800
    assert found.ledger.dropped and found.ledger.blanked


def test_files_of_several_kinds_and_notes_among_them(tmp_path):
    lines = (json.dumps({"user": f"u{n}", "tags": ["a", f"t{n}"]}) + "\n" for n in range(800))
    files = {
        "a.csv.gz": gzip.compress(untidy(0, 100).encode()),
        "empty.csv": b"",
        "README.md": b"About",
        "b.jsonl": "".join(lines).encode(),
        "c.csv": (HEADER + "".join(map(row, range(500)))).encode("cp1252"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    options = ReadOptions(encoding="c.csv=cp1252", user_column="none")
    _, found = assert_same([tmp_path / name for name in files], 4, options)
    assert found.files == ["a.csv.gz", "b.jsonl", "c.csv"]


@pytest.mark.parametrize("saved", [gzip.compress, lambda data: data.replace(b"\n", b"\r")])
def test_a_file_that_cannot_be_entered_midway_stays_whole(tmp_path, saved):
    (tmp_path / "a").write_bytes(saved((HEADER + "".join(map(row, range(5000)))).encode()))
    assert len(divide([tmp_path / "a"], ReadOptions(), 4)) == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*map(row, range(390)), row(1).replace("café", "x " * 1001)], "line 392: this record has more than"),
        ([row(n, user="" if n > 150 else None) for n in range(400)], "line 153: 249 of 400 rows cannot be read"),
        ([row(n, taken="25/06/2020" if n < 250 else "06/25/2020") for n in range(400)], "another way later"),
    ],
)
def test_a_refusal_is_that_of_the_whole_file(tmp_path, monkeypatch, rows, message):
    monkeypatch.setattr("clustering.core.reading.tables.delimited.SAMPLE_BYTES", 8000)
    (tmp_path / "a.csv").write_text(HEADER + "".join(rows))
    with pytest.raises(InputError, match=message) as alone:
        whole([tmp_path / "a.csv"])
    with pytest.raises(InputError) as shared:
        in_parts([tmp_path / "a.csv"], 2)
    assert str(shared.value) == str(alone.value)


def test_a_bad_stretch_does_not_condemn_a_file(tmp_path):
    (tmp_path / "a.csv").write_text(HEADER + "".join(row(n, user="" if n > 450 else None) for n in range(600)))
    assert assert_same([tmp_path / "a.csv"], 4)[1].ledger.dropped == {"no user": 149}


def test_a_cut_inside_a_cell_that_holds_a_whole_table_is_noticed(tmp_path):
    inner = '"' + "".join(map(row, range(300))) + '"'
    (tmp_path / "a.csv").write_text(HEADER + "".join([*map(row, range(150)), row(0, inner), *map(row, range(150))]))
    with pytest.raises(BadCut):
        in_parts([tmp_path / "a.csv"], 2)
