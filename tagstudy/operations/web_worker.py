"""The web server's worker: one request at a time while they are quick, and threads for those that are not."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

HEAD_START_SECONDS = 0.02


class Worker(ThreadWorker):
    """Gunicorn's own accepts all that it can. In a rush one process then hoards the queue, and its threads fight
    over the interpreter while one of them holds the database's write lock. Here the queue stays in the kernel.
    """

    def get_thread_pool(self) -> ThreadPoolExecutor:
        return _HeadStarts(self.cfg.threads)


class _HeadStarts(ThreadPoolExecutor):
    def submit(self, *args: Any, **kwargs: Any) -> Future[Any]:
        future = super().submit(*args, **kwargs)
        wait([future], HEAD_START_SECONDS)
        return future
