"""`tagstudy cluster FILE --paper --no-report`, as a whole process, against the DuckDB baseline in the same run."""

import argparse
import json
import os
import runpy
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.inputs import add_input_flags, photos, warm
from benchmarks.timed import run_timed

GB = 10**9
MOMENTS = [f"{method}_second_moment" for method in ("geo", "temporal", "motion")]


@dataclass
class Measured:
    out: Path
    seconds: float
    peak: float  # GB
    summary: dict[str, Any]

    @property
    def counting(self) -> float:
        return sum(self.summary["seconds"].get(stage, 0) for stage in ("read", "vocabulary", "count"))


def measure(command: list[Any], out: Path) -> Measured:
    print(*command, file=sys.stderr)
    usage = run_timed(command)
    return Measured(out, usage.seconds, usage.peak_bytes / GB, json.loads((out / "summary.json").read_text()))


class Bench:
    def __init__(self, flags: argparse.Namespace, work: Path) -> None:
        self.flags, self.work = flags, work

    def photos(self, rows: int) -> Path:
        path = photos(self.flags, rows, self.work)
        warm(path)
        return path

    def ours(self, rows: int, *options: Any, into: Path | None = None, paper: bool = True) -> Measured:
        out = into or Path(tempfile.mkdtemp(dir=self.work))
        program = Path(sys.executable).with_name("tagstudy")
        return measure(
            [program, "cluster", self.photos(rows), "--out", out, "--no-report", *options, *["--paper"] * paper], out
        )

    def typical(self, rows: int, paper: bool = True) -> Measured:
        """The run of median time. A short run is at the mercy of a hiccup."""
        runs = sorted((self.ours(rows, paper=paper) for _ in range(self.flags.repeats)), key=lambda run: run.seconds)
        return runs[len(runs) // 2]

    def baseline(self, rows: int) -> Measured:
        out = Path(tempfile.mkdtemp(dir=self.work))
        return measure([sys.executable, self.flags.baseline, "duckdb", self.photos(rows), out], out)


def tags_that_differ(ours: Measured, theirs: Measured) -> int:
    """By text, users or any second moment."""
    import polars as pl

    one, other = (pl.read_csv(run.out / "tags.csv") for run in (ours, theirs))
    same = (one["tag"] == other["tag"]) & (one["users"] == other["users"])
    for column in MOMENTS:
        same &= (one[column].fill_null(0) - other[column]).abs() < 1e-12
    return int((~same).sum())


def counts_that_differ(ours: Measured, baseline: Path, photos: Path) -> tuple[int, int]:
    """Compares every entry of the baseline's matrices. Returns how many differ, and how many it has."""
    import numpy as np
    from scipy import sparse

    from clustering.core.counting.counts import Counts

    counts = Counts.load(ours.out)
    _, theirs, together, per_period = runpy.run_path(str(baseline))["count_with_duckdb"](str(photos), 2000)
    cells = np.array([int(lat - 10) * 80 + int(lon + 130) for lat, lon, _ in counts.cells.rows()])
    columns = {"geo": cells, "temporal": np.arange(26), "motion": (cells[:, None] * 26 + np.arange(26)).ravel()}
    differ = int((counts.together.toarray() + np.diag(counts.photos) != together).sum())
    differ += int((counts.photos_per["temporal"] != per_period).sum())
    for method, matrix in theirs.items():
        mine = counts.by_bin[method]
        differ += (
            sparse.csr_matrix((mine.data, columns[method][mine.indices], mine.indptr), matrix.shape) != matrix
        ).nnz
    return differ, sum(matrix.nnz for matrix in theirs.values()) + int(np.count_nonzero(together)) + len(per_period)


def row(name: str, must: str, aim: str, measured: str, holds: bool) -> None:
    print(f"| {name} | {must} | {aim} | {measured} | {'yes' if holds else 'NO'} |", flush=True)


def speed(name: str, must: int, aim: int, theirs: float, ours: float) -> None:
    row(
        name,
        f"{must}x",
        f"{aim}x",
        f"{theirs / ours:.1f}x ({ours:.1f} s against {theirs:.1f} s)",
        theirs >= must * ours,
    )


def run(bench: Bench) -> None:
    small, medium, large = bench.flags.small, bench.flags.medium, bench.flags.large
    name = {rows: f"{rows / 1e6:g}M rows" for rows in (small, medium, large)}
    pairs = {rows: (bench.typical(rows), bench.baseline(rows)) for rows in (small, medium)}
    ours, theirs = pairs[medium]
    again = bench.ours(
        medium, "--clusters", 30, "--seed", 1, "--norm", "l1", into=shutil.copytree(ours.out, bench.work / "again")
    )
    default = bench.typical(medium, paper=False)
    wide = bench.ours(medium, "--tags", bench.flags.tags)
    largest = bench.ours(large) if large else None

    print(f"Generated data, seed {bench.flags.seed}, {os.cpu_count()} cores; our median of {bench.flags.repeats}.\n")
    print("| | must | aim | measured | must holds |\n|---|---|---|---|---|")
    speed(f"{name[medium]}, all five methods", 9, 15, theirs.seconds, ours.seconds)
    speed("reading and counting alone", 3, 5, theirs.summary["count_s"], ours.counting)
    speed(name[small], 4, 6, pairs[small][1].seconds, pairs[small][0].seconds)
    differ, entries = counts_that_differ(pairs[small][0], bench.flags.baseline, bench.photos(small))
    row(f"counts, {name[small]}", "exact", "", f"{differ} of {entries:,} differ", not differ)
    for rows, (one, other) in pairs.items():
        differ = tags_that_differ(one, other)
        row(f"tags, users and second moments, {name[rows]}", "exact", "", f"{differ} tags differ", not differ)
        ratios = {method: one.summary["inertia"][method] / value for method, value in other.summary["inertia"].items()}
        shown = ", ".join(f"{method} {ratio:.3f}x" for method, ratio in ratios.items())
        row(f"k-means inertia, {name[rows]}", "1.01x at most", "under 1x", shown, max(ratios.values()) <= 1.01)
    row(
        f"peak memory, {name[medium]}",
        "2 GB",
        "",
        f"{ours.peak:.2f} GB (baseline {theirs.peak:.2f} GB)",
        ours.peak <= 2,
    )
    slower = default.seconds / ours.seconds
    shown = f"{slower:.2f}x ({default.seconds:.1f} s), {default.peak:.2f} GB"
    row("default settings, against the paper's", "1.2x and 2 GB", "", shown, slower <= 1.2 and default.peak <= 2)
    if largest:
        growth = largest.seconds / ours.seconds
        row(f"peak memory, {name[large]}", "6 GB", "", f"{largest.peak:.2f} GB", largest.peak <= 6)
        most = 1.25 * large / medium
        shown = f"{growth:.1f}x ({largest.seconds:.1f} s)"
        row(f"time at {name[large]}, against {name[medium]}", f"{most:g}x at most", "", shown, growth <= most)
    shown = f"{wide.peak:.2f} GB, {wide.seconds:.1f} s"
    row(f"{wide.summary['settings']['tags']:,} tags, {name[medium]}", "6 GB", "", shown, wide.peak <= 6)
    shown = f"{again.seconds:.1f} s; stages: {', '.join(again.summary['seconds'])}"
    row("second run with another k, seed and norm", "no reading or counting", "", shown, not again.counting)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, default=Path("../shared/bench/baseline.py"))
    add_input_flags(parser)
    parser.add_argument("--small", type=int, default=1_000_000, metavar="ROWS")
    parser.add_argument("--medium", type=int, default=10_000_000, metavar="ROWS")
    parser.add_argument("--large", type=int, default=80_000_000, metavar="ROWS", help="0 leaves it out")
    parser.add_argument("--tags", type=int, default=20_000, help="the size of the large vocabulary")
    parser.add_argument("--repeats", type=int, default=3)
    flags = parser.parse_args()
    if not flags.baseline.exists():
        sys.exit(f"{flags.baseline} is missing. Give its path with --baseline.")
    with tempfile.TemporaryDirectory() as work:
        run(Bench(flags, Path(work)))


if __name__ == "__main__":
    main()
