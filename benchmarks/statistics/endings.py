"""Bias and false effects when a study ends untidily, on simulated votes and on fake arms drawn from real judges.

Each study has two arms that differ by chance alone, and every vote of its full panels is known. An ending hides some
of those votes, and the figures that `evaluate` then gives are set against those of the full panels.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.markdown import head, met, row
from evaluation.stats.evaluation import Evaluation, evaluate
from evaluation.stats.inputs.facts import StudyFacts
from evaluation.stats.inputs.settings import EvaluationSettings
from evaluation.stats.inputs.votes import GROUP, ITEM, Votes
from evaluation.stats.labelling.labels import is_relevant
from evaluation.stats.labelling.replay import replay
from evaluation.stats.planning.simulation import METHODS, World

MOST_BIAS, MOST_FALSE = 0.02, 0.06
BIASES = ["share", "effect"]
FEWEST_GIVEN = 0.1  # a figure that fewer of the studies give is counted as withheld
TURN = pl.int_range(pl.len()).over(ITEM)
IS_VISUAL = pl.col("arm") == "visual"

Source = Callable[[np.random.Generator], pl.DataFrame]


@dataclass(frozen=True)
class Study:
    every_vote: pl.DataFrame
    full: pl.DataFrame  # equal panels, in order of arrival
    panel: int

    @classmethod
    def of(cls, votes: pl.DataFrame) -> "Study":
        """Cut the votes to the largest panel that most clusters reach in both arms."""
        fewest = pl.min_horizontal(IS_VISUAL.sum(), (~IS_VISUAL).sum()).over("method", "cluster")
        panel = int(np.quantile(votes.select(fewest).to_series(), 0.4, method="lower"))
        return cls(votes, votes.filter(fewest >= panel).filter(panel > TURN), panel)

    def rounds(self, text: float, visual: float) -> pl.DataFrame:
        text_rounds, visual_rounds = (int(np.ceil(share * self.panel - 1e-9)) for share in (text, visual))
        return self.full.filter(pl.when(IS_VISUAL).then(visual_rounds).otherwise(text_rounds) > TURN)

    def stopped(self, text: float = 1, visual: float = 1) -> pl.DataFrame:
        asked = self.full.filter(replay(Votes.of(self.full), "exact", 80).asked)
        return asked.join(self.rounds(text, visual), on=[*ITEM, "judge"], how="semi", maintain_order="left")

    def closed(
        self, votes: pl.DataFrame, *, stop: bool = False, agreement: int | None = None, leave_out: bool = False
    ) -> Evaluation:
        facts = StudyFacts(panel=self.panel, closed=True, stop="exact" if stop else None)
        gone = pl.col("judge") == (votes.filter(IS_VISUAL)["judge"][0] if leave_out else "")
        settings = EvaluationSettings(agreement=agreement)
        return evaluate(votes.filter(~gone), None, settings, facts, left_out=votes.filter(gone))


ENDINGS: dict[str, Callable[[Study], Evaluation]] = {
    "Full, equal panels": lambda s: s.closed(s.full),
    "Every vote, in uneven panels": lambda s: evaluate(s.every_vote),
    "One arm a vote short": lambda s: evaluate(s.rounds(1, 1 - 1 / s.panel)),
    "Closed at 70% against 50%": lambda s: s.closed(s.rounds(0.7, 0.5)),
    "Closed, one judge left out": lambda s: s.closed(s.full, leave_out=True),
    "Stopped": lambda s: s.closed(s.stopped(), stop=True),
    "Stopped, read at 90%": lambda s: s.closed(s.stopped(), stop=True, agreement=90),
    "Stopped, read at 75%": lambda s: s.closed(s.stopped(), stop=True, agreement=75),
    "Stopped, read at 60%": lambda s: s.closed(s.stopped(), stop=True, agreement=60),
    "Stopped, one judge left out": lambda s: s.closed(s.stopped(), stop=True, leave_out=True),
    "Stopped, closed at 40%": lambda s: s.closed(s.stopped(0.4, 0.4), stop=True),
    "Stopped, one arm closed at 70%": lambda s: s.closed(s.stopped(1, 0.7), stop=True),
    "Stopped by the predictive rule": lambda s: evaluate(s.full, settings=EvaluationSettings(stop="predictive")),
}


def simulated(world: World, random: np.random.Generator) -> pl.DataFrame:
    return world.draw_votes(world.draw_clusters(random)[0], random)


def fake_arms(votes: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """Real judges dealt into two arms and put in a new order, and their items dealt into two methods."""
    judge, cluster = (votes[name].rank("dense").to_numpy() - 1 for name in ("judge", "cluster"))
    arrival = random.permutation(judge.max() + 1)[judge]
    return votes.with_columns(
        arm=pl.Series(["text", "visual"]).gather(arrival % 2),
        question=pl.lit("geo"),
        method=pl.Series(METHODS).gather(random.permutation(cluster.max() + 1)[cluster] % 2),
    )[np.argsort(arrival, kind="stable")]


def sources(crowd: dict[str, pl.DataFrame], topics: Path) -> dict[str, Source]:
    found: dict[str, Source] = {
        "simulated": partial(simulated, World(judges=20)),
        "simulated, few relevant": partial(simulated, World(judges=30, level=0, level_spread=1.5)),
    }
    found |= {name: partial(fake_arms, votes) for name, votes in crowd.items()}
    if topics.is_file():
        yes = pl.when(pl.col("choice").is_in(["right", "3"])).then(pl.lit("specific")).otherwise(pl.lit("none"))
        votes = pl.read_csv(topics, infer_schema=False).with_columns(
            choice=yes, cluster=pl.col("method") + pl.col("cluster")
        )
        for (question,), own in votes.group_by("question", maintain_order=True):
            found[f"topics, {question}"] = partial(fake_arms, own.select("cluster", "judge", "choice"))
    return found


def full_shares(study: Study, agreement: int) -> pl.DataFrame:
    passes = is_relevant((pl.col("choice") != "none").sum(), pl.len(), agreement)
    return study.full.group_by(ITEM).agg(truth=passes).group_by(GROUP).agg(pl.mean("truth"))


def errors(study: Study, result: Evaluation) -> Iterator[tuple[str, list]]:
    """Each figure's errors in one study, and whether each test found an effect."""
    shares = result.shares.join(full_shares(study, result.analysis.agreement), on=GROUP)
    effects = result.table("picture_effect").frame.filter(pl.col("method").is_in(METHODS))
    labelled = effects.filter(measure="share relevant")
    if result.analysis.stop_rule:  # else a share speaks for the panels that it has
        yield "share", (shares["share"] - shares["truth"]).filter(shares["arm"] == "visual").drop_nulls().to_list()
    if labelled.height:
        by_arm = dict(shares.group_by("arm").agg(pl.mean("truth")).iter_rows())
        yield "effect", (labelled["difference"] - (by_arm["visual"] - by_arm["text"])).to_list()
    yield "pictures", (labelled["p_judges"].drop_nulls() < 0.05).to_list()
    yield "yes", (effects.filter(measure="judges saying yes")["p_judges"].drop_nulls() < 0.05).to_list()
    gaps = result.table("method_differences").frame.filter(measure="share relevant")
    yield "methods", (gaps["p_clusters"].drop_nulls() < 0.05).to_list()


