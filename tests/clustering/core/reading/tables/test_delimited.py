import csv
import gzip
import io
import itertools

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from clustering.core.reading import limits
from clustering.core.reading.options import TableOptions
from clustering.core.reading.sources import find_sources
from clustering.core.reading.tables import LINE, Asked, Wanted, open_table, text
from tests.support.reading import CSV, HEADER, LINES, RECORDS, read, refusal, rows, write


def each_line(change):
    return "".join(change(number, line) + "\n" for number, line in enumerate([HEADER, *LINES]))


def in_quotes(line, between=","):
    return between.join(f'"{cell}"' for cell in line.split(","))


SAVES = {
    "clean": CSV,
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", "|"),
    "semicolons and decimal commas": CSV.replace(",", ";").replace(".", ","),
    "byte-order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "old Mac line ends and breaks in cells": "title," + CSV.strip().replace("\n", '\r"a\nb\nc",'),
    "no last line end": CSV.rstrip(),
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "title": 'Photos, by "user"\n\nExported,2024-01-01\n' + CSV,
    "blank rows": CSV.replace("\n", "\n\n   \n,,,,,\n"),
    "header in capitals with spaces": CSV.replace(HEADER, "Photo ID, User Name ,DATE_TAKEN,Latitude (deg),LNG,Tags"),
    "spaces after separators": CSV.replace(",", ", "),
    "totals": CSV + "Total,,,60.5,35.125,\n",
    "all in quotes": each_line(lambda _, line: in_quotes(line)),
    "quotes after spaces": each_line(lambda _, line: in_quotes(line, ", ")),
    "trailing separators": each_line(lambda _, line: line + ","),
    "trailing separators below the header": each_line(lambda n, line: line + "," * bool(n)),
    "pandas index": each_line(lambda n, line: f"{n - 1 if n else ''},{line}"),
    "R write.table": each_line(lambda n, line: f'"{n}" ' * bool(n) + in_quotes(line, " ")),
    "columns reversed": each_line(lambda _, line: ",".join(reversed(line.split(",")))),
    "two files joined": "\n".join([HEADER, LINES[0], "\ufeff" + HEADER, *LINES[1:]]),
    "stray quotes": each_line(lambda n, line: ["title", '5" nail', '"unclosed', 'a "b" c'][n] + "," + line),
    "backslashed quotes": each_line(lambda n, line: ("title" if not n else r'"say \"hi\", twice"') + "," + line),
    "quotes that only seem to pair": each_line(lambda n, line: ["title", '"a', "b", 'c"'][n] + "," + line),
}


@pytest.mark.parametrize("save", SAVES)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, save):
    found, records = read(write(tmp_path, SAVES[save]))
    assert found["user", "time", "lat", "lon", "tags"].rows() == RECORDS
    assert (found["id"].to_list(), records.ledger.rows_read, records.ledger.dropped) == ([11, 12, 13], 3, {})


def test_ragged_rows_are_counted_with_their_lines(tmp_path):
    lines = [
        "title",
        HEADER,
        '9,cy,,,,"two\nlines"',
        "14,di,2020",
        *LINES,
        "15,ed,a,b,1,2,x",
        "16,fay,,1,2",
        "17,,,,,x",
    ]
    found, records = read(write(tmp_path, "\n".join(lines)))
    assert found["id", "line"].rows() == [(9, 3), (11, 6), (12, 7), (13, 8), (16, 10)]
    assert records.ledger.rows_read == 8
    assert records.ledger.examples == {
        "fewer fields than the header": [["photos.csv", 5, "14,di,2020"]],
        "more fields than the header": [["photos.csv", 9, "15,ed,a,b,1,2,x"]],
        "no user": [["photos.csv", 11, "17, , , , , x"]],
    }


def test_a_short_row_whose_values_slid_left_is_left_out(tmp_path):
    _, records = read(write(tmp_path, CSV + "14,cy,48.5,-121.25,lake\n"))
    assert records.ledger.dropped == {"fewer fields than the header": 1}


