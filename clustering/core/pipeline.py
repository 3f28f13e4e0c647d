"""A run from start to finish, in one process. `rounds.py` has the same steps for several workers."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from clustering.core.counting.buckets import buckets_in
from clustering.core.counting.counts import COUNTS_FILES, Counts
from clustering.core.counting.encode import Encoder
from clustering.core.counting.joining import join
from clustering.core.counting.merge import merge_tables
from clustering.core.counting.planning import make_plan
from clustering.core.counting.shard import tally_buckets
from clustering.core.counting.survey import survey
from clustering.core.folder import descriptions
from clustering.core.folder.descriptions import Description
from clustering.core.folder.finished import FORMAT
from clustering.core.folder.writing import SUMMARY_FILE, publish, scratch_in
from clustering.core.geography.layer import Layer
from clustering.core.grouping.analysis import analyse
from clustering.core.grouping.outcome import Outcome
from clustering.core.progress import STAGES, Progress, Stages
from clustering.core.reading import ReadOptions, Records, Sources, open_records
from clustering.core.result import Clustering
from clustering.core.settings import RunSettings, counts_key
from tagstudy.common.errors import InputError
from tagstudy.common.process_settings import return_freed_memory

__all__ = ["COUNTS_FILES", "STAGES", "cluster_counts", "cluster_records", "counts_key"]

HELD_BYTES = 640 * 2**20  # of encoded records, about 11 million, before they spill to disk


def cluster_records(
    sources: Sources,
    out: Path | str,
    settings: RunSettings | None = None,
    read_options: ReadOptions | None = None,
    *,
    progress: Progress | None = None,
    generated: bool = False,
    layer: Layer | None = None,
) -> Clustering:
    """Count and cluster, and write the run to `out`. Counts of the same records that `out` holds are used again."""
    out, settings = Path(out), settings or RunSettings()
    records = open_records(sources, read_options or ReadOptions())
    fingerprint = records.fingerprint(settings.further_columns(layer))
    with scratch_in(out, sources if isinstance(sources, list | tuple) else [sources]) as scratch:
        stages = Stages(progress)
        counts = _reusable(out, counts_key(settings, layer), fingerprint)
        if is_new := counts is None:
            counts = _count(records, scratch, settings, stages, layer)
            counts = replace(counts, origin=counts.origin | {"fingerprint": fingerprint})
        assert counts is not None
        return _finish(counts, scratch, out, settings, stages, generated=generated, save_counts=is_new, layer=layer)


def _count(records: Records, work: Path, settings: RunSettings, stages: Stages, layer: Layer | None) -> Counts:
    buckets = buckets_in(work, 1)
    with stages.stage("read") as advance:
        read = Encoder(records, settings.filled(), layer).fill(buckets, advance, HELD_BYTES)
    with stages.stage("vocabulary") as advance:
        joined = join(read.findings, [read.left_out], read.spellings, settings, layer)
        plan = make_plan(joined, [survey(buckets, joined.name_of_code, settings, advance)], settings, layer)
    del read, joined
    with stages.stage("count") as advance:
        return merge_tables(plan, [tally_buckets(plan, buckets, advance)])


@dataclass
class Ready:
    """What other workers have done of a run since it was counted."""

    outcomes: dict[str, Outcome] = field(default_factory=dict)
    described: list[Description] = field(default_factory=list)  # between them, of those outcomes
    seconds: dict[str, float] = field(default_factory=dict)


def cluster_counts(
    out: Path,
    settings: RunSettings,
    *,
    progress: Progress | None = None,
    generated: bool = False,
    layer: Layer | None = None,
    ready: Ready | None = None,
) -> Clustering:
    """Cluster the counts that `out` holds."""
    with scratch_in(out) as scratch:
        counts, stages = Counts.load(out), Stages(progress, ready.seconds if ready else None)
        if counts.origin["key"] != counts_key(settings, layer) or not counts.has_visits:
            raise InputError(f"{out}: its counts were made with other settings. Count the records again.")
        return _finish(
            counts, scratch, out, settings, stages, generated=generated, save_counts=False, layer=layer, ready=ready
        )


def _reusable(out: Path, key: str, fingerprint: str) -> Counts | None:
    with suppress(InputError):
        counts = Counts.load(out)
        same = (counts.origin["key"], counts.origin.get("fingerprint")) == (key, fingerprint)
        if same and counts.has_visits:
            return counts
    return None


def _finish(
    counts: Counts,
    scratch: Path,
    out: Path,
    settings: RunSettings,
    stages: Stages,
    *,
    generated: bool,
    save_counts: bool,
    layer: Layer | None,
    ready: Ready | None = None,
) -> Clustering:
    ready = ready or Ready()
    with stages.stage("cluster") as advance:
        found = analyse(counts, settings, advance, known=ready.outcomes)
    tables = sorted([*found.tables, "patterns"])
    about = {"format": FORMAT, "generated": generated or counts.origin["generated"], "tables": tables}
    summary: dict[str, Any] = about | found.summary
    summary |= {"cleaning": counts.origin["cleaning"], "layer": layer and layer.title}
    with stages.stage("write"), ThreadPoolExecutor(1) as aside:
        aside.submit(return_freed_memory)  # for the system to hold the saved counts in
        saved = aside.submit(counts.save, scratch) if save_counts else None
        if ready.described and ready.outcomes.keys() == found.outcomes.keys():
            described = descriptions.joined(ready.described, list(found.outcomes))
            clustering = Clustering(found.tables | described, summary, counts, layer)
        else:
            clustering = Clustering(found.tables, summary, counts, layer)
            described = descriptions.describe(clustering)
        descriptions.write(found.tables | described, scratch)
        if layer:
            layer.save(scratch)
            summary["notes"] += clustering.describer.atlas.layer_notes()
        if saved:
            saved.result()
    summary["seconds"] = stages.seconds
    (scratch / SUMMARY_FILE).write_text(json.dumps(summary, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    publish(scratch, out)
    return clustering
