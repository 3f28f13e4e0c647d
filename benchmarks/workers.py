"""One run on one worker and on several, over a real Redis: the speed-up, and whether the files are the same.

Each worker is held to one core, standing in for a machine of its own. A run is timed from the request that starts it
until it is done, report included, by watching its steps in the database.
"""

import argparse
import hashlib
import io
import json
import os
import shutil
import socket
import sqlite3
import sys
import tempfile
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import redis

from benchmarks.inputs import add_input_flags, gzipped, photos, warm
from benchmarks.served import TAGSTUDY, environment, process, served
from clustering.core.progress import Round

GB = 10**9
BY_ROWS = (Round.LINES, Round.READ, Round.SURVEY, Round.COUNT)  # every worker takes a share of these
WARM_UP = "user,time,lat,lon,tags\n" + "".join(f"u{n},2020-01-{n + 1:02},4{n},-9{n},a b c{n % 2}\n" for n in range(9))
STEPS = "SELECT kind, state, fraction, folder FROM clustering_step WHERE run_id = ? ORDER BY kind"


@dataclass
class Measured:
    seconds: defaultdict[Round, float] = field(default_factory=lambda: defaultdict(float))
    stored: defaultdict[Round, int] = field(default_factory=lambda: defaultdict(int))  # bytes
    alone: float = 0  # seconds in which at most one worker had a step
    digest: str = ""

    @property
    def total(self) -> float:
        return sum(self.seconds.values())


class Site:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self._env = environment(
            folder,
            REDIS_URL=f"redis://127.0.0.1:{port}",
            TAGSTUDY_RUN_LEASE="15",
            TAGSTUDY_SHARD_BYTES="1000000",
            TAGSTUDY_WORKER_NICENESS="0",  # on a machine of its own, a worker gives way to no one
        )
        server = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder]
        stack.enter_context(process(server, self._env))
        self._client, _ = stack.enter_context(served(self._env, "--no-worker", "--processes=1"))
        self._redis = stack.enter_context(redis.Redis("127.0.0.1", port))
        self._home, self._stack, self._workers = folder / "home", stack, list[int]()
        self._database = stack.enter_context(closing(sqlite3.connect(next(self._home.glob("*.sqlite3")))))
        self._small = folder / "small.csv"
        self._small.write_text(WARM_UP)

    def have_workers(self, count: int) -> None:
        """Each has done a small run, as a worker that has been up for a while would have."""
        cores = sorted(os.sched_getaffinity(0))
        for number in range(len(self._workers), count):
            command = ["taskset", "-c", str(cores[number % len(cores)]), *TAGSTUDY, "worker"]
            self._workers.append(self._stack.enter_context(process(command + ["--beat"] * (not number), self._env)).pid)
        while self._redis.zcard("tagstudy:workers-for-runs") != count:
            time.sleep(0.2)
        small = self.upload([self._small])
        for run in [self._start(small, clusters=1) for _ in range(2 * count)]:
            self._follow(run)

    def upload(self, files: list[Path]) -> int:
        with ExitStack() as stack:
            parts = [("files", stack.enter_context(file.open("rb"))) for file in files]
            dataset: int = self._client.post("/datasets", files=parts).json()["id"]
        while not self._client.get(f"/datasets/{dataset}/preview").json()["ready"]:
            time.sleep(0.2)
        return dataset

    def measure(self, dataset: int, paper: bool, midway: Callable[[], None] | None = None) -> Measured:
        os.sync()
        warm(*filter(Path.is_file, (self._home / "files/datasets").rglob("*")))
        started = time.monotonic()
        run = self._start(dataset, paper=paper)
        measured = self._follow(run, started, midway)
        with zipfile.ZipFile(io.BytesIO(self._client.get(f"/runs/{run}/download").content)) as archive:
            files = {Path(name).name: archive.read(name) for name in sorted(archive.namelist())}
        files["summary.json"] = json.dumps(json.loads(files["summary.json"]) | {"seconds": None}).encode()
        counts = json.loads(files["counts.json"])
        counts["origin"].pop("fingerprint", None)  # by which a folder knows its input again
        files["counts.json"] = json.dumps(counts).encode()
        files.pop(".tagstudy-files.json", None)
        measured.digest = hashlib.sha256(b"".join(files.values())).hexdigest()[:8]
        self._client.delete(f"/runs/{run}")  # or the next run would use its counts
        return measured

    def kill_a_worker(self) -> None:
        worker = psutil.Process(self._workers[-1])
        for each in [worker, *worker.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()

    def _start(self, dataset: int, **settings: object) -> int:
        return int(self._client.post(f"/datasets/{dataset}/runs", json={"settings": settings}).json()["id"])

    def _follow(self, run: int, last: float = 0, midway: Callable[[], None] | None = None) -> Measured:
        measured, weighed = Measured(), set()
        while steps := self._database.execute(STEPS, [run]).fetchall():
            now = next(Round(kind) for kind, state, *_ in steps if state != "done")
            for kind, state, fraction, folder in steps:
                if state == "done" and folder not in weighed:
                    weighed.add(folder)
                    files = (self._home / "files" / folder).rglob("*")
                    measured.stored[Round(kind)] += sum(file.stat().st_size for file in files if file.is_file())
                if midway and kind == Round.READ and fraction > 0.3:
                    midway()
                    midway = None
            time.sleep(0.03)
            passed, last = time.monotonic() - last, time.monotonic()
            measured.seconds[now] += passed
            measured.alone += passed * (sum(state == "running" for _, state, *_ in steps) <= 1)
        if midway:
            sys.exit("The reading was over before a worker could be killed. Give more --rows.")
        if (ended := self._client.get(f"/runs/{run}").json())["state"] != "done":
            sys.exit(f"The run {ended['state']}: {ended['error']}")
        return measured


@contextmanager
def new_site() -> Iterator[Site]:
    with ExitStack() as stack:
        yield Site(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())))


