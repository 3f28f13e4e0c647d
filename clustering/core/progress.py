"""The stages of a run, how far each has got and how long it took."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

STAGES = {
    "read": "Reading records",
    "vocabulary": "Choosing tags",
    "count": "Counting users",
    "cluster": "Clustering",
    "write": "Writing results",
}
TITLES = STAGES | {"report": "Drawing the report"}  # callers draw the report once the run is written

Progress = Callable[[str, float], None]  # a stage and the fraction of it that is done; may raise, to cancel
Advance = Callable[[float], None]


class Stages:
    def __init__(self, progress: Progress | None = None, seconds: dict[str, float] | None = None) -> None:
        self._progress = progress or (lambda stage, fraction: None)
        self.seconds = dict(seconds or {})

    @contextmanager
    def stage(self, name: str) -> Iterator[Advance]:
        started = perf_counter()
        self._progress(name, 0.0)
        yield lambda fraction: self._progress(name, fraction)
        self._progress(name, 1.0)
        self.seconds[name] = round(self.seconds.get(name, 0) + perf_counter() - started, 3)
