"""Plain Python loops that Numba compiles, for the steps that look at every tag of every record."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

Loop = TypeVar("Loop", bound=Callable[..., Any])


def compiled(loop: Loop) -> Loop:
    """Compile it on its first call, keep the result on disk, and let other threads run while it does.

    The loop takes arrays and numbers, and nothing checks its indices. It calls no other function of ours and uses no
    constant of another file, since Numba notices changes only in the loop's own.
    """

    @cache
    def machine_code() -> Callable[..., Any]:
        import numba  # most commands and pages never need it

        try:
            return numba.njit(loop, nogil=True, error_model="numpy", cache=True)
        except RuntimeError:  # the account may write to no folder for it, so each process compiles for itself
            return numba.njit(loop, nogil=True, error_model="numpy")

    @wraps(loop)
    def call(*arguments: Any) -> Any:
        return machine_code()(*arguments)

    return cast(Loop, call)