def test_a_mostly_ragged_file_is_refused(tmp_path):
    message = refusal(write(tmp_path, CSV + "".join(f"1,ann,,,,a{',b' * n}\n" for n in range(1, 6))))
    assert "photos.csv, line 5: 5 of 8 rows cannot be read" in message


def test_a_file_with_no_header_needs_names(tmp_path):
    path = write(tmp_path, "\n".join(LINES))
    assert "--columns" in refusal(path)
    assert rows(path, columns=",user,time,lat,lon,tags") == RECORDS
    assert rows(path, user_column="2", time_column="3", lat_column="4", lon_column="5", tags_column="6") == RECORDS


def test_rows_shifted_into_the_padding_are_left_out(tmp_path):
    lines = [f"u{n},{n}.5,title,http://x/{n},a b,," for n in range(9)]
    lines += ["u,1.5,one, two,http://x,a b,", "u,1.5,one, two,http://x,,"]
    found, records = read(write(tmp_path, "\n".join(lines)), columns="user,,,,tags")
    assert (found.height, records.ledger.dropped) == (9, {"shifted fields": 2})


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_other_encodings_are_named_and_never_guessed(tmp_path, encoding):
    path = write(tmp_path, CSV.encode(encoding))
    assert "--encoding" in refusal(path)
    assert rows(path, encoding=encoding) == RECORDS


@pytest.mark.parametrize(("content", "cause"), [("", "empty"), ("\n \n", "empty"), (HEADER, "at most a header")])
def test_a_file_without_rows_is_refused(tmp_path, content, cause):
    assert cause in refusal(write(tmp_path, content))


def test_a_line_past_the_limit_is_refused(tmp_path):
    assert "limit of 4 MB" in refusal(write(tmp_path, CSV + "1,a,,,," + "x" * limits.LINE_BYTES + "\n"))


cells = st.text('ab,"\n é', max_size=5)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(table=st.lists(st.tuples(cells, cells), min_size=1, max_size=8), block=st.integers(5, 60), packed=st.booleans())
def test_cells_and_lines_equal_the_csv_modules_wherever_blocks_are_cut(tmp_path_factory, table, block, packed):
    # A row whose lines look like full rows is read as those, for the sake of GBIF's unquoted files.
    broken = [",".join(("0", *row)).split("\n") for row in table if "\n" in "".join(row)]
    assume(not any(lines[0].count(",") == lines[1].count(",") == 2 for lines in broken))
    content = io.StringIO()
    csv.writer(content).writerows([("a", "b", "c"), *((str(n), *row) for n, row in enumerate(table))])
    saved = content.getvalue().encode()  # only a packed file is cut inside its lines
    (source,) = find_sources([write(tmp_path_factory.mktemp("csv"), gzip.compress(saved) if packed else saved)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block)
        opened = open_table(source, TableOptions(), Wanted(lambda names: len({"a", "b", "c"} & set(names))))
        found = [
            row for chunk in opened.chunks(Asked(["b", "c"])) for row in chunk.rows[LINE, "b", "c"].fill_null("").rows()
        ]
    lines = [2 + n + sum("".join(row).count("\n") for row in table[:n]) for n in range(len(table))]
    assert found == [(line, *row) for line, row in zip(lines, table, strict=True)]


@pytest.mark.parametrize("between", [",", "\t"])
@pytest.mark.parametrize("ends", list(itertools.product(["\n", "\r\n"], repeat=2)))
@pytest.mark.parametrize("control", ["\x01", "\x1f", "\x7f"])
def test_a_control_character_leaves_a_tag_even_if_the_rest_of_the_file_is_ascii(tmp_path, between, ends, control):
    content = f"user,tags\nann,fog sea{ends[0]}bob,f{control}og sea{ends[1]}".replace(",", between)
    assert [row["tags"] for row in read(write(tmp_path, content))[0].to_dicts()] == [["fog", "sea"]] * 2
