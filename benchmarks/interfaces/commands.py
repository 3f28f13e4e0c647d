"""The command line. Each command is a new process, so its imports count."""

from pathlib import Path
from typing import Any

from benchmarks.interfaces.inputs import BY_AREA, Inputs
from benchmarks.interfaces.measures import Cost, Sheet, Timing
from benchmarks.served import TAGSTUDY
from benchmarks.timed import run_timed

INTERFACE = "command line"
HELP_SECONDS = 0.3


def time_all(inputs: Inputs, scratch: Path, sheet: Sheet) -> None:
    if inputs.times == 1:  # no input changes these
        for words in ("--help", "cluster --help", "evaluate --help", "launch --help", "serve --help"):
            time_command(sheet, words, words.split())
        time_command(sheet, "wording", ["wording", "es", f"--out={scratch / 'es.toml'}"])

    names, folder = inputs.names(), inputs.folder
    tag, run, area_run = names["tag"], folder / "run", folder / "area-run"
    by_area = [f"--layer={folder / 'layer.geojson'}", "--by=layer", f"--from={BY_AREA['from_date']}"]
    cluster = ["cluster", inputs.records, f"--tags={inputs.tags}", "--exclude-technical", *by_area]
    topics = ["launch", folder / "topics.csv", f"--design={folder / 'design.toml'}", "--language=es"]
    a_class = [f"--people={inputs.people}", "--minutes=30"]

    def evaluate(export: str) -> list[Any]:
        files = [f"--{name}={folder / export / name}.csv" for name in ("judgments", "clusters")]
        return ["evaluate", *files, f"--out={scratch / export}-results"]

    commands: dict[str, list[Any]] = {
        "cluster a subset by area, with its report": [*cluster, f"--out={scratch / 'run'}"],
        "similar": ["similar", run, tag],
        "suggest": ["suggest", run, tag],
        "breakdown": ["breakdown", area_run, "--by=group,season", "--method=temporal", "--top=2"],
        "cells": ["cells", area_run, tag],
        "launch, drawing its pictures": ["launch", run],
        "launch every kind of question, planned for a class": [*topics, *a_class],
        "board": ["board", names["paper"], f"--out={scratch / 'board.html'}"],
        "export, to reproduce": ["export", names["paper"], f"--out={scratch / 'export'}"],
        "reproduce that export": ["reproduce", scratch / "export" / "bundle.zip"],
        "evaluate": evaluate("export"),
        "evaluate every kind of question": evaluate("kinds-export"),
        "withdraw": ["withdraw", names["paper"], names["code"]],
        "invite": ["invite", "colleague"],
    }
    for name, arguments in commands.items():
        time_command(sheet, name, arguments)
    time_command(sheet, "backup, to restore", ["backup", scratch / "backup"])
    time_command(sheet, "restore that backup", ["restore", scratch / "backup"], TAGSTUDY_HOME=str(scratch / "new"))


def time_command(sheet: Sheet, name: str, arguments: list[Any], **env: str) -> None:
    if sheet.wants(INTERFACE, name):
        with sheet.trying(name):
            usage = run_timed([*TAGSTUDY, *arguments], **env)
            cost = Cost(usage.seconds, usage.processor_seconds, usage.peak_bytes / 2**20)
            if "--help" in arguments:
                sheet.add(Timing(INTERFACE, name, cost, target=HELP_SECONDS))
            else:
                sheet.add(Timing(INTERFACE, name, cost, covers=[f"tagstudy {arguments[0]}"]))
