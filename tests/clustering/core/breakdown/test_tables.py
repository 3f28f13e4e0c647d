import random

import polars as pl
import pytest
from scipy.stats import binomtest

import tagstudy
from clustering.core.geography.layer import Layer
from clustering.core.pipeline import cluster_records
from clustering.core.settings import RunSettings
from tagstudy.common.errors import InputError
from tests.support.visitors import plain_users, visitors

SETTINGS = {"clusters": 3, "starts": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    cluster_records(visitors(), out, RunSettings(by="park", **SETTINGS))
    return out


def numbers(table, by, column="users"):
    return {tuple(row[part] for part in by): row[column] for row in table.filter(pl.col(column) > 0).to_dicts()}


def test_the_folders_tables_have_the_plain_oracles_users(folder):
    run, records = tagstudy.load(folder), visitors()
    years, groups = pl.read_csv(folder / "years.csv"), pl.read_csv(folder / "groups.csv")
    for cluster in (1, 2, 3):
        tags, chosen = run.members("geo", cluster), {"method": "geo", "cluster": cluster}
        assert numbers(years.filter(**chosen), ["year"]) == plain_users(records, tags, ["year"])
        assert numbers(years.filter(**chosen), ["year"], "all_users") == plain_users(records, None, ["year"])
        whole = {(*key, "all"): users for key, users in plain_users(records, tags, ["group"]).items()}
        by = ["group", "season"]
        assert numbers(groups.filter(**chosen), by) == plain_users(records, tags, by) | whole
    of_elk = pl.read_csv(folder / "tag_years.csv").filter(tag="elk")
    assert numbers(of_elk, ["year"]) == plain_users(records, ["elk"], ["year"])


def test_a_split_counts_a_user_once_on_each_side(folder):
    table, records = tagstudy.load(folder).breakdown([], tags="ELK", split=2011), visitors()
    sides = pl.col("taken").dt.year() < 2011, pl.col("taken").dt.year() >= 2011
    assert table["years"].to_list() == ["before 2011", "since 2011"]
    assert table["users"].to_list() == [plain_users(records.filter(side), ["elk"])[()] for side in sides]
    for row in table.to_dicts():
        interval = binomtest(row["users"], row["all_users"]).proportion_ci(method="wilson")
        assert (row["low"], row["high"]) == pytest.approx(interval, abs=1e-6)


def test_only_what_stands_out_leads(folder):
    run = tagstudy.load(folder)
    found = run.breakdown("group", tags=run.counts.tags, top=3)
    assert found["group", "tag"].rows() == [("Acadia", "acadia"), ("Denali", "denali"), ("Zion", "zion")]
    assert run.breakdown("season,year", tags=run.counts.tags, top=3).is_empty()


def test_nothing_leads_merely_because_people_there_add_more_tags(tmp_path):
    rng, words = random.Random(0), [f"tag{number}" for number in range(20)]
    parks = [("Terse", 2)] * 300 + [("Wordy", 10)] * 300 + [("Arches", 2)] * 300
    lists = [["arch", rng.choice(words)] if park == "Arches" else rng.sample(words, n) for park, n in parks]
    records = pl.DataFrame({"user": range(900), "park": [park for park, _ in parks], "tags": lists})
    run = cluster_records(records, tmp_path, RunSettings(by="park", **SETTINGS))
    found = run.breakdown("group", tags=run.counts.tags, top=3)
    # Of the 600 people with two tags, half used arch.
    assert found.filter(tag="arch")["group", "users", "expected"].rows() == [("Arches", 300, 150)]
    assert "Wordy" not in found["group"]


def areas(**boxes):
    def feature(name, south, north, west, east):
        ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
        return {"properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}}

    return Layer.read({"type": "FeatureCollection", "features": [feature(name, *box) for name, box in boxes.items()]})


def test_a_precise_record_counts_in_every_area_that_holds_it(tmp_path):
    records = visitors().with_columns(accuracy=pl.when(pl.col("id") % 3 == 0).then(500_000).otherwise(10))
    precise, settings = records.filter(accuracy=10), RunSettings(by="layer", **SETTINGS)
    for boxes in ({"South": (30, 50, -120, -60), "Canyon": (37.3, 38, -114, -112)}, {"South": (30, 40, -120, -60)}):
        run = cluster_records(records, tmp_path, settings, layer=areas(**boxes))
        assert dict(run.breakdown("group", tags="elk")["group", "users"].rows()) == {
            name: plain_users(
                precise.filter(pl.col("lat").is_between(*box[:2]), pl.col("lon").is_between(*box[2:])), ["elk"]
            )[()]
            for name, box in boxes.items()
        }
    with pytest.raises(InputError, match="no record lies in any of its areas"):
        cluster_records(records, tmp_path, settings, layer=areas(Sea=(0, 1, 0, 1)))


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"by": "park"}, "cannot be counted by 'park'. Choose from group"),
        ({"split": 2009}, "run from 2009 to 2012"),
        ({"cluster": 1}, "Name the method"),
        ({"method": "geo", "cluster": 9}, "There is no geo cluster 9"),
        ({"by": [], "top": 1}, "Name at least one"),
    ],
)
def test_a_table_that_cannot_be_made_says_why(folder, asked, message):
    with pytest.raises(InputError, match=message):
        tagstudy.load(folder).breakdown(**asked)


def test_a_run_without_times_or_groups_has_no_such_tables(tmp_path):
    run = cluster_records(visitors(rows=100).drop("taken"), tmp_path, RunSettings(**SETTINGS))
    assert not {"years.csv", "groups.csv"} & {path.name for path in tmp_path.iterdir()}
    for by, message in (("year", "have no times"), ("group", "has no groups")):
        with pytest.raises(InputError, match=message):
            run.breakdown(by)
