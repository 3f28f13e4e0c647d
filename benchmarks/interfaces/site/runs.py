"""Datasets and runs, and exploring them. No worker runs, so a new run only joins the queue."""

import json
from pathlib import Path

from django.test.client import BOUNDARY, encode_multipart

from benchmarks.interfaces.inputs import BY_AREA, Inputs
from benchmarks.interfaces.measures import PAGE_SECONDS, PATIENCE_SECONDS, Sheet
from benchmarks.interfaces.site.visitor import Researcher, under
from clustering.datasets import create_dataset

CLUSTER = "method=geo&cluster=1"


def time_all(inputs: Inputs, scratch: Path, sheet: Sheet) -> None:
    site = Researcher(inputs, sheet)
    # The server's own rows show what a process's first picture costs.
    site.send("GET /explore/{run}/pictures/tag-map.png?tag={other_tag}")
    _explore(site)
    _change(site, inputs, scratch)


def _explore(site: Researcher) -> None:
    site.read(["/datasets/upload/", *under("/datasets/{dataset}", "/ /reading/ /new-run/ /new-run/?like={area_run}")])
    site.read(under("/api/datasets/{dataset}", "/preview") + under("/api/", "datasets/{dataset} runs/{run}"))
    for run in ("{run}", "{area_run}"):
        explore = f"/explore/{run}"
        site.read(under(explore, "/clusters/ /clusters/geo/1/ /clusters/temporal/1/ /clusters/cooccurrence/1/ /data/"))
        site.read(under(explore, "/tags/ /tags/?tag={tag} /tags/?tag={tag}&tag={other_tag} /breakdown/"))
        site.read(under(f"/api/runs/{run}", "/summary /tags /clusters /similar?tag={tag}"))
    site.read(under("/explore/{run}", "/compare/?with={area_run} /suggest/?tag={tag} /tags/search/?q=com"))
    site.read(under("/explore/{run}", "/tags/search/?q=comnon12 /judged/?method=geo&yes=1,2&no=3"))
    site.read(under("/explore/{area_run}", "/breakdown/?of=geo:1&rows=group,year /breakdown/?tag={tag}&split=2008"))
    site.read(under("/explore/{area_run}", "/vocabulary/ /map-view/?home=30,50,-120,-70&zoom=2"))
    site.read(under("/api/runs/{run}", "/compare/{area_run} /compare/{area_run}/geo"))
    site.read(under("/api/runs/{area_run}", "/breakdown?by=group&by=season&method=temporal /proposed-aliases"))
    site.do("POST /api/runs/{run}/suggest", {"tags": [site.names["tag"]]}, target=PAGE_SECONDS)

    drawn = [
        *under("/explore/{run}/pictures", "/tag-map.png?tag={tag} /tag-series.png?tag={tag} /coverage.png"),
        *under("/explore/{run}/pictures", "/cluster.png?method=motion&cluster=1 /top-clusters.png?method=geo"),
        *under("/explore/{area_run}/pictures", f"/cluster.png?{CLUSTER} /cluster-trend.png?{CLUSTER}"),
        *under("/explore/{area_run}", f"/figures/cluster.pdf?{CLUSTER} /patterns.csv /places.geojson"),
        *under("/api/runs/{run}", "/clusters/geo/2/picture /figures/users-per-period?format=csv"),
        *under("/api/runs/{area_run}", "/places /figures/cluster?method=motion&cluster=2"),
        *under("/api/runs/{area_run}/figures", f"/cluster-map?{CLUSTER}&format=svg /tag-trend?tag={{tag}}&format=pdf"),
        "/api/runs/{area_run}/figures/tag-map?tag={tag}&format=geojson",
    ]
    site.read(drawn, PATIENCE_SECONDS)
    site.read(["/runs/{run}/download/", "/api/runs/{area_run}/download"], None)


def _change(site: Researcher, inputs: Inputs, scratch: Path) -> None:
    names, layer = site.names, inputs.folder / "layer.geojson"
    names["queued"] = site.submit("/datasets/{dataset}/new-run/", {"by": "layer", "layer": layer}, "with a layer")
    site.read(["/runs/{queued}/progress/"])
    for action in ("cancel", "again", "rename", "delete"):
        site.do(f"POST /runs/{{queued}}/{action}/", {"name": "Renamed"})
    run = {"settings": BY_AREA, "layer": json.loads(layer.read_text())}
    names["queued"] = site.do("POST /api/datasets/{dataset}/runs", run, "with a layer")["id"]
    for action in ("cancel", "again"):
        site.do(f"POST /api/runs/{{queued}}/{action}")
    site.do("PATCH /api/runs/{queued}", {"name": "Renamed"})
    site.do("DELETE /api/runs/{queued}")

    with inputs.records.open("rb") as records:
        (form := scratch / "form").write_bytes(encode_multipart(BOUNDARY, {"files": records}))
    names["uploaded"] = site.do("POST /datasets/upload/", form, target=None)
    site.do("POST /datasets/{uploaded}/rename/", {"name": "Renamed"})
    site.do("POST /datasets/{uploaded}/delete/")
    names["uploaded"] = site.do("POST /api/datasets", form, target=None)["id"]
    site.do("PUT /api/datasets/{uploaded}/read-options", {"tags_column": "tags"})
    site.do("PATCH /api/datasets/{uploaded}", {"name": "Renamed"})
    site.do("DELETE /api/datasets/{uploaded}")

    files = [inputs.folder / name for name in ("topics.csv", "other-topics.csv", "layer.geojson")]
    names["uploaded"] = create_dataset("Three files", files, site.user).pk
    site.do("POST /datasets/{uploaded}/files/2/remove/")
    site.do("DELETE /api/datasets/{uploaded}/files/1")
