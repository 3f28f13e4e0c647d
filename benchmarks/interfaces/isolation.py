"""Calling a function in a new process that has a home of its own."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import Sheet
from benchmarks.served import environment
from tagstudy.cli.home import open_home


def _use_home_in(folder: Path) -> None:
    wanted = environment(folder)
    wanted.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is not compiled anew at each start
    os.environ.clear()
    os.environ.update(wanted)


def in_new_process(folder: Path, function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _use_home_in, (folder,)) as pool:
        return pool.submit(function, *arguments).result()


def build(inputs: Inputs, generator: Path) -> None:
    open_home()
    import_module("benchmarks.interfaces.building").build(inputs, generator)


def time_group(module: str, inputs: Inputs, scratch: Path, only: str) -> Sheet:
    if module.startswith("site."):
        open_home()
        import_module("tagstudy.wsgi")
    sheet = Sheet(inputs.times, only)
    with sheet.trying(f"the rest of {module}"):
        import_module(f"benchmarks.interfaces.{module}").time_all(inputs, scratch, sheet)
    return sheet
