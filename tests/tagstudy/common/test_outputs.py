import json
import os
import time
from pathlib import Path

import pytest

from tagstudy.common.errors import InputError
from tagstudy.common.outputs import RECORD, outputs_under, write_files

FILES = {"summary.json": "{}", "labels.csv": "a", "maps/new.geojson": "b"}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def write(folder, files=FILES, command="evaluate", **options):
    write_files(folder, command, files.items(), **options)


def refused(folder, message, *arguments, **options):
    before = contents(folder), set(folder.rglob("*"))
    with pytest.raises(InputError, match=message):
        write(folder, *arguments, **options)
    assert (contents(folder), set(folder.rglob("*"))) == before


def test_a_command_replaces_all_its_own_files_and_leaves_the_rest(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path)
    write(tmp_path, {"other.csv": "theirs"}, "export")
    write(tmp_path, {"labels.csv": "again"})
    assert contents(tmp_path) | {RECORD: ""} == {
        "labels.csv": "again",
        "other.csv": "theirs",
        "notes.txt": "mine",
        RECORD: "",
    }
    assert outputs_under(tmp_path) == {tmp_path / "labels.csv", tmp_path / "other.csv"}


@pytest.mark.parametrize("name", [*FILES, "maps"])
def test_a_users_file_in_the_way_stops_everything(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    refused(tmp_path, f"{name}: this (file is not from|is a file)")


def test_so_does_one_of_ours_that_is_edited_or_read_or_another_commands(tmp_path):
    write(tmp_path)
    refused(tmp_path, "is from `tagstudy evaluate`", FILES, "export")
    refused(tmp_path, "this is an input", inputs=[None, tmp_path / "maps/../labels.csv"])
    (tmp_path / "labels.csv").write_text("mended")
    refused(tmp_path, "has changed since")


def test_a_record_cannot_name_files_outside_its_folder(tmp_path):
    (tmp_path / "mine").write_text("mine"), (tmp_path / "out").mkdir()
    files = {name: {"command": "evaluate", "sha256": None} for name in ("../mine", str(tmp_path / "mine"))}
    (tmp_path / "out" / RECORD).write_text(json.dumps({"format": 1, "files": files}))
    write(tmp_path / "out")
    assert (tmp_path / "mine").exists()


@pytest.mark.parametrize("moves", range(5))
def test_after_a_crash_at_any_point_writing_works_again(tmp_path, monkeypatch, moves):
    write(tmp_path)
    real, left = Path.replace, iter(range(moves))
    with monkeypatch.context() as crashing, pytest.raises(StopIteration):
        crashing.setattr(Path, "replace", lambda *paths: (next(left), real(*paths)))
        write(tmp_path, dict.fromkeys(FILES, "second"))
    assert contents(tmp_path).get("summary.json") != "second"
    write(tmp_path)
    assert FILES.items() < contents(tmp_path).items()


@pytest.mark.parametrize(
    ("command", "summary", "others"),
    [
        ("cluster", {"inertia": {}, "tables": ["tags"]}, ["tags.csv"]),
        ("evaluate", {"judgments_read": 1}, ["labels.csv"]),
        ("reproduce", {"judgments_read": 1}, ["labels.csv"]),
        ("export", {"judgments_read": 1}, ["study.json", "judgments.csv", "other_judgments.csv", "clusters.csv"]),
    ],
)
def test_a_folder_of_the_first_release_is_its_commands_own(tmp_path, command, summary, others):
    old = {"summary.json": json.dumps({"format": 1} | summary), "report.html": "", **dict.fromkeys(others, "old")}
    for name, content in (old | {"patterns.csv": "mine"}).items():
        (tmp_path / name).write_text(content)
    refused(tmp_path, "is not from", old | {"patterns.csv": ""}, command)
    refused(tmp_path, "is from", old, "evaluate" if command in ("cluster", "export") else "export")
    os.utime(tmp_path / others[0], (time.time() + 3600,) * 2)
    refused(tmp_path, f"{others[0]}: this file has changed since", old, command)
    os.utime(tmp_path / others[0])
    write(tmp_path, dict.fromkeys(old, "new"), command)
    assert contents(tmp_path)["report.html"] == "new"