def compare(name: str, files: list[Path], flags: argparse.Namespace) -> bool:
    """Prints a row for each round. Returns whether all runs wrote the same files."""
    with new_site() as single, new_site() as several_workers:
        datasets = {}
        for site, workers in ((single, 1), (several_workers, flags.workers)):
            site.have_workers(workers)
            datasets[site] = site.upload(files)
        # In turns, since a machine's speed drifts.
        pairs = [[site.measure(datasets[site], not flags.default) for site in datasets] for _ in range(flags.repeats)]
        killed = site.measure(datasets[site], not flags.default, site.kill_a_worker)
    one, several = sorted(pairs, key=lambda pair: pair[0].total / pair[1].total)[len(pairs) // 2]
    size = sum(file.stat().st_size for file in files)
    print(f"\n### {name} ({size / GB:.2f} GB)\n\n| round | {flags.workers} workers | stored |\n|---|---|---|")
    for round in Round:
        print(f"| {round.name.lower()} | {several.seconds[round]:.1f} s | {several.stored[round] / GB:.2f} GB |")
    stored = sum(several.stored.values())
    print(f"| whole run | {several.total:.1f} s | {stored / GB:.2f} GB |\n")
    print(f"One worker takes {one.total:.1f} s, so the speed-up is {one.total / several.total:.2f}x.")
    each = ", ".join(f"{a.total:.1f} s / {b.total:.1f} s = {a.total / b.total:.2f}x" for a, b in pairs)
    print(f"That is the median of these pairs: {each}.")
    print(f"For {several.alone:.1f} s of the shared run, at most one worker has a step.")
    same = all(run.digest == killed.digest for pair in pairs for run in pair)
    digests = f"{one.digest} from one worker, {several.digest} from {flags.workers}, {killed.digest} with one killed"
    print(f"The files are {'the same' if same else 'DIFFERENT'}: {digests} ({killed.total:.1f} s).")

    growth, shared = GB / flags.rows, sum(several.seconds[round] for round in BY_ROWS)
    spread, rest = shared * growth * flags.workers / 16, several.total - shared
    print(
        f"Estimate for 16 workers and a billion rows: {spread / 60:.1f} minutes to read and count, and up to "
        f"{rest * growth / 60:.1f} more if the other rounds grew with the rows, against {one.total * growth / 60:.0f} "
        f"minutes for one worker. Up to {stored * growth / GB:.0f} GB would be stored on the way.",
        flush=True,
    )
    return same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_input_flags(parser)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--files", type=int, default=40, help="gzip files; 0 leaves them out")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=7, help="pairs of runs")
    parser.add_argument("--default", action="store_true", help="use the default settings, and not the paper's")
    flags = parser.parse_args()
    if not shutil.which("redis-server"):
        sys.exit("redis-server is missing. Install Redis.")
    settings = "default" if flags.default else "paper's"
    print(f"{flags.rows:,} generated rows with the {settings} settings, a core per worker, on {os.cpu_count()} cores.")
    with tempfile.TemporaryDirectory() as scratch:
        csv = photos(flags, flags.rows, Path(scratch))
        inputs = {"One CSV file": [csv]}
        if flags.files:
            inputs[f"{flags.files} gzip files"] = gzipped(csv, flags.rows, flags.files)
        same = [compare(name, files, flags) for name, files in inputs.items()]
    sys.exit(not all(same))


if __name__ == "__main__":
    main()
