import io
import json

import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from clustering.core.figures.labels import fitted_apart
from clustering.core.settings import RunSettings
from clustering.datasets import create_dataset
from clustering.models import Run
from clustering.runs import delete_run, execute_run, start_run
from tagstudy.accounts.models import User
from tagstudy.accounts.sharing import share
from tests.support.api import Api
from tests.support.figures import cluster_with, themed_records
from tests.support.runs import skip_the_report

ISLAND = {
    "type": "Feature",
    "properties": {"name": "<b>Isle"},
    "geometry": {"type": "Point", "coordinates": [-74, 40.7]},
}


@pytest.fixture
def dataset(researcher, tmp_path, monkeypatch):
    skip_the_report(monkeypatch)
    themed_records().write_parquet(tmp_path / "records.parquet")
    return create_dataset("Themes", [tmp_path / "records.parquet"], researcher)


def finished(run):
    execute_run(run.pk)
    return Run.objects.get(pk=run.pk)


@pytest.fixture
def run(dataset, researcher):
    return finished(start_run(dataset, RunSettings(clusters=4), researcher))


def test_a_layer_is_uploaded_shown_as_text_and_carried_over_in_plain_sight(dataset, researcher_client):
    def post(content, query="", **fields):
        layer = {"layer": SimpleUploadedFile("isles.json", content)} if content else {}
        return researcher_client.post(
            f"{dataset.get_absolute_url()}new-run/{query}", {"grid": "degrees"} | layer | fields
        )

    assert "isles.json: this is not GeoJSON" in post(b"a,b").text and not Run.objects.exists()
    post(json.dumps(ISLAND).encode(), clusters=4, cell_size=0.5)
    first = finished(Run.objects.get())
    assert "Near &lt;b&gt;Isle, within 30 km" in researcher_client.get(first.get_absolute_url()).text
    assert "/figures/places.pdf?method=geo" in researcher_client.get(first.get_absolute_url(), follow=True).text
    assert b"<b>Isle" in researcher_client.get(f"/explore/{first.pk}/places.geojson").content

    form = researcher_client.get(f"{dataset.get_absolute_url()}new-run/?like={first.pk}").text
    assert " open><summary>Places and times" in form and " open><summary>Methods" not in form
    assert "Keep the layer isles.json" in form
    post(None, f"?like={first.pk}", keep_layer="on")
    assert Run.objects.first().layer().names == ["<b>Isle"]
    post(None, f"?like={first.pk}")
    assert Run.objects.first().layer() is None


def test_the_api_takes_a_layer_and_gives_places(dataset, researcher):
    api, at = Api(researcher), f"/datasets/{dataset.pk}/runs"
    assert "no list of features" in api.send("POST", at, {"layer": {"a": 1}}).json()["detail"]
    run = finished(Run.objects.get(pk=api("POST", at, {"settings": {"clusters": 4}, "layer": ISLAND})["id"]))
    clusters = api("GET", f"/runs/{run.pk}/clusters?method=geo")["items"]
    assert clusters[cluster_with(run.result(), "geo", "liberty") - 1]["place"] == "<b>Isle"
    assert api.send("GET", f"/runs/{run.pk}/places").content == (run.path() / "places.geojson").read_bytes()
    assert (
        len(json.loads(api.send("GET", f"/runs/{run.pk}/figures/tag-map?tag=fog&format=geojson").content)["features"])
        == 1
    )
    assert "Only a map" in api.send("GET", f"/runs/{run.pk}/figures/tag-hour?tag=fog&format=geojson").json()["detail"]


def test_a_maps_csv_follows_the_view_and_names_its_period(run, researcher_client):
    def table(name, **query):
        return pl.read_csv(io.BytesIO(researcher_client.get(f"/explore/{run.pk}/figures/{name}.csv", query).content))

    assert (table("coverage").height, table("coverage", view="35,40,-125,-120").height) == (4, 1)
    assert set(table("tag-map", tag="fog", period=2).select("period", "when").rows()) == {(2, "Jan 15 – Jan 28")}
    assert table("tag-series", tag="fog")["users_per_1000_records"].max() == 500  # 30 users among 60 records


def test_a_far_place_gets_a_caution(run, researcher_client):
    near, far = (researcher_client.get(f"/explore/{run.pk}/suggest/", {"lat": lat, "lon": -74}) for lat in (40.7, 43))
    assert "nearest records are about 250 km" in far.text and "nearest records" not in near.text


def test_compare_tells_how_each_run_read_its_files(run, dataset, researcher, researcher_client):
    dataset.stored_options = {"user_column": "user"}
    dataset.save()
    other = finished(start_run(dataset, RunSettings(clusters=4), researcher))
    page = researcher_client.get(f"/explore/{run.pk}/compare/", {"with": other.pk}).text
    assert "same settings" not in page and "<td>user" in page


def test_a_run_shared_alone_has_no_link_to_its_dataset(run, researcher, client):
    share(run, guest := User.objects.create_user("guest", role="researcher"), "viewer", researcher)
    client.force_login(guest)
    for page in ("clusters", "compare"):
        assert f'"{run.dataset.get_absolute_url()}' not in client.get(f"/explore/{run.pk}/{page}/").text


def test_no_run_takes_the_number_of_a_deleted_one(dataset, researcher):
    for run in [start_run(dataset, RunSettings(), researcher) for _ in range(2)]:
        delete_run(run, researcher)
    assert start_run(dataset, RunSettings(), researcher).name == "Themes, run 3"


def test_long_tags_that_begin_alike_get_different_labels():
    tags = [f"greatsanddunesnationalpark{end}" for end in ("", "andpreserve", "andreserve", "s")] + [
        "a",
        "x" * 90,
        "x" * 91,
    ]
    labels = fitted_apart(tags, 13)
    assert len(set(labels)) == len(tags) and labels[4] == "a"
