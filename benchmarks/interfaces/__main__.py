"""Time every feature through each interface, at the usual size and at ten times it. Linux only.

Each group of features runs in a new process, on its own copy of the home.
"""

import argparse
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.interfaces.gaps import print_gaps
from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.isolation import build, in_new_process, time_group
from benchmarks.interfaces.measures import Timing
from benchmarks.interfaces.table import print_table
from tagstudy.cli.home import open_home

SITE = ("accounts", "runs", "drafts", "results", "steering", "judges", "postings")
GROUPS = {name: f"site.{name}" for name in SITE} | {name: name for name in ("commands", "notebook", "server")}


def _prepare(inputs: Inputs, generator: Path) -> None:
    if inputs.description.exists():
        in_new_process(inputs.folder, open_home)  # so that no row pays for a migration
        return
    if not generator.exists():
        sys.exit(f"{generator} is missing. Give the script that generates records with --generator.")
    print(f"Making inputs of {inputs.times} times the usual size.", file=sys.stderr)
    shutil.rmtree(inputs.folder, ignore_errors=True)
    inputs.folder.mkdir(parents=True)
    in_new_process(inputs.folder, build, inputs, generator)


def _time_all(inputs: Inputs, groups: list[str], only: str, failed: list[str]) -> list[Timing]:
    timings = []
    for group in groups:
        with tempfile.TemporaryDirectory(dir=inputs.folder) as name:
            inputs.copy_home(Path(name) / "home")
            sheet = in_new_process(Path(name), time_group, GROUPS[group], inputs, Path(name), only)
        timings += sheet.timings
        failed += sheet.failures
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--only", default="", help="a regular expression for 'interface: feature', such as '^pages'")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the inputs for the next time")
    parser.add_argument("--usual", action="store_true", help="leave out the large size")
    parser.add_argument(
        "--more", choices=["judges", "clusters"], default="judges", help="what the paper's study has more of"
    )
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="judge by cpu on a busy machine")
    parser.add_argument("--seed", type=int, default=73)
    parser.add_argument("--generator", type=Path, default=Path("../shared/bench/make_photos.py"))
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cache, sizes = (flags.cache or Path(scratch)).resolve(), []
        for times in [1] if flags.usual else [1, 10]:
            more = flags.more if times > 1 else "judges"
            sizes.append(Inputs(cache / f"{times}x-seed-{flags.seed}-{more}", times, flags.seed, more == "clusters"))
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda inputs: _prepare(inputs, flags.generator), sizes))
        failed: list[str] = []
        usual, *large = (_time_all(inputs, flags.groups, flags.only, failed) for inputs in sizes)
        for label, inputs in zip(["Usual", "Ten times"], sizes, strict=False):
            print(f"- {label}: {inputs.description.read_text()}.")
        print_table(usual, large[0] if large else [], flags.clock)
        if not flags.only and set(flags.groups) == set(GROUPS):
            in_new_process(Path(scratch), print_gaps, {name for timing in usual for name in timing.covers})
    if failed:
        sys.exit(f"Rows are missing, since these failed with the errors above: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
