"""Calling a function in a new process that has a home of its own."""

import multiprocessing
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import Only, Timing
from benchmarks.served import environment

Part = Callable[[Inputs, Path, Only], Iterator[Timing]]


def _use_home_in(folder: Path) -> None:
    wanted = environment(folder)
    wanted.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is not compiled anew at each start
    os.environ.clear()
    os.environ.update(wanted)


def in_new_process(folder: Path, function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _use_home_in, (folder,)) as pool:
        return pool.submit(function, *arguments).result()


def timings_of(part: Part, inputs: Inputs, scratch: Path, only: Only) -> tuple[list[Timing], bool]:
    """Also whether the part came to its end: a feature that fails must not cost the timings before it."""
    timings = []
    try:
        for timing in part(inputs, scratch, only):
            timings.append(timing)
            print(f"{inputs.times}x {timing.interface}: {timing.feature}, CPU {timing.first.cpu:.3f}", file=sys.stderr)
    except Exception:
        traceback.print_exc()
        return timings, False
    return timings, True
