"""The Celery app, for a worker whose processes only do runs."""

from clustering.core.process_settings import keep_freed_memory, let_blas_threads_sleep

keep_freed_memory()
let_blas_threads_sleep()

from tagstudy.celery import app  # noqa: E402 (its tasks import Polars and NumPy)

__all__ = ["app"]
