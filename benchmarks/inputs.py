"""Generated photos, which a folder can keep from one benchmark to the next."""

import argparse
import subprocess
import sys
from itertools import islice
from pathlib import Path

from isal import igzip


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--generator", type=Path, default=Path("../shared/bench/make_photos.py"))
    parser.add_argument("--cache", type=Path, help="a folder that keeps the generated files (10M rows take 1.3 GB)")
    parser.add_argument("--seed", type=int, default=2012)


def photos(flags: argparse.Namespace, rows: int, scratch: Path) -> Path:
    path: Path = (flags.cache or scratch) / f"photos-{rows}-{flags.seed}.csv"
    if not path.exists():
        if not flags.generator.exists():
            sys.exit(f"{flags.generator} is missing. Give its path with --generator.")
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        subprocess.run([sys.executable, flags.generator, str(rows), unfinished, str(flags.seed)], check=True)
        unfinished.rename(path)
    return path


def warm(*files: Path) -> None:
    """Read them once, so that neither side of a ratio is the one to wait for the disk."""
    for path in files:
        with path.open("rb") as file:
            while file.read(2**24):
                pass


def gzipped(photos: Path, rows: int, files: int) -> list[Path]:
    """The same rows in so many files, each with the header."""
    folder = photos.with_name(f"{photos.stem}-in-{files}")
    if not folder.exists():
        (unfinished := folder.with_suffix(".part")).mkdir(exist_ok=True)
        with photos.open("rb") as lines:
            header = next(lines)
            for number in range(files):
                content = header + b"".join(islice(lines, -(-rows // files)))
                (unfinished / f"{number:03}.csv.gz").write_bytes(igzip.compress(content))
        unfinished.rename(folder)
    return sorted(folder.iterdir())
