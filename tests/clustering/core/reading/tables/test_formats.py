import json
import struct
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from tests.support.reading import CSV, FIELDS, RECORDS, read, refusal, rows, write

FLAT = [
    {"owner": u, "datetaken": str(t), "latitude": y, "longitude": x, "tags": " ".join(g)} for u, t, y, x, g in RECORDS
]
TWEETS = [
    {
        "id": 10**18 + n,
        "created_at": f"{time:%a %b %d %H:%M:%S +0000 %Y}",
        "user": {"id": user, "created_at": "Mon Jan 01 00:00:00 +0000 2001", "location": "home"},
        "geo": {"type": "Point", "coordinates": [lat, lon]},
        "coordinates": {"type": "Point", "coordinates": [lon, lat]},
        "entities": {"hashtags": [{"text": tag, "indices": [0, 1]} for tag in tags]},
    }
    for n, (user, time, lat, lon, tags) in enumerate(RECORDS)
]
FEATURES = [
    {"geometry": {"type": "Point", "coordinates": [x, y]}, "properties": {"user": u, "time": t.isoformat(), "tags": g}}
    for u, t, y, x, g in RECORDS
]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def attributes(record):
    return " ".join(f'{name}="{value}"' for name, value in record.items())


TEXTS = {
    "JSON Lines": lines(FLAT),
    "JSON Lines with blank lines": lines(FLAT).replace("\n", "\r\n\r\n"),
    "JSON Lines of mixed types": lines([FLAT[0] | {"latitude": "48.5"}, *FLAT[1:]]),
    "JSON Lines with commas and old line ends": lines(FLAT).replace("\n", ",\r"),
    "array with a record on each line": "// photos\n[\n" + ",\n".join(map(json.dumps, FLAT)) + "\n]",
    "array": json.dumps(FLAT),
    "indented array with NaN": json.dumps(
        [record | {"views": float("nan"), "size": [float("nan"), float("inf")]} for record in FLAT], indent=1
    ),
    "Flickr response": json.dumps({"photos": {"page": 1, "photo": FLAT}, "stat": "ok"}),
    "Flickr pages": lines({"photos": {"photo": page}} for page in (FLAT[:2], [], FLAT[2:])),
    "array of Flickr pages": json.dumps([{"photos": {"photo": page}} for page in (FLAT[:2], FLAT[2:])]),
    "Flickr response in its callback": f"jsonFlickrApi({json.dumps({'photos': {'photo': FLAT}})})",
    "Flickr pages in their callbacks": "".join(
        f"jsonFlickrApi({json.dumps({'photos': {'photo': page}})})\n" for page in (FLAT[:2], FLAT[2:])
    ),
    "a script's variable": f"var photos = {json.dumps(FLAT, indent=1)};",
    "records in a row": "".join(map(json.dumps, FLAT)),
    "indented records in a row": "\n".join(json.dumps(record, indent=1) for record in FLAT),
    "arrays in a row": lines([FLAT[:2], [], FLAT[2:]]),
    "records by id": json.dumps(dict(enumerate(FLAT))),
    "pandas by column": pd.DataFrame(FLAT).to_json(),
    "pandas split": pd.DataFrame(FLAT).to_json(orient="split"),
    "GeoJSON": json.dumps({"type": "FeatureCollection", "features": FEATURES}),
    "tweets": lines(TWEETS),
    "tweets saved by pandas": pd.DataFrame(TWEETS)
    .assign(user=["ann", "bo", "ann"], entities=None)
    .assign(hashtags=[tweet["entities"]["hashtags"] for tweet in TWEETS])
    .to_csv(),
    "XML attributes": "<?xml version='1.0'?><rsp><photos>"
    + "".join(f"<photo {attributes(record)}/>" for record in FLAT)
    + "</photos></rsp>",
    "XML children": "<photos>"
    + "".join(
        f'<photo><owner nsid="{u}"/><dates posted="1" taken="{t}"/><location latitude="{y}" longitude="{x}"/>'
        f"<tags>{''.join(f'<tag>{tag}</tag>' for tag in g)}</tags></photo>"
        for u, t, y, x, g in RECORDS
    )
    + "</photos>",
}


