"""The Python interface, as one notebook uses it: earlier calls have paid for their imports."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import tagstudy
from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import PATIENCE_SECONDS, Only, Timing, cost_of

INTERFACE = "Python"


def time_notebook(inputs: Inputs, scratch: Path, only: Only) -> Iterator[Timing]:
    tag = inputs.some_tags()[0]

    @cache
    def run() -> Any:
        return tagstudy.cluster(inputs.records, paper=True, tags=inputs.tags, clusters=inputs.clusters)

    @cache
    def results() -> Any:
        return tagstudy.evaluate(inputs.export / "judgments.csv", inputs.export / "clusters.csv")

    # A call, what must exist before it, and its target.
    calls: dict[str, tuple[Callable[[], object], Callable[[], object], float | None]] = {
        "cluster(), with its imports": (run, object, None),
        "run.similar()": (lambda: run().similar(tag), run, PATIENCE_SECONDS),
        "run.suggest()": (lambda: run().suggest([tag]), run, PATIENCE_SECONDS),
        "show a run, loading matplotlib": (lambda: run()._repr_html_(), run, None),
        "show a cluster's figure": (
            lambda: run().figure("cluster", method="motion", cluster=2)._repr_png_(),
            run,
            PATIENCE_SECONDS,
        ),
        "evaluate() and its labels": (lambda: results().labels, object, PATIENCE_SECONDS),
        "results.shares": (lambda: results().shares, results, PATIENCE_SECONDS),
        "results.curves": (lambda: results().curves, results, PATIENCE_SECONDS),
        "show the curves": (lambda: results().figure("curves")._repr_png_(), results, PATIENCE_SECONDS),
        "show the results": (lambda: results()._repr_html_(), results, PATIENCE_SECONDS),
        "results.write()": (lambda: results().write(scratch / "results"), results, None),
    }
    for name, (call, prepare, target) in calls.items():
        if only(INTERFACE, name):
            prepare()
            yield Timing(INTERFACE, name, cost_of(call), target=target)
