"""Plain Python loops that Numba compiles, for the steps that look at every tag of every record."""

import fcntl
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

Loop = TypeVar("Loop", bound=Callable[..., Any])


def compiled(loop: Loop) -> Loop:
    """Compile it on its first call, keep the result on disk, and let other threads run while it does.

    The loop takes arrays and numbers, and nothing checks its indices. It calls no other function of ours and uses no
    constant of another file, since Numba notices changes only in the loop's own.
    """
    ready = set()

    @wraps(loop)
    def call(*arguments: Any) -> Any:
        kinds = tuple((each.dtype, each.flags.num) if hasattr(each, "flags") else type(each) for each in arguments)
        if kinds not in ready:
            _compile_in_turn(_dispatcher(loop), arguments)
            ready.add(kinds)
        return _dispatcher(loop)(*arguments)

    return cast(Loop, call)


@cache
def _dispatcher(loop: Callable[..., Any]) -> Any:
    import numba  # most commands never need it

    try:
        return numba.njit(loop, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # the account may write to no folder for it, so each process compiles for itself
        return numba.njit(loop, nogil=True, error_model="numpy")


def _compile_in_turn(dispatcher: Any, arguments: tuple[Any, ...]) -> None:
    """Numba numbers its files without a lock, so two processes could each keep other code under one number."""
    from numba import typeof

    if folder := dispatcher.stats.cache_path:
        with suppress(OSError), Path(folder, "compiling.lock").open("a") as lock:  # a full disk only costs time
            fcntl.flock(lock, fcntl.LOCK_EX)
            dispatcher.compile(tuple(map(typeof, arguments)))
