"""The command line. Each command is a new process, so its imports count."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.interfaces.inputs import STUDY, Inputs
from benchmarks.interfaces.measures import Cost, Only, Timing
from benchmarks.served import TAGSTUDY
from benchmarks.timed import run_timed

INTERFACE = "command line"
HELP_SECONDS = 0.3


def time_commands(inputs: Inputs, scratch: Path, only: Only) -> Iterator[Timing]:
    tag, run, export = inputs.some_tags()[0], inputs.run, inputs.export
    cluster = ["cluster", inputs.records, "--paper", f"--tags={inputs.tags}", f"--clusters={inputs.clusters}"]
    evaluate = ["evaluate", f"--judgments={export / 'judgments.csv'}", f"--clusters={export / 'clusters.csv'}"]
    commands: dict[str, list[Any]] = {
        "--help": ["--help"],
        "cluster --help": ["cluster", "--help"],
        "evaluate --help": ["evaluate", "--help"],
        "launch --help": ["launch", "--help"],
        "serve --help": ["serve", "--help"],
        "cluster, with its report": [*cluster, f"--out={scratch / 'run'}"],
        "similar": ["similar", run, tag],
        "suggest": ["suggest", run, tag],
        "launch, drawing its pictures": ["launch", run],
        "export": ["export", str(STUDY), f"--out={scratch / 'export'}"],
        "evaluate": [*evaluate, f"--out={scratch / 'results'}"],
        "reproduce": ["reproduce", export / "bundle.zip"],
        "invite": ["invite", "colleague"],
        "backup": ["backup", scratch / "backup"],
    }
    for name, arguments in commands.items():
        if only(INTERFACE, name) or (name == "backup" and only(INTERFACE, "restore")):
            yield Timing(INTERFACE, name, _run(arguments), target=HELP_SECONDS if "--help" in arguments else None)
    if only(INTERFACE, "restore"):
        yield Timing(INTERFACE, "restore", _run(["restore", scratch / "backup"], TAGSTUDY_HOME=str(scratch / "new")))


def _run(arguments: list[Any], **env: str) -> Cost:
    usage = run_timed([*TAGSTUDY, *arguments], **env)
    return Cost(usage.seconds, usage.processor_seconds, usage.peak_bytes / 2**20)
