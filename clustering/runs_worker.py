"""The Celery app, for a worker whose processes only do runs."""

import gc
from threading import Timer

from celery import signals

from tagstudy.common.process_settings import return_freed_memory, tune_for_runs

tune_for_runs()

from tagstudy.celery import app, report_for_runs  # noqa: E402 (its tasks import Polars and NumPy)

__all__ = ["app"]

IDLE_SECONDS = 2
_timers: list[Timer] = []

signals.worker_ready.connect(report_for_runs)


@signals.task_postrun.connect
def _return_memory_once_idle(**kwargs: object) -> None:
    """A run's next step comes sooner, and can use the last one's memory."""
    _timers.append(timer := Timer(IDLE_SECONDS, _return_memory))
    timer.daemon = True
    timer.start()


@signals.task_prerun.connect
def _keep_memory(**kwargs: object) -> None:
    while _timers:
        _timers.pop().cancel()


def _return_memory() -> None:
    gc.collect()  # the traceback of a run that failed or was cancelled refers to itself, and to its counts
    return_freed_memory()
