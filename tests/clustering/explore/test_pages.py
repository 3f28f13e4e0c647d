import html
import re

import polars as pl
import pytest

from clustering.core.settings import RunSettings
from clustering.datasets import create_dataset
from clustering.explore.overlap import Agreement, adjusted_rand, overlaps
from clustering.runs import execute_run, start_run
from tests.support.figures import cluster_with, themed_records


@pytest.fixture
def new_run(researcher, tmp_path, monkeypatch):
    monkeypatch.setattr("clustering.work.write_report", lambda *_, **__: None)  # No page reads the report.

    def make(records=None, owner=researcher, generated=False, finish=True, **settings):
        (themed_records() if records is None else records).write_parquet(tmp_path / "records.parquet")
        dataset = create_dataset("Themes", [tmp_path / "records.parquet"], owner, generated)
        run = start_run(dataset, RunSettings(**{"clusters": 4} | settings), owner)
        if finish:
            execute_run(run.pk)
        run.refresh_from_db()
        return run

    return make


@pytest.fixture
def run(new_run):
    return new_run()


@pytest.fixture
def get(researcher_client):
    def fetch(run, path, status=200, **query):
        response = researcher_client.get(path if path.startswith("/") else f"/explore/{run.pk}/{path}", query or None)
        assert response.status_code == status, path
        return response

    return fetch


PAGES = [
    "clusters/",
    "clusters/cooccurrence/1/",
    "data/",
    "tags/",
    "tags/?tag=fog",
    "tags/?tag=fog&tag=palm",
    "suggest/",
]


@pytest.mark.parametrize("lacking", [[], ["time"], ["lat", "lon"]])
def test_pages_and_their_pictures_load_and_say_that_data_is_generated(new_run, get, lacking):
    run = new_run(themed_records().drop(lacking), generated=True, clusters=2)
    for path in PAGES:
        page = get(run, path).text
        assert "Generated data" in page and "<img src=x>" not in page
        for picture in re.findall('<img src="(/explore/[^"]+)"', page):
            assert get(run, html.unescape(picture)).content.startswith(b"\x89PNG")


def test_only_those_who_may_see_a_run_get_anything_of_it(new_run, run, get, django_user_model):
    foreign = new_run(owner=django_user_model.objects.create_user("other"))
    for path in [*PAGES, "pictures/cluster.png", "figures/cluster.csv", "tags/search/?q=f", "judged/", "compare/"]:
        assert not re.search(r"\bfog\b", get(foreign, path, 404).text)
    get(run, f"compare/?with={foreign.pk}", 404)
    assert not get(run, "compare/").context["others"]


def test_an_unfinished_run_leads_to_its_progress(new_run, get):
    run = new_run(finish=False)
    assert get(run, "clusters/", 302).url.endswith("/progress/")


def test_the_overview_filters_and_leads_to_a_study(run, get):
    def shown(**query):
        return [cluster["cluster"] for cluster in get(run, "clusters/", **query).context["page"]]

    assert f"?run={run.pk}" in get(run, "clusters/").text
    assert shown() == shown(least_tags="many") == [1, 2, 3, 4]
    assert shown(method="motion", holds="BIS") == [cluster_with(run.result(), "motion", "bison")]
    assert shown(least_tags=4) == shown(holds="(") == []


def test_a_cluster_page_ranks_members_and_finds_its_twins(run, get):
    number = cluster_with(run.result(), "geo", "palm")
    page = get(run, f"clusters/geo/{number}/").context
    assert [member["tag"] for member in page["page"]] == run.result().members("geo", number)
    twins = [(near["other"], near["overlap"]) for near in page["nearest"] if near["method"] == "temporal"]
    assert twins == [(cluster_with(run.result(), "temporal", "palm"), 1)]


def test_a_tag_page_lists_neighbours_by_each_method_with_links_that_work(run, get):
    page = get(run, "tags/", tag=" PALM ")
    nearest = {method["method"]: {tag for tag, _ in method["rows"][:2]} for method in page.context["neighbours"]}
    assert nearest == {method: {"東京", "a/b&c=d"} for method in run.result().methods}
    link = re.search('href="([^"]+)" title="a/b', page.text)[1]
    assert get(run, f"tags/{link}").context["tag"]["tag"] == "a/b&c=d"


