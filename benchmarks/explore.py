"""How long the server takes over the explore pages, on a run of 2,000 tags.

Requests pass through all of Django, signed in, in this process. A page's time includes each of its pictures, one after
another. No picture is ever cached on the server; only empty maps and axes are.
"""

import argparse
import html
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from tagstudy.cli.home import open_home


def add_data_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, default=1_000_000, help="generated records")
    parser.add_argument("--seed", type=int, default=41)
    parser.add_argument("--generator", type=Path, default=Path("../shared/bench/make_photos.py"))


def generate(flags: argparse.Namespace, folder: Path) -> Path:
    if not flags.generator.exists():
        sys.exit(f"{flags.generator} is missing. Give the script that generates records with --generator.")
    file = folder / "photos.csv"
    command = [sys.executable, flags.generator, str(flags.rows), file, str(flags.seed)]
    subprocess.run(command, check=True, stdout=sys.stderr)
    return file


def report(name: str, target: str, action: Callable[[Any], object], cases: Iterable[Any]) -> None:
    times = []
    for case in cases:
        started = time.perf_counter()
        action(case)
        times.append((time.perf_counter() - started) * 1000)
    print(f"| {name} | {target} | {statistics.median(times):.0f} ms | {max(times):.0f} ms | {len(times)} |")


def make_run(files: list[Path], paper: bool) -> None:
    open_home()
    from clustering.core.settings import RunSettings
    from clustering.datasets import create_dataset
    from clustering.runs import execute_run, start_run
    from tagstudy.accounts.models import User

    user = User.objects.create_user("benchmark")
    execute_run(start_run(create_dataset("Benchmark", files, user), RunSettings(paper=paper), user).pk)


def measure(flags: argparse.Namespace) -> None:
    open_home()
    from django.test import Client
    from django.urls import reverse

    from clustering.models import Run
    from tagstudy.accounts.models import User

    run, user = Run.objects.get(), User.objects.get()
    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")

    def get(url: str) -> bytes:
        response = client.get(url)
        if response.status_code != 200:
            raise RuntimeError(f"{url} answered {response.status_code}")
        return response.content

    def address(name: str, *args: Any, **query: str) -> str:
        return f"{reverse(f'explore:{name}', args=[run.pk, *args])}?{urlencode(query)}"

    def with_pictures(url: str) -> None:
        pictures = re.findall(r'<img src="(/explore/[^"]+)"', get(url).decode())
        if not pictures:
            raise RuntimeError(f"{url} has no pictures")
        for picture in pictures:
            get(html.unescape(picture))

    result = run.result()
    first, *tags = random.Random(flags.seed).sample(result.counts.tags, flags.requests + 1)
    source = f"{result.summary['rows_used']:,} {'records' if flags.files else 'generated records'}"
    print(f"{source}, {len(result.counts.tags):,} tags.\n")
    print("| | target | median | slowest | times |\n|---|---|---|---|---|")
    report(
        "a process's first tag page, loading matplotlib and outlines", "", with_pictures, [address("tag", tag=first)]
    )
    report("a tag's page with its pictures, cold", "300 ms", with_pictures, [address("tag", tag=tag) for tag in tags])
    report("tag search, three letters", "50 ms", get, [address("search", q=tag[:3]) for tag in tags])
    report("tag search, misspelt", "50 ms", get, [address("search", q=f"{tag[:2]}#{tag[3:]}") for tag in tags])
    report("similar tags, five methods", "50 ms", result.similar, tags)
    report("the page that lists them, without pictures", "50 ms", get, [address("tag", tag=tag) for tag in tags])
    report("overview, without pictures", "200 ms", get, [address("overview", method=name) for name in result.methods])
    report(
        "a cluster's page, without pictures", "200 ms", get, [address("cluster", name, 1) for name in result.methods]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_flags(parser)
    parser.add_argument("--requests", type=int, default=40, help="tags to try")
    parser.add_argument("files", nargs="*", type=Path, help="real records to use instead, with fitted settings")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # A home of its own, whatever the shell has set.
        for name in ("DATABASE_URL", "REDIS_URL", *(name for name in os.environ if name.startswith("TAGSTUDY_"))):
            os.environ.pop(name, None)
        os.environ["TAGSTUDY_HOME"] = str(Path(folder) / "home")
        # In another process, so that this one has drawn nothing yet.
        with multiprocessing.get_context("spawn").Pool(1) as worker:
            worker.apply(make_run, (flags.files or [generate(flags, Path(folder))], not flags.files))
        measure(flags)


if __name__ == "__main__":
    main()