def measure(source: Source, studies: int, seed: int) -> dict[tuple[str, str], tuple[float, float]]:
    """By ending and figure: the mean error or rate of false effects, and the share of studies that gave the figure."""
    random = np.random.default_rng(seed)
    found: dict[tuple[str, str], list] = defaultdict(list)
    for _ in range(studies):
        study = Study.of(source(random))
        for ending, ended in ENDINGS.items():
            for figure, values in errors(study, ended(study)):
                found[ending, figure] += [np.mean(values)] if values else []
    return {key: (float(np.mean(values)), len(values) / studies) for key, values in found.items() if values}


def report(sets: dict[str, Source], studies: int, workers: int) -> Iterator[str]:
    with ProcessPoolExecutor(workers, get_context("spawn"), threadpool_limits, (1,)) as pool:
        results = dict(zip(sets, pool.map(measure, sets.values(), repeat(studies), range(len(sets))), strict=True))
    yield f"## Untidy endings\n\n{studies:,} studies for each set of votes, with two tests of each kind in a study.\n"
    kinds = {"share": "Bias of a share", "effect": "Bias of the picture effect", "pictures": "False picture effects"}
    kinds |= {"yes": "The same, by share of yes", "methods": "False gaps between methods"}
    yield head("Ending", "Votes", "Effect given", *kinds.values(), "Met")
    for ending in ENDINGS:
        for name, found in results.items():
            given = {kind: found[ending, kind] for kind in kinds if (ending, kind) in found}
            values = {kind: value for kind, (value, often) in given.items() if often >= FEWEST_GIVEN}
            biases = {kind: f"{100 * values[kind]:+.1f}" for kind in values if kind in BIASES}
            cells = (biases.get(kind) or (f"{values[kind]:.1%}" if kind in values else "") for kind in kinds)
            fine = all(
                abs(value) < MOST_BIAS if kind in biases else value <= MOST_FALSE for kind, value in values.items()
            )
            yield row(
                ending, name, f"{given.get('effect', (0, 0))[1]:.0%}", *cells, met(fine) if values else "withheld"
            )
