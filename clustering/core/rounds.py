"""A run in rounds, for workers that share only files. It writes what `pipeline.cluster_records` does.

The steps of one round can be taken at once, in any order. Each reads what earlier rounds wrote, and writes a folder.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from clustering.core import handover
from clustering.core.counting.buckets import BUCKETS, Bucket, buckets_in, shard_folder
from clustering.core.counting.counts import COUNTS_FILES, Counts
from clustering.core.counting.dictionary import hashed
from clustering.core.counting.encode import Encoder, Read
from clustering.core.counting.joining import Joined, JoinedBucket, Recoder, Recoding, join
from clustering.core.counting.merge import merge_tables
from clustering.core.counting.plan import Plan
from clustering.core.counting.planning import make_plan
from clustering.core.counting.shard import Counted, tally_buckets
from clustering.core.counting.survey import Survey, survey
from clustering.core.folder.descriptions import describe
from clustering.core.geography.layer import Layer
from clustering.core.grouping.analysis import SLOWEST, analyse
from clustering.core.grouping.outcome import Outcome
from clustering.core.pipeline import Ready, cluster_counts
from clustering.core.progress import STAGE_OF, Advance, Progress, Round, Stages
from clustering.core.reading import ReadOptions, Records
from clustering.core.reading.parts import divide, join_findings, lines_in, with_lines
from clustering.core.reading.records import READING_VERSION, Part
from clustering.core.report.clusters import cluster_pictures, write_report
from clustering.core.result import Clustering
from clustering.core.settings import RunSettings
from tagstudy.common.errors import InputError

HELD_BYTES = 64 * 2**20  # of encoded records, which all go to disk anyway
CLUSTERING_STEPS = 2
Fetch = Callable[[Round, int, str], Path]  # a folder that a step wrote, by name. If it wrote none, nothing is there


def _mark() -> int:
    """Users are known by their hashes, which another release of Polars may make differently."""
    return int(hashed(pl.Series([f"a text to hash, as reading {READING_VERSION} would"]))[0])


@dataclass
class Division:
    parts: list[Part]
    shards: int
    mark: int  # of the worker that made it

    @classmethod
    def of(cls, files: list[Path], options: ReadOptions, workers: int) -> "Division":
        return cls(divide(files, options, workers), min(workers, BUCKETS), _mark())

    def save(self, out: Path) -> None:
        handover.save(self, out / "division")

    def steps(self) -> dict[Round, int]:
        """How many each round has, after the start."""
        return {
            Round.LINES: len(self.parts) if any(span.end for part in self.parts for span in part.values()) else 0,
            Round.READ: len(self.parts),
            Round.JOIN: 1,
            Round.SURVEY: self.shards,
            Round.PLAN: 1,
            Round.COUNT: self.shards,
            Round.CLUSTER: CLUSTERING_STEPS,
            Round.FINISH: 1,
        }


@dataclass
class _Lines:
    lines: dict[int, int]


@dataclass
class _Names:
    name_of_code: np.ndarray


@dataclass
class _Timing:
    seconds: dict[str, float]


@dataclass
class Work:
    """One step's view of a run."""

    files: Callable[[], list[Path]]  # only the rounds that read ask for them
    options: ReadOptions
    settings: RunSettings
    layer: Layer | None
    generated: bool
    fetch: Fetch
    out: Path
    progress: Progress

    def take(self, round: Round, number: int) -> None:
        """Any step between the start and the finish."""
        steps = {
            Round.LINES: self._lines,
            Round.READ: self._read,
            Round.JOIN: self._join,
            Round.SURVEY: self._survey,
            Round.PLAN: self._plan,
            Round.COUNT: self._count,
            Round.CLUSTER: self._cluster,
        }
        stages = Stages(self.progress)
        with stages.stage(STAGE_OF[round]) as advance:
            steps[round](number, advance)
        handover.save(_Timing(stages.seconds), self.out / "timing")

    def finish(self, keep: Callable[[Path, Path], None]) -> None:
        """Write the run. `keep` copies a fetched file into it. A stage's seconds are those of its slowest steps."""
        seconds = dict.fromkeys(STAGE_OF.values(), 0.0)
        for round, stage in STAGE_OF.items():
            if Round.START < round < Round.FINISH:
                taken = (timing.seconds[stage] for timing in self._all(_Timing, round, "timing"))
                seconds[stage] += max(taken, default=0)
        steps = range(CLUSTERING_STEPS)
        for name in COUNTS_FILES:
            keep(self.fetch(Round.CLUSTER, 0, "counts") / name, self.out / name)
        outcomes, pictures, tables = (
            [sorted(self.fetch(Round.CLUSTER, number, name).glob("*")) for number in steps]
            for name in ("outcomes", "pictures", "described")
        )
        described = [{path.name: pl.read_ipc(path.read_bytes()) for path in paths} for paths in tables if paths]
        ready = Ready(
            {path.name: handover.load(Outcome, path) for path in chain(*outcomes)},
            described if tables[-1] else [],  # a last step that found no cluster has not described the tags
            seconds,
        )
        run = cluster_counts(
            self.out, self.settings, progress=self.progress, generated=self.generated, layer=self.layer, ready=ready
        )
        drawn = {key: png for path in chain(*pictures) for key, png in pl.read_ipc(path.read_bytes()).rows()}
        write_report(run, self.out, self.progress, drawn)

    @cached_property
    def _division(self) -> Division:
        division = handover.load(Division, self.fetch(Round.START, 0, "division"))
        if division.mark != _mark():
            raise InputError("The workers have different releases of tagstudy or Polars. Install the same on each.")
        return division

    def _all(self, kind: type[handover.Thing], round: Round, name: str) -> Iterator[handover.Thing]:
        for number in range(self._division.steps()[round]):
            yield handover.load(kind, self.fetch(round, number, name))

    def _lines(self, part: int, advance: Advance) -> None:
        handover.save(_Lines(lines_in(self.files(), self._division.parts[part])), self.out / "lines")

    def _read(self, part: int, advance: Advance) -> None:
        earlier = [counted.lines for counted in self._all(_Lines, Round.LINES, "lines")][:part]
        records = Records(self.files(), self.options, with_lines(self._division.parts[part], earlier))
        buckets = buckets_in(self.out, self._division.shards)
        read = Encoder(records, self.settings.filled(), self.layer).fill(buckets, advance, HELD_BYTES)
        for bucket in buckets:
            bucket.spill()
        handover.save(read, self.out / "read")

    def _join(self, _: int, advance: Advance) -> None:
        recoder, findings, left_out = Recoder(), [], []
        for part, read in enumerate(self._all(Read, Round.READ, "read")):
            handover.save(recoder.add(read.spellings, read.users), self.out / f"recoding-{part}")
            findings.append(read.findings)
            left_out.append(read.left_out)
        found = join_findings(self.files(), self.options, findings)
        joined = join(found, left_out, recoder.spellings(), self.settings, self.layer)
        handover.save(joined, self.out / "joined")
        handover.save(_Names(joined.name_of_code), self.out / "names")

    def _buckets(self, shard: int, replaced: Path) -> list[Bucket]:
        """`replaced` is the folder for those in which repeated records are merged."""
        name, parts = shard_folder(self.out, shard).name, range(len(self._division.parts))
        folders = [self.fetch(Round.READ, part, name) for part in parts]
        recodings = [handover.load(Recoding, self.fetch(Round.JOIN, 0, f"recoding-{part}")) for part in parts]
        return [
            JoinedBucket(Bucket(replaced, n), [(Bucket(f, n), r) for f, r in zip(folders, recodings, strict=True)])
            for n in range(shard, BUCKETS, self._division.shards)
        ]

    def _survey(self, shard: int, advance: Advance) -> None:
        names = handover.load(_Names, self.fetch(Round.JOIN, 0, "names"))
        buckets = self._buckets(shard, self.out / "replaced")
        handover.save(survey(buckets, names.name_of_code, self.settings, advance), self.out / "survey")

    def _plan(self, _: int, advance: Advance) -> None:
        joined = handover.load(Joined, self.fetch(Round.JOIN, 0, "joined"))
        plan = make_plan(joined, self._all(Survey, Round.SURVEY, "survey"), self.settings, self.layer)
        handover.save(plan, self.out / "plan")

    def _count(self, shard: int, advance: Advance) -> None:
        plan = handover.load(Plan, self.fetch(Round.PLAN, 0, "plan"))
        buckets = self._buckets(shard, self.fetch(Round.SURVEY, shard, "replaced"))
        tally_buckets(plan, buckets, advance).save(self.out / "counted")

    def _cluster(self, number: int, advance: Advance) -> None:
        """The first step has the slowest method, and saves the counts.

        The second has all the others, since their descriptions depend on which tags have a pattern by place.
        """
        plan = handover.load(Plan, self.fetch(Round.PLAN, 0, "plan"))
        shards = [self.fetch(Round.COUNT, shard, "counted") for shard in range(self._division.shards)]
        unused = (SLOWEST, f"{SLOWEST}_shares") if number else ()
        counts = merge_tables(plan, (Counted.load(shard, unused) for shard in shards))
        if number == 0:  # it has more to add up, so the other step has done so too
            handover.uncache(file for shard in shards for file in shard.iterdir())
        with ThreadPoolExecutor(1) as aside:  # saving waits for the disk
            saved = aside.submit(counts.save, self._folder("counts")) if number == 0 else None
            self._take_methods(counts, number, advance)
            if saved:
                saved.result()

    def _take_methods(self, counts: Counts, number: int, advance: Advance) -> None:
        def pick(methods: list[str]) -> list[str]:
            return [method for method in methods if (method == SLOWEST) == (number == 0)]

        found = analyse(counts, self.settings, lambda fraction: advance(fraction / 2), pick=pick)
        for method, outcome in found.outcomes.items():
            handover.save(outcome, self.out / "outcomes" / method)
        if not found.summary["clusters"]:
            return
        generated = self.generated or counts.origin["generated"]
        some = Clustering(found.tables, found.summary | {"generated": generated}, counts, self.layer)
        for name, table in describe(some, tags_too=number > 0).items():
            table.write_ipc(self._folder("described") / name)
        pictures = cluster_pictures(some, lambda fraction: advance((1 + fraction) / 2))
        table = pl.DataFrame(list(pictures.items()), schema={"key": pl.String, "png": pl.Binary}, orient="row")
        table.write_ipc(self._folder("pictures") / "all")

    def _folder(self, name: str) -> Path:
        (self.out / name).mkdir(exist_ok=True)
        return self.out / name
