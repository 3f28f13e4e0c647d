"""Threads for NumPy, SciPy and Polars work, which releases the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

import polars as pl

MOST_THREADS = 8  # each holds a bucket of records, so this bounds memory

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(function: Callable[[Item], Result], items: Iterable[Item], waiting: int = 1) -> Iterator[Result]:
    """Like `map`, with an item in hand for each thread and `waiting` more. POLARS_MAX_THREADS sets the threads."""
    threads = min(pl.thread_pool_size(), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= threads + waiting:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """Prepare the next item while the caller works on this one."""

    def closable() -> Generator[Item, None, None]:
        yield from items

    with closing(closable()) as source, ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, source, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, source, None)
            yield item