@pytest.mark.parametrize("kind", TEXTS)
def test_formats_are_told_by_content(tmp_path, kind):
    assert rows(write(tmp_path, TEXTS[kind], "data.txt")) == RECORDS


@pytest.mark.parametrize(
    "answer",
    [
        {
            "node": {
                "owner": {"id": "bo"},
                "taken_at_timestamp": 1579125600,  # 22:00 UTC
                "location": {"lat": -33.75, "lng": 151.5},
                "edge_media_to_caption": {"edges": [{"node": {"text": "At the #beach"}}]},
            },
            "instaloader": {"version": "4"},
        },
        {
            "photo": {
                "owner": {"nsid": "bo"},
                "dates": {"posted": "1600000000", "taken": "2020-01-15 08:00:00"},
                "location": {"latitude": "-33.75", "longitude": "151.5"},
                "tags": {"tag": [{"id": "1-2", "author": "bo", "raw": "Beach", "_content": "beach"}]},
            },
            "stat": "ok",
        },
        FLAT[1],
    ],
    ids=["Instagram", "Flickr", "flat"],
)
def test_a_json_file_for_each_record(tmp_path, answer):
    assert rows(write(tmp_path, json.dumps(answer, indent=1))) == RECORDS[1:2]


def test_a_broken_json_line_is_counted(tmp_path):
    found, records = read(write(tmp_path, lines(FLAT) + '{"owner": "cut sh', "a.jsonl"))
    assert found[FIELDS].rows() == RECORDS
    assert records.ledger.examples == {"not a JSON object": [["a.jsonl", 4, '{"owner": "cut sh']]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[\n{"user": "a"},\n]', "line 3: this is not valid JSON"),
        ('[{"user": "a"}]\n[{"user": "b"}]\n[{user}]', "line 3: this is not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "no records"),
        (f"{FLAT[0]}\n{FLAT[1]}\n", "as Python prints them"),
        ("<photos>\n<photo></photos>", "line 2: this is not valid XML"),
        ('<!DOCTYPE a [<!ENTITY e "text">]><a><photo user="&e;" tags="x"/></a>', "entities"),
        ("<a>" * 100, "nested deeper"),
        ("<!DOCTYPE html><html>Not found</html>", "not a table"),
        ("PAR1 cut short", "cannot be read"),
        ("PK\x03\x04 cut short", "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, content, cause):
    assert cause in refusal(write(tmp_path, content))


def test_frames_and_parquet(tmp_path):
    frame = pl.DataFrame(RECORDS, schema=FIELDS, orient="row")
    zoned = frame.with_columns(pl.col("time").dt.replace_time_zone("Asia/Tokyo"), pl.col("user").cast(pl.Categorical))
    zoned.write_parquet(tmp_path / "a[1].parquet")
    geometry = [struct.pack("<BIdd", 1, 1, lon, lat) for _, _, lat, lon, _ in RECORDS]
    mixed = pd.DataFrame(FLAT).assign(latitude=[48.5, "-33.75", 45.75]).set_index("owner")
    for source in (frame, frame.lazy(), frame.to_pandas(), mixed, tmp_path / "a[1].parquet"):
        assert rows(source) == RECORDS
    assert rows(frame.drop("lat", "lon").with_columns(geometry=pl.Series(geometry))) == RECORDS


def workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name in sheets:
            sheet = book.add_worksheet(name)
            sheet.write(0, 0, "A search of photos")
            if name != "Notes":
                sheet.write_row(2, 1, ["Owner", "Date Taken", "Time Taken", "Lat", "Lon", "Tags"])
                for n, (user, time, lat, lon, tags) in enumerate(RECORDS[: 2 if name == "Old" else 3]):
                    sheet.write_row(3 + n, 1, [user, time.date(), time.time(), lat, lon, " ".join(tags)])
    return path


def test_a_workbooks_table_is_found_on_any_sheet(tmp_path):
    found, _ = read(workbook(tmp_path / "a.xlsx", ["Notes", "Data"]))
    assert (found[FIELDS].rows(), found["line"].to_list()) == (RECORDS, [4, 5, 6])


def test_two_sheets_of_records_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", ["Old", "New"])
    assert "--sheet" in refusal(path)
    assert rows(path, sheet="new") == RECORDS


def test_a_far_cell_cannot_take_all_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "user")
        sheet.write(150_000, 999, "x")
    assert "100,000,000 cells" in refusal(tmp_path / "a.xlsx")


@pytest.mark.parametrize("before", [["7"], ["0", "7", "9f3a"]])
def test_yfcc100m_needs_no_flag(tmp_path, before):
    fields = ["12@N00", "name", "2012-02-16 09:56:37.0", "1331840483", "", '"title', "", "key+west,caf%C3%A9,a%2Cb", ""]
    line = "\t".join([*before, *fields, "-81.5", "24.5", "12", *["x"] * 10]) + "\n"
    assert read(write(tmp_path, line * 2, "yfcc100m_dataset-0"))[0].drop("file", "line", "days_ahead").row(0) == (
        (7, "12@N00", datetime(2012, 2, 16, 9, 56, 37), 24.5, -81.5, 12, None, ["key west", "café", "a,b"])
    )


def test_inaturalist_tags_are_scientific_names(tmp_path):
    content = (
        "id,observed_on_string,observed_on,time_observed_at,time_zone,user_id,user_login,created_at,quality_grade,"
        "tag_list,latitude,longitude,positional_accuracy,private_latitude,private_longitude,scientific_name\n"
        "5,noon,2020-05-01,2020-05-01 19:00:00 UTC,Paris,7,ann,2021-01-01,research,a,1.5,2.5,4,,,Apis mellifera\n"
        "6,May 2,2020-05-02,,Paris,7,ann,2021-01-01,casual,b,1.5,2.5,9,,,Bombus\n"
    )
    found, _ = read(write(tmp_path, content))
    assert found["user", "time", "accuracy", "tags"].rows() == [
        ("7", datetime(2020, 5, 1, 19), None, ["Apis mellifera"]),
        ("7", datetime(2020, 5, 2), None, ["Bombus"]),
    ]


def test_gbif_downloads_have_no_quoting_and_vague_dates(tmp_path):
    header = (
        "gbifID|species|scientificName|locality|decimalLatitude|decimalLongitude|eventDate|day|month|year|recordedBy"
    )
    dates = ["2010-05-01T10:30", "2010-05-01/2010-05-03", "2010-01-01/2010-12-31", "2010", "2010-05"]
    body = [
        f'{n + 5}|Grus grus|Grus grus (L., 1758)|"Old mill|1.5|2.5|{date}|||2010|A. Lee' for n, date in enumerate(dates)
    ]
    found, records = read(write(tmp_path, "\n".join([header, *body]).replace("|", "\t")))
    assert found["time"].to_list() == [datetime(2010, 5, 1, 10, 30), datetime(2010, 5, 1), None, None, None]
    assert found["user", "tags"].row(0) == ("A. Lee", ["Grus grus (L., 1758)"])
    assert records.ledger.blanked == {"no exact date": 3}


def test_tagmaps_input(tmp_path):
    content = (
        "origin_id,post_guid,latitude,longitude,user_guid,post_create_date,post_publish_date,tags,post_geoaccuracy\n"
        "2,e0e,49.5,8.5,b9b,2016-07-09 08:57:03,2016-10-17 16:21:10,old town;river,latlng\n"
        "2,6d9,49.5,8.5,b9b,2016-07-10 08:57:03,2016-10-17 16:21:10,castle,country\n"
    )
    found, _ = read(write(tmp_path, content))
    assert found["accuracy", "tags"].rows() == [(16, ["old town", "river"]), (3, ["castle"])]
    assert (found["time"][0], found["id"].n_unique()) == (datetime(2016, 7, 9, 8, 57, 3), 2)


def test_a_file_without_tags_is_refused_with_its_columns(tmp_path):
    message = refusal(write(tmp_path, CSV.replace("tags", "camera")))
    assert "no column holds tags" in message
    assert "'camera'" in message
