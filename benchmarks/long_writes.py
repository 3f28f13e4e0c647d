"""How long a judge's autosave waits while another study of many clusters is set up, launched and steered.

The judge is a second process on the same SQLite home, and saves an answer twenty times a second.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from multiprocessing.sharedctypes import Synchronized
from typing import Any

import polars as pl

from benchmarks.markdown import head, row
from tagstudy.cli.home import open_home


def clusters(count: int) -> pl.DataFrame:
    members = pl.DataFrame({"cluster": range(count)}).join(pl.DataFrame({"rank": range(1, 11)}), how="cross")
    return members.with_columns(tag=pl.format("tag{}-{}", "cluster", "rank"))


def keep_saving(batch_id: int, longest: "Synchronized[float]", saves: "Synchronized[int]") -> None:
    open_home()
    from evaluation.judging.work.saving import save_answers
    from evaluation.models import Assignment

    batch = Assignment.objects.get(pk=batch_id)
    while True:
        start = time.perf_counter()
        save_answers(batch.judge, batch.number, {1: "none"})
        longest.value = max(longest.value, time.perf_counter() - start)
        saves.value += 1
        time.sleep(0.05)


def measure(count: int) -> None:
    from evaluation.judging.admission.joining import join
    from evaluation.judging.steering import lifecycle
    from evaluation.judging.work.batches import take_batch
    from evaluation.judging.work.importing import ImportedVote, import_votes
    from evaluation.studies import drafting

    batch = take_batch(join(drafting.launch(drafting.create_study("Small", clusters(5)))))
    assert batch
    processes = multiprocessing.get_context("spawn")
    longest, saves = processes.Value("d"), processes.Value("i")
    judge = processes.Process(target=keep_saving, args=(batch.pk, longest, saves), daemon=True)
    judge.start()

    def await_save() -> None:
        before = saves.value
        while saves.value == before:
            assert judge.is_alive(), "an autosave failed"
            time.sleep(0.01)

    def step(name: str, act: Callable[[], Any]) -> Any:
        await_save()
        longest.value, start, used = 0, time.perf_counter(), time.process_time()
        result, seconds, processor = act(), time.perf_counter() - start, time.process_time() - used
        await_save()
        print(row(name, f"{seconds:.1f} s", f"{processor:.1f} s", f"{longest.value:.2f} s"), flush=True)
        return result

    print(f"A study of {count:,} clusters, each asked two questions.\n")
    print(head("Step", "Takes", "Processor time", "Longest wait of an autosave"))
    study = step("set up", lambda: drafting.create_study("Large", clusters(count)))
    clone = step("clone", lambda: drafting.clone_study(study))
    step("show fewer tags", lambda: drafting.revise(clone, clone.protocol.model_copy(update={"tags_shown": 5})))
    step("delete", lambda: drafting.delete_draft(clone))
    link = step("launch", lambda: drafting.launch(study))
    items = study.items.values_list("pk", flat=True)[:count]
    votes = [ImportedVote(f"w{number % 20}", "text", item, "none") for number, item in enumerate(items)]
    step(f"import {count:,} votes", lambda: import_votes(link, votes))
    step("raise the judges", lambda: lifecycle.add_judges(study, 30))
    step("undo the raise", lambda: lifecycle.undo_raise(study))
    step("close", lambda: lifecycle.close(study))
    judge.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, default=50_000)
    count = parser.parse_args().clusters
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TAGSTUDY_HOME"] = scratch
        for name in ("DATABASE_URL", "REDIS_URL", "TAGSTUDY_S3_BUCKET", "TAGSTUDY_URL"):
            os.environ.pop(name, None)
        open_home()
        import_module("tagstudy.wsgi")  # pages make these changes, in a process that collects garbage less often
        measure(count)


if __name__ == "__main__":
    main()
