"""Do one step of a run, with the very functions that the command line uses."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl
from django import db

from clustering import leftovers, steps, storage
from clustering.core import pipeline
from clustering.core.counting import counts
from clustering.core.progress import Round
from clustering.core.reading.records import READING_VERSION
from clustering.core.reading.tables.table import BadCut
from clustering.core.report import write_report
from clustering.core.result import Clustering
from clustering.core.rounds import Division, Work
from clustering.models import Run
from clustering.steps import Claim, ClaimLost
from tagstudy.common.errors import InputError

logger = logging.getLogger(__name__)

# The least that is worth a worker: smaller datasets are counted sooner than they could be passed around.
SHARD_BYTES = int(os.environ.get("TAGSTUDY_SHARD_BYTES", 128 * 2**20))
RESERVE_BYTES = 2**20  # freed with the scratch folder, so that a database on a full disk can record the failure


def do_step(step_id: int, workers: Callable[[], int] = lambda: 1) -> None:
    """`workers` tells how many could share a run."""
    claim = steps.claim(step_id)
    if claim is None:
        return
    try:
        with claim.kept_alive(), storage.scratch_folder() as scratch:
            work, out = scratch / "work", scratch / "out"
            (scratch / "reserve").write_bytes(bytes(RESERVE_BYTES))
            work.mkdir()
            out.mkdir()
            if claim.step.kind == Round.START:
                _start(claim, out, workers)
            else:
                _share(claim, work, out)
    except ClaimLost:
        leftovers.remove_now(claim.folder)
    except (SystemExit, KeyboardInterrupt):
        claim.give_back()
        raise
    except (db.OperationalError, db.InterfaceError):
        # Whether the last commit arrived is unknown, so the files stay. If it didn't, the lease ends and we retry.
        logger.exception("%s lost the database", claim.step)
    except (Exception, pl.exceptions.PanicException) as error:
        leftovers.remove_now(claim.folder)  # first, since the database may share a full disk
        claim.fail_run(_explain(error))


def _start(claim: Claim, out: Path, workers: Callable[[], int]) -> None:
    run = claim.run
    if _copy_earlier_counts(run, out):
        _finish(claim, out, partial(pipeline.cluster_counts, out, run.settings), reused_counts=True)
        return
    claim.progress("read", 0)
    if (sharing := min(-(-run.dataset.size // SHARD_BYTES), workers())) <= 1:
        _do_alone(claim, out)
        return
    division = Division.of(run.dataset.paths(), run.read_options, sharing)
    division.save(out)
    storage.store_folder(out, claim.folder)
    claim.complete(division.steps())


def _do_alone(claim: Claim, out: Path) -> None:
    run = claim.run
    _finish(claim, out, partial(pipeline.cluster_records, run.dataset.paths(), out, run.settings, run.read_options))


def _share(claim: Claim, fetched: Path, out: Path) -> None:
    run, folders, round = claim.run, claim.folders(), Round(claim.step.kind)

    def fetch(round: Round, number: int, name: str) -> Path:
        return storage.brought(f"{folders[round, number]}/{name}", fetched)

    work = Work(
        run.dataset.paths,
        run.read_options,
        run.settings,
        run.layer(),
        run.dataset.generated,
        fetch,
        out,
        claim.progress,
    )
    if round == Round.FINISH:
        work.finish(storage.copy_stored)
        storage.store_folder(out, claim.folder)
        claim.finish_run(_counts_key(run), reused_counts=False)
        return
    try:
        with storage.flushed_meanwhile(out):
            work.take(round, claim.step.shard)
    except BadCut:
        shutil.rmtree(out)
        _do_alone(claim, out)
        return
    storage.store_folder(out, claim.folder)
    claim.complete()


def _finish(claim: Claim, out: Path, cluster: Callable[..., Clustering], *, reused_counts: bool = False) -> None:
    """`cluster` is one of the pipeline's ways to write a run to `out`."""
    run = claim.run
    clustering = cluster(progress=claim.progress, generated=run.dataset.generated, layer=run.layer())
    claim.progress("report", 0)
    write_report(clustering, out, progress=lambda _, fraction: claim.progress("report", fraction))
    storage.store_folder(out, claim.folder)
    claim.finish_run(_counts_key(run), reused_counts)


def _copy_earlier_counts(run: Run, out: Path) -> bool:
    earlier = run.dataset.runs.filter(state=Run.State.DONE, counts_key=_counts_key(run)).first()
    if earlier is None:
        return False
    try:
        for name in pipeline.COUNTS_FILES:
            storage.copy_stored(earlier.path() / name, out / name)
    except FileNotFoundError:  # deleted this moment
        return False
    return True


def _counts_key(run: Run) -> str:
    counted = pipeline.counts_key(run.settings, run.layer())
    parts = [counts.FORMAT, READING_VERSION, counted, run.stored_options, run.dataset.files]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _explain(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    logger.error("A run failed", exc_info=error)
    if cause := storage.explain(error):
        return f"{cause} Run again once that is put right."
    if isinstance(error, MemoryError):
        return "The run ran out of memory. Run it again with fewer tags, or on a machine with more memory."
    return (
        f"The run met an unexpected error ({type(error).__name__}). Run it again. If it fails again, whoever runs the "
        "server can find the details in the worker's log."
    )