def test_search_puts_beginnings_first_and_falls_back_on_spelling(run, get):
    def found(text):
        return [match["tag"] for match in get(run, "tags/search/", q=text).json()["matches"]]

    assert found("B")[0] == "bison" and set(found("B")) == {"bison", "liberty", "a/b&c=d"}
    assert found("prarie") == ["prairie"]
    assert found(" ") == found("zzzz") == []
    near = get(run, "tags/", 404, tag=["fog", "prarie"]).context["near"]
    assert near["prairie"].endswith("?tag=fog&tag=prairie")


def test_downloads_have_their_type_and_a_safe_name(run, get):
    for format, start in {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF", "csv": b"tag,weekday"}.items():
        file = get(run, f"figures/tag-weekday.{format}", tag="a/b&c=d")
        assert file.content.startswith(start) and format in file["Content-Type"]
        assert file["Content-Disposition"] == f'attachment; filename="tag-weekday-abcd.{format}"'


def test_a_map_moves_and_steps_without_scripts(run, get):
    def height(view):
        south, north = map(float, view.split(",")[:2])
        return north - south

    first = get(run, "tags/", tag="fog", move="in", period=2).context["map"]
    second = get(run, "tags/", tag="fog", move="in", view=first["view"]).context["map"]
    assert height(second["view"]) == pytest.approx(height(first["view"]) / 2, rel=0.01)
    assert first["date"] == "Jan 15 – Jan 28" and "period=2" in first["picture"]
    assert get(run, "tags/", tag="fog", move="reset", view=second["view"]).context["map"]["view"] == ""


def test_a_mistyped_address_gets_a_reason(run, get):
    for path, reason in {
        "clusters/geo/99/": "no geo cluster 99",
        "clusters/?method=nope": "Choose from geo",
        "figures/cluster.gif": "Choose from png",
        "pictures/cluster.png?cluster=x": "whole number",
        "tags/?tag=fog&period=99": "1 to 26",
        "data/?view=1,2": "not a map view",
        "data/?zoom=0": "a view that the map cannot show",
        "judged/?yes=1,x": "whole number",
        f"compare/?with={'9' * 30}": "",
    }.items():
        assert reason in get(run, path, 404).text


def test_two_runs_are_compared(new_run, run, get):
    page = get(run, f"compare/?with={new_run(seed=3).pk}").context
    assert [title for title, _ in page["differences"]] == ["Dataset", "Seed"]
    assert page["agreement"][0] == Agreement("geo", [4, 4], 12, 1)
    coarser = get(run, f"compare/?with={new_run(clusters=1).pk}").context
    assert [match["overlap"] for match in coarser["page"]] == [0.25] * 4


def test_overlap_by_hand():
    ours = pl.DataFrame({"method": "geo", "cluster": [1, 1, 1, 2], "tag": list("abcd")})
    theirs = pl.DataFrame({"method": "motion", "cluster": [1, 1, 2, 2, 2], "tag": list("abcde")})
    assert overlaps(ours, theirs).select("cluster", "other", "overlap").rows() == [
        (1, 1, 2 / 3),
        (2, 2, 1 / 3),
        (1, 2, 0.2),
    ]
    assert adjusted_rand(ours, theirs) == (4, 0)


def test_judged_clusters_show_their_labels(run, get):
    page = get(run, "judged/?method=geo&yes=1&no=2,3&simulated=1")
    assert "Simulated judges" in page.text and len(page.context["figures"]) == 2
    assert "Simulated judges" in get(run, page.context["figures"][0]["downloads"]["CSV"]).text
    assert len(get(run, "judged/?method=geo&yes=1").context["figures"]) == 1


def test_suggestions_follow_tags_and_places(run, get):
    assert {row["tag"] for row in get(run, "suggest/", tag="palm").context["rows"][:2]} == {"東京", "a/b&c=d"}
    assert get(run, "suggest/", lat=37.8, lon=-122.4).context["rows"][0]["tag"] == "fog"
    assert get(run, "suggest/", lat=37.8).context["form"].non_field_errors()
    assert "lat=37.8" in get(run, "suggest/", 404, tag="pallm", lat=37.8).context["near"]["palm"]
