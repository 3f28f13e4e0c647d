"""One run on one worker and on several, over a real Redis: the speed-up, and whether the files are the same.

Each worker is held to one core, standing in for a machine of its own. Times are from polling the run's progress.
"""

import argparse
import hashlib
import io
import os
import shutil
import socket
import sys
import tempfile
import time
import zipfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.pictures import add_data_flags, generate
from benchmarks.served import TAGSTUDY, environment, process, served, upload

PHASES = {
    "Reading and choosing tags": ("read", "vocabulary"),
    "Counting (shared)": ("count",),
    "Clustering": ("cluster", "write"),
    "Report": ("report",),
}
SHARDS_PER_WORKER = 2
WARM_UP = "user,time,lat,lon,tags\n" + "".join(f"u{n},2020-01-{n + 1:02},4{n},-9{n},a b c{n % 2}\n" for n in range(9))


def start(client: httpx.Client, file: Path, **settings: object) -> int:
    dataset = upload(client, file)["id"]
    while not client.get(f"/datasets/{dataset}/preview").json()["ready"]:
        time.sleep(0.2)
    return client.post(f"/datasets/{dataset}/runs", json={"settings": settings}).json()["id"]


def follow(client: httpx.Client, run: int) -> Counter[str]:
    """Seconds by stage."""
    seconds: Counter[str] = Counter()
    stage, last = "read", time.monotonic()
    while (now := client.get(f"/runs/{run}").json())["stages"]:
        stage = next((each["name"] for each in now["stages"] if each["state"] == "running"), stage)
        time.sleep(0.2)
        seconds[stage] += time.monotonic() - last  # type: ignore[assignment]
        last = time.monotonic()
    if now["state"] != "done":
        sys.exit(f"The run {now['state']}: {now['error']}")
    return seconds


def digest(client: httpx.Client, run: int) -> str:
    """Of every file but summary.json, which holds the timings."""
    with zipfile.ZipFile(io.BytesIO(client.get(f"/runs/{run}/download").content)) as archive:
        names = [name for name in sorted(archive.namelist()) if not name.endswith("summary.json")]
        return hashlib.sha256(b"".join(map(archive.read, names))).hexdigest()


def measure(photos: Path, workers: int) -> tuple[Counter[str], str]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        shards = SHARDS_PER_WORKER * workers if workers > 1 else 1
        env = environment(
            folder,
            REDIS_URL=f"redis://127.0.0.1:{port}",
            TAGSTUDY_SHARD_BYTES=str(photos.stat().st_size // shards + 1),
        )
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder]
        stack.enter_context(process(redis, env))
        client, _ = stack.enter_context(served(env, "--no-worker", "--processes=1"))
        cores = sorted(os.sched_getaffinity(0))
        for number in range(workers):
            command = ["taskset", "-c", str(cores[number % len(cores)]), *TAGSTUDY, "worker"]
            stack.enter_context(process(command + ["--beat"] * (number == 0), env))
        (folder / "small.csv").write_text(WARM_UP)
        follow(client, start(client, folder / "small.csv", clusters=1))
        run = start(client, photos, paper=True)
        return follow(client, run), digest(client, run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_flags(parser)
    parser.set_defaults(rows=10_000_000)
    parser.add_argument("--workers", type=int, default=2)
    flags = parser.parse_args()
    if not shutil.which("redis-server"):
        sys.exit("redis-server is missing. Install Redis.")
    with tempfile.TemporaryDirectory() as folder:
        photos = generate(flags, Path(folder))
        (one, files_of_one), (several, files_of_several) = (measure(photos, n) for n in (1, flags.workers))

    print(f"{flags.rows:,} rows with the paper's settings, a core per worker, on {os.cpu_count()} cores.\n")
    print(f"| | target | 1 worker | {flags.workers} workers | speed-up |\n|---|---|---|---|---|")
    for phase, stages in (PHASES | {"Whole run": sum(PHASES.values(), ())}).items():
        alone, together = (sum(seconds[stage] for stage in stages) for seconds in (one, several))
        ratio = f"{alone / together:.2f}x" if alone and together else "too brief"
        print(f"| {phase} | stated | {alone:.1f} s | {together:.1f} s | {ratio} |")
    same = files_of_one == files_of_several
    print(f"| Files | identical | {files_of_one[:8]} | {files_of_several[:8]} | {'identical' if same else 'DIFFER'} |")
    sys.exit(not same)


if __name__ == "__main__":
    main()
