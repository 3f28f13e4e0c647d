"""Time every feature through each interface, at the usual size and at ten times it. Linux only.

Each part runs in a new process, on its own copy of the home.
"""

import argparse
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.interfaces.commands import time_commands
from benchmarks.interfaces.inputs import Inputs, build
from benchmarks.interfaces.isolation import Part, in_new_process, timings_of
from benchmarks.interfaces.measures import Only, Timing
from benchmarks.interfaces.notebook import time_notebook
from benchmarks.interfaces.server import time_demo, time_server
from benchmarks.interfaces.site import time_site
from benchmarks.interfaces.table import print_table

PARTS: list[Part] = [time_commands, time_notebook, time_site, time_server, time_demo]


def _prepare(inputs: Inputs, generator: Path) -> None:
    if inputs.description.exists():
        return
    if not generator.exists():
        sys.exit(f"{generator} is missing. Give the script that generates records with --generator.")
    print(f"Making inputs of {inputs.times} times the usual size.", file=sys.stderr)
    shutil.rmtree(inputs.folder, ignore_errors=True)
    inputs.folder.mkdir(parents=True)
    in_new_process(inputs.folder, build, inputs, generator)


def _time_all(inputs: Inputs, only: Only, failed: list[str]) -> list[Timing]:
    timings = []
    for part in PARTS:
        with tempfile.TemporaryDirectory(dir=inputs.folder) as name:
            inputs.copy_home(Path(name) / "home")
            found, whole = in_new_process(Path(name), timings_of, part, inputs, Path(name), only)
        timings += found
        if not whole:
            failed.append(f"{part.__name__} at {inputs.times}x")
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for 'interface: feature', such as '^pages'")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the inputs for the next time")
    parser.add_argument("--usual", action="store_true", help="leave out the large size")
    parser.add_argument(
        "--more", choices=["judges", "clusters"], default="judges", help="what makes the large study large"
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
        usual, *large = (_time_all(inputs, Only(flags.only), failed) for inputs in sizes)
        for label, inputs in zip(["Usual", "Ten times"], sizes, strict=False):
            print(f"- {label}: {inputs.description.read_text()}.")
    print_table(usual, large[0] if large else [], flags.clock)
    if failed:
        sys.exit(f"Rows are missing, since these failed with the errors above: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
