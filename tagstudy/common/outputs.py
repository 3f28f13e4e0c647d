"""Writing where the user says, by one rule: replace only what the same command wrote there, and never an input.

Anything else in the way is refused before a file is touched. A folder remembers what was written in its `RECORD`.
"""

import fcntl
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tagstudy.common.errors import InputError, require_format
from tagstudy.common.unrecorded_outputs import recognised_in, was_edited

FORMAT = 1
RECORD = ".tagstudy-files.json"
SCRATCH = ".tagstudy-scratch"
SUMMARY = "summary.json"  # marks a whole folder: it is the first file to go and the last to arrive
# Ours by name alone: timings would make the record differ between equal runs, and damaged counts are made again.
UNCHECKED = (SUMMARY, "counts.json", "counts.npz")
EDITED = "edited"  # in place of a digest, so that no content matches it


class Written(NamedTuple):
    command: str
    sha256: str | None


def _written_in(folder: Path, asking: str = "") -> dict[str, Written]:
    """What commands have written in this folder, by its path from there."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        require_format(folder / RECORD, record["format"], FORMAT)
        files = {name: Written(**entry) for name, entry in record["files"].items()}
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {
            name: Written(command, EDITED if name not in UNCHECKED and was_edited(folder, name) else None)
            for name, command in recognised_in(folder, asking).items()
        }
    return {name: entry for name, entry in files.items() if not os.path.isabs(name) and ".." not in Path(name).parts}  # noqa: PTH117


def written_by(folder: Path, command: str) -> list[str]:
    return [name for name, entry in _written_in(folder, command).items() if entry.command == command]


def outputs_under(folder: Path) -> set[Path]:
    """The files that commands have written in this folder or below it."""
    folders = {path.parent for marker in (RECORD, SUMMARY) for path in folder.rglob(marker)}
    return {each / name for each in folders for name in _written_in(each)}


def refuse_others(out: Path, command: str, names: Iterable[str], inputs: Iterable[object] = ()) -> None:
    """Raise unless `command` may write each of these files in `out`. Of `inputs`, only the paths matter."""
    written = _written_in(out, command)
    read = [Path(each) for each in inputs if isinstance(each, str | os.PathLike) and Path(each).exists()]
    for name in names:
        path = out / name
        for folder in (out / parent for parent in Path(name).parents):
            if os.path.lexists(folder) and not folder.is_dir():
                raise InputError(f"{folder}: this is a file, where a folder is needed. Give --out another folder.")
        if not os.path.lexists(path):
            continue
        if path.exists() and any(map(path.samefile, read)):
            raise InputError(f"{path}: this is an input, and would be replaced. Give --out another folder.")
        if cause := _why_not_ours(path, written.get(name), command):
            raise InputError(f"{path}: {cause}, and would be replaced. Move it, or give --out another folder.")


def _why_not_ours(path: Path, entry: Written | None, command: str) -> str | None:
    if entry is None or not path.is_file():
        return f"this file is not from `tagstudy {command}`"
    if entry.command != command:
        return f"this file is from `tagstudy {entry.command}`"
    if entry.sha256 and entry.sha256 != _digest(path):
        return f"this file has changed since `tagstudy {command}` wrote it"
    return None


@contextmanager
def scratch_in(out: Path) -> Iterator[Path]:
    """Hold `out` against other commands, and yield an empty folder on the same disk, which is removed afterwards."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: this is a file. Give --out a folder.")
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    scratch, handle = out / SCRATCH, os.open(out, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"{out}: another run is writing here. Wait for it, or give --out another folder."
            ) from None
        except OSError:
            pass  # network file systems may have no locks on folders
        shutil.rmtree(scratch, ignore_errors=True)  # a killed command's
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            if is_new:
                with suppress(OSError):
                    out.rmdir()
    finally:
        os.close(handle)


def publish(
    scratch: Path, out: Path, command: str, inputs: Collection[object] = (), keep: Collection[str] = ()
) -> None:
    """Move the files from `scratch_in(out)` into `out`, in place of all that `command` wrote there but `keep`."""
    found = (path.relative_to(scratch).as_posix() for path in scratch.rglob("*") if path.is_file())
    arriving = sorted(found, key=lambda name: (name == SUMMARY, name))
    written = _written_in(out, command)
    # An earlier file that stayed would pass for one of these.
    earlier = set(written_by(out, command)) - set(keep)
    leaving = sorted({*arriving, *earlier}, key=lambda name: (name != SUMMARY, name))
    refuse_others(out, command, leaving, inputs)
    for name in arriving:
        _flush(scratch / name)
    new = {name: Written(command, None if name in UNCHECKED else _digest(scratch / name)) for name in arriving}
    # In this order the record covers every file of ours, wherever a crash comes.
    _record(scratch, written)
    for name in leaving:
        (out / name).unlink(missing_ok=True)
    _record(scratch, {name: entry for name, entry in written.items() if name not in leaving} | new)
    for name in arriving:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).replace(out / name)


def write_files(
    out: Path,
    command: str,
    files: Iterable[tuple[str, str | bytes]],
    inputs: Collection[object] = (),
    keep: Collection[str] = (),
) -> None:
    """Write each name's content in `out`, in place of all that `command` wrote there but `keep`."""
    with scratch_in(out) as scratch:
        for name, content in files:
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content.encode() if isinstance(content, str) else content)
        publish(scratch, out, command, inputs, keep)


@contextmanager
def replacing(path: Path, command: str, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """For a lone file, which is known by its content. Yield a draft, which becomes `path` once it is whole."""
    if not path.parent.is_dir():
        raise InputError(f"{path.parent} is not a folder. Make it first, or choose another place.")
    if os.path.lexists(path) and not (path.is_file() and is_ours(path)):
        raise InputError(
            f"{path}: this file is not from `tagstudy {command}`, and would be replaced. Move it, or give another name."
        )
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=SCRATCH) as scratch:
        yield (draft := Path(scratch, "draft"))
        _flush(draft)
        draft.replace(path)


def _record(scratch: Path, written: dict[str, Written]) -> None:
    files = {name: written[name]._asdict() for name in sorted(written)}
    (draft := scratch / RECORD).write_text(json.dumps({"format": FORMAT, "files": files}, indent=1) + "\n")
    _flush(draft)
    draft.replace(scratch.parent / RECORD)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
