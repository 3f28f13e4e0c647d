"""How well a number of the clusters follows their scores, and how well the judges follow each other."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from evaluation.stats.estimating.intervals import NO_INTERVAL, Interval, Spread
from evaluation.stats.estimating.outcomes import Outcome
from evaluation.stats.inputs.votes import Votes

FEWEST_CLUSTERS = 5
SPLITS = 50
SURE = 0.999  # Fisher's scale has no place for a perfect correlation
Column = TypeVar("Column", pl.Series, pl.Expr)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _ranked(values: Column) -> Column:
    """Rounded, since two means of equal votes can differ in their last digit."""
    return values.round_sig_figs(12).rank()


def _ranks(values: np.ndarray) -> np.ndarray:
    return _ranked(pl.Series(values)).to_numpy()


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """NaN for too few values, or if one side has no two that differ."""
    a, b = _ranks(first), _ranks(second)
    if len(a) < FEWEST_CLUSTERS or not (a.std() and b.std()):
        return np.nan
    return float(np.clip(_standard(a) @ _standard(b) / len(a), -1, 1))


def rank_correlation(outcome: Outcome, rows: np.ndarray, values: np.ndarray) -> tuple[float, Interval]:
    """Spearman's correlation of these items' outcomes with `values`, and its interval over new clusters and judges.

    On Fisher's scale, the variance is Bonett and Wright's (2000) plus the covariance that shared judges bring.
    """
    scores, count = outcome.value[rows], len(rows)
    rho = spearman(scores, values)
    if np.isnan(rho) or not outcome.has_panel(rows):
        return rho, NO_INTERVAL
    centre = float(np.clip(rho, -SURE, SURE))
    slopes = (_standard(_ranks(values)) - rho * _standard(_ranks(scores))) / (count * scores.std())
    margin = Spread.of(outcome, rows, slopes / (1 - centre**2)).margin((1 + rho**2 / 2) / (count - 3))
    low, high = np.tanh(np.arctanh(centre) + np.array([-margin, margin]))
    return rho, Interval(min(low, rho), max(high, rho))


@dataclass(frozen=True)
class Halves:
    """Each item's mean score from either half of the judges, for many ways to halve them: items x splits."""

    first: np.ndarray
    second: np.ndarray

    @classmethod
    def of(cls, votes: Votes, rows: np.ndarray) -> "Halves":
        """Of the items in `rows`. The splits are seeded, so the same votes always give the same figure."""
        given, scores = (votes.matrix(values)[rows] for values in (np.ones(len(votes)), votes.score))
        judges = np.flatnonzero(given.sum(axis=0))
        sides = np.tile(np.arange(len(judges))[:, None] % 2, SPLITS)
        sides = np.random.default_rng(0).permuted(sides, axis=0)
        with np.errstate(invalid="ignore"):
            return cls(*((scores[:, judges] @ side) / (given[:, judges] @ side) for side in (sides, 1 - sides)))

    def correlation(self, keep: np.ndarray | slice = slice(None)) -> float:
        """Spearman's, between the halves, as a mean over the splits."""
        first, second = self.first[keep], self.second[keep]
        both = ~np.isnan(first + second)
        means = pl.DataFrame({"split": np.nonzero(both)[1], "first": first[both], "second": second[both]})
        ranks = _ranked(pl.col("first")), _ranked(pl.col("second"))
        splits = means.group_by("split", maintain_order=True).agg(pl.len(), rho=pl.corr(*ranks))
        found = splits.filter(pl.col("len") >= FEWEST_CLUSTERS)["rho"].drop_nans().to_numpy()
        return float(found.clip(-1, 1).mean()) if len(found) else np.nan


def reliability(split_half: float) -> float:
    """How two whole panels would correlate, by Spearman and Brown. Its root is the ceiling for any statistic."""
    return max(2 * split_half / (1 + abs(split_half)), 0.0)
