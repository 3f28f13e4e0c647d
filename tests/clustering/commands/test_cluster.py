import errno
import os
import subprocess
import sys
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from clustering.commands.cluster import _memory_for
from tagstudy.cli import main
from tests.support.plain_method import town_records, write_csv


def tagstudy(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def towns(tmp_path_factory):
    return write_csv(town_records(0), tmp_path_factory.mktemp("input") / "towns.csv")


def test_cluster_prints_its_choices_and_similar_reads_its_folder(towns, tmp_path):
    run = tagstudy("cluster", towns, "--out", tmp_path, "--no-report")
    assert run.exit_code == 0
    assert all(choice in run.stdout for choice in ("Region", "Cell size: 0.2", "27 tags", "geo 4"))
    assert "Counting users" in run.stderr
    assert (tmp_path / "clusters.csv").read_text().startswith("method,cluster,second_moment,rank,tag")

    lines = tagstudy("similar", tmp_path, "SNOW", "--top", 1, "--csv").stdout.splitlines()
    assert lines[:2] == ["method,rank,tag,score", "geo,1,ski,0.0"]
    assert len(lines) == 6
    assert tagstudy("similar", tmp_path, "snow").stdout.count("ski") == 5
    unknown = tagstudy("similar", tmp_path, "snwo")
    assert unknown.exit_code == 1
    assert "Did you mean snow" in unknown.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--paper"], "only 27 tags"),
        (["--tags", 3, "--clusters", 9], "3 tags cannot make 9"),
        (["--region", "1,2"], "--region"),
    ],
)
def test_bad_settings_get_one_message_and_no_folder(towns, tmp_path, flags, message):
    run = tagstudy("cluster", towns, "--out", tmp_path / "out", *flags)
    assert run.exit_code == 1
    assert message in run.stderr.splitlines()[-1]
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_number_of_threads_changes_no_file_and_django_stays_unloaded(towns, tmp_path):
    script = (
        "import sys; from tagstudy.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "assert not {'django', 'matplotlib', 'sklearn'} & set(sys.modules)"
    )
    runs = []
    for threads in "14":
        env = os.environ | {"POLARS_MAX_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
        out = tmp_path / threads
        subprocess.run(
            [sys.executable, "-c", script, "cluster", towns, "--out", out, "--no-report"], env=env, check=True
        )
        runs.append({path.name: path.read_bytes() for path in out.iterdir() if path.name != "summary.json"})
    assert runs[0] == runs[1]


def test_a_run_may_lie_among_its_records_but_replaces_no_file_of_the_users(towns, tmp_path):
    (tmp_path / "towns.csv").write_bytes(towns.read_bytes())
    runs = [tagstudy("cluster", tmp_path, "--out", tmp_path / "run", "--no-report") for _ in range(2)]
    assert [run.exit_code for run in runs] == [0, 0]
    assert "Reused the counts" in runs[1].stdout

    (tmp_path / "run/clusters.csv").write_text("edited")
    assert "clusters.csv: this file has changed" in tagstudy("cluster", towns, "--out", tmp_path / "run").stderr
    assert (tmp_path / "run/clusters.csv").read_text() == "edited"


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "Cannot allocate memory")])
def test_running_out_of_memory_gets_a_message(towns, tmp_path, monkeypatch, error):
    monkeypatch.setattr("clustering.core.pipeline.analyse", Mock(side_effect=error))
    assert "Error: tagstudy ran out of memory" in tagstudy("cluster", towns, "--out", tmp_path / "run").stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("line_bytes", "claimed"), [(10, 10_000), (128, 80_000), (1024, 80_000)])
def test_the_memory_claimed_ahead_follows_the_rows_and_never_exceeds_the_file(tmp_path, line_bytes, claimed):
    (tmp_path / "a.csv").write_bytes((b"x" * (line_bytes - 1) + b"\n") * 1000)
    assert [_memory_for(tmp_path / name) for name in ("a.csv", "missing.csv", ".")] == [claimed, 0, 0]
