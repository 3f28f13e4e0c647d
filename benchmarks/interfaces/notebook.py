"""The Python interface, as one notebook uses it: earlier calls have paid for their imports."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import tagstudy
from benchmarks.interfaces import generated
from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import PATIENCE_SECONDS, Sheet, Timing, cost_of

INTERFACE = "Python"
VOCABULARY = 25_000  # at both sizes, so that ten times the topics are ten times the weights
Call = Callable[[], Any]


def time_all(inputs: Inputs, scratch: Path, sheet: Sheet) -> None:
    def timed(name: str, call: Call, needs: Call = object, target: float | None = PATIENCE_SECONDS) -> None:
        """A name that starts with `tagstudy.` says which function it covers."""
        if sheet.wants(INTERFACE, name):
            with sheet.trying(name):
                needs()
                sheet.add(Timing(INTERFACE, name, cost_of(call), target=target, covers=[name.partition("(")[0]]))

    _time_runs(inputs, timed)
    _time_studies(inputs, scratch, timed)


def _time_runs(inputs: Inputs, timed: Callable[..., None]) -> None:
    tag = inputs.names()["tag"]
    run: Call = cache(lambda: tagstudy.cluster(inputs.records, paper=True, tags=inputs.tags, clusters=inputs.clusters))
    timed("tagstudy.cluster(), with its imports", run, target=None)
    timed("run.similar()", lambda: run().similar(tag), run)
    timed("run.suggest()", lambda: run().suggest([tag]), run)
    timed("show a run, loading matplotlib", lambda: run()._repr_html_(), run, target=None)
    timed("show a cluster's figure", lambda: run().figure("cluster", method="motion", cluster=2)._repr_png_(), run)

    by_area = cache(lambda: tagstudy.load(inputs.folder / "area-run"))
    timed("tagstudy.load()", by_area)
    timed("run.places_geojson()", lambda: by_area().places_geojson(), by_area)
    timed("run.breakdown() of every cluster", lambda: by_area().breakdown(["group", "season"]), by_area)
    timed("run.proposed_aliases", lambda: by_area().proposed_aliases, by_area)
    timed("a map over the layer", lambda: by_area().figure_file("cluster", "png", method="geo", cluster=1), by_area)


def _time_studies(inputs: Inputs, scratch: Path, timed: Callable[..., None]) -> None:
    folder = inputs.folder
    models = cache(lambda: generated.models(inputs.topics, VOCABULARY, inputs.seed, "lda", "nmf"))
    timed("tagstudy.topics()", lambda: tagstudy.topics(*models()), models)
    timed("tagstudy.load_design()", lambda: tagstudy.load_design(folder / "design.toml"))
    timed("tagstudy.save_design()", lambda: tagstudy.save_design(generated.EVERY_KIND, scratch / "design.toml"))

    def evaluated(export: str) -> Call:
        return cache(lambda: tagstudy.evaluate(folder / export / "judgments.csv", folder / export / "clusters.csv"))

    paper, kinds = evaluated("export"), evaluated("kinds-export")
    timed("tagstudy.evaluate() and its labels", lambda: paper().labels)
    timed("results.shares", lambda: paper().shares, paper)
    timed("results.curves", lambda: paper().curves, paper)
    timed("show the curves", lambda: paper().figure("curves")._repr_png_(), paper)
    timed("show the results", lambda: paper()._repr_html_(), paper)
    timed("results.write()", lambda: paper().write(scratch / "results"), paper, target=None)
    timed("tagstudy.evaluate() and the scores of every kind of question", lambda: kinds().table("mean_scores"))
    timed("show the results of every kind of question", lambda: kinds()._repr_html_(), kinds)

    timed("tagstudy.plan()", lambda: tagstudy.plan(clusters=50 * inputs.times))
    paid: dict[str, Any] = {"design": "topics", "budget": 300 * inputs.times}
    timed("tagstudy.plan_study() for a budget", lambda: tagstudy.plan_study(folder / "topics.csv", **paid))
    piloted: dict[str, Any] = {"pilot": folder / "export" / "judgments.csv", "effect": 15}
    timed("tagstudy.plan_study() from a pilot", lambda: tagstudy.plan_study(folder / "run", **piloted))
