"""A dataclass as a folder, which one worker writes and another reads. Nothing is pickled."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl
from pydantic import TypeAdapter

Thing = TypeVar("Thing")


def save(thing: Any, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for field in fields(thing):
        value, of = getattr(thing, field.name), cast(Any, field.type)
        with (folder / field.name).open("wb") as file:
            if of is np.ndarray:
                np.save(file, value)
            elif of in (pl.Series, pl.DataFrame):
                pl.DataFrame(value).write_ipc(file)
            else:
                file.write(TypeAdapter(of).dump_json(value))


def load(kind: type[Thing], folder: Path) -> Thing:
    def value(path: Path, of: Any) -> Any:
        if of is np.ndarray:
            return np.load(path)
        if of in (pl.Series, pl.DataFrame):
            frame = pl.read_ipc(path.read_bytes())
            return frame.to_series() if of is pl.Series else frame
        return TypeAdapter(of).validate_json(path.read_bytes())

    return kind(**{field.name: value(folder / field.name, field.type) for field in fields(kind)})  # type: ignore[arg-type]


def save_named(arrays: Mapping[str, np.ndarray], folder: Path) -> None:
    """Like an .npz file of flat arrays, but one that can be used without a copy."""
    folder.mkdir()
    places = {}
    with (folder / "arrays").open("wb") as file:
        for name, array in arrays.items():
            places[name] = array.dtype.str, len(array), file.tell()
            array.tofile(file)
            file.write(bytes(-file.tell() % 8))  # the next array is aligned
    (folder / "places").write_text(json.dumps(places))


def load_named(folder: Path) -> dict[str, np.ndarray]:
    mapped = np.memmap(folder / "arrays", mode="c").data
    places = json.loads((folder / "places").read_text())
    return {name: np.frombuffer(mapped, *place) for name, place in places.items()}


def uncache(files: Iterable[Path]) -> None:
    """They have been read for the last time, so the system may use the memory in which it keeps them."""
    for file in files if hasattr(os, "posix_fadvise") else ():
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
