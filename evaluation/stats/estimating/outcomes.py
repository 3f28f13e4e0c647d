"""What is measured of each item, with how much new judges would move it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import bdtrc, expit, ndtri, softmax

from evaluation.stats.estimating.panels import chance_to_pass, log_choose
from evaluation.stats.inputs.votes import GROUP, Votes
from evaluation.stats.labelling.labels import yes_needed

LOG_ODDS = np.linspace(-5, 5, 41)
RATES = expit(LOG_ODDS)  # an item's chance of a yes
FEWEST_FOR_TREND = 10
SMALL_PANEL = 10
SHARPENINGS = 8  # fewer leave part of the bias, and more add only noise
FEW = 0.125  # the share of judges at which `Outcome.swing` is measured


@dataclass(frozen=True)
class Outcome:
    """One measure of every item."""

    value: np.ndarray  # NaN where there is none
    noise: np.ndarray  # its variance under a new panel
    influence: sparse.csr_array  # items x judges: how far each vote moved it, against a typical vote
    swing: np.ndarray  # items x 2: its slope in the share of judges who always say no, and who always say yes
    judges: np.ndarray  # votes per item
    binary: bool  # a label, or the chance of one

    @cached_property
    def influence_squared(self) -> np.ndarray:
        return self.influence.power(2).sum(axis=1)

    def has_panel(self, rows: np.ndarray) -> bool:
        """With one judge an item, nothing tells how judges differ."""
        return bool((self.judges[rows] > 1).any())


def mean_outcome(votes: Votes, values: np.ndarray) -> Outcome:
    """Each item's mean of a value per vote, from 0 to 1: its share of yes votes, or its score."""
    judges = votes.judges_per_item
    mean = np.divide(votes.by_item(values), judges, out=np.full(len(judges), np.nan), where=judges > 0)
    influence = (values - mean[votes.item]).round(12) / np.sqrt(np.maximum(judges * (judges - 1), 1))[votes.item]
    swing = np.column_stack([-mean, 1 - mean])
    return Outcome(mean, votes.by_item(influence**2), votes.matrix(influence), swing, judges, binary=False)


def label_outcome(
    votes: Votes, labels: np.ndarray, panels: np.ndarray, agreement: int, rankings: Iterable[np.ndarray] = ()
) -> Outcome:
    """Each item's label by a panel of `panels` judges, or the chance that it is "relevant".

    An item with more votes than that counts for the chance that a random panel of them passes it. One with fewer
    counts for its label or, where that is NaN, for the chance that the missing votes would make it pass.

    A label is a step function of the votes, so its noise and each vote's influence are averaged over what the
    item's chance of a yes may be, given its votes and the other items'. `rankings` are lists of items in an
    order that may foretell that chance: 18 of 20 is surer at the top of a good ranking than in its middle.
    """
    judges = votes.judges_per_item
    ranking, score = np.full(len(judges), -1), np.zeros(len(judges))
    for number, rows in enumerate(rankings):
        if len(rows) >= FEWEST_FOR_TREND:
            ranking[rows], score[rows] = number, ndtri((np.arange(len(rows)) + 0.5) / len(rows)).round(1)

    # Items alike in all of these are computed once, so memory doesn't grow with their number.
    traits = pl.DataFrame(
        {"ranking": ranking, "score": score + 0.0, "panel": panels, "n": judges, "y": votes.yes_per_item}
    )
    kinds = traits.group_by(traits.columns).len().sort(traits.columns).with_row_index()
    kind = traits.join(kinds, on=traits.columns, maintain_order="left")["index"].to_numpy()
    _, ranking, score, panel, n, y, count = (column.to_numpy() for column in kinds)

    likelihood = softmax(np.outer(y, np.log(RATES)) + np.outer(n - y, np.log1p(-RATES)), axis=1)
    prior = _common_prior(likelihood, count * (n > 0))
    common = _normalised(likelihood * prior)
    posterior = common.copy()
    missing, short = np.maximum(panel - n, 0)[:, None], (yes_needed(panel, agreement) - y)[:, None]
    chances = (posterior * bdtrc(np.clip(short - 1, -1, missing), missing, RATES)).sum(axis=1)
    for number in np.unique(ranking[ranking >= 0]):
        own = ranking == number
        posterior[own] = _posterior_along(likelihood[own], posterior[own], score[own], count[own])
    sizes, size = np.unique(np.maximum(panel, 1), return_inverse=True)
    needed = yes_needed(sizes[:, None], agreement)
    relevant = bdtrc(needed - 1, sizes[:, None], RATES)
    pivotal = pivotal_chance(sizes[:, None], needed, RATES)[size]
    lost, others = np.empty_like(pivotal), np.maximum(np.maximum(n, panel) - 1, 0)
    for number in np.unique(others):
        lost[others == number] = sharpening(pivotal[others == number], prior, count_chances(number, RATES))
    influences = []
    for said, chance in enumerate((1 - RATES, RATES)):
        rest = _normalised(posterior / chance)  # the other votes' posterior
        restored = (_normalised(common / chance) * lost).sum(axis=1)
        influences.append((rest * pivotal) @ (said - RATES) + restored * (said - rest @ RATES))
    # A stopped item's judges stand partly for those never asked: this power gives about the variance that full
    # panels give, on real and simulated votes.
    scale = (panel / np.maximum(n, 1)) ** np.where(panel > n, 0.6, 1)
    influence = _centred(votes, panels, (np.array(influences) * scale)[votes.yes.astype(int), kind[votes.item]])
    noise = (posterior * (relevant * (1 - relevant))[size]).sum(axis=1)
    cut = (n > panel) & (panel > 0)
    for given, drawn in set(zip(n[cut].tolist(), panel[cut].tolist(), strict=True)):
        own, passing = (n == given) & (panel == drawn), chance_to_pass(given, drawn, agreement)
        chances[own], noise[own] = passing[y[own]], posterior[own] @ _variance(passing)
    swing = [
        (posterior * (bdtrc(needed - 1, sizes[:, None], RATES + FEW * (said - RATES)) - relevant)[size]).sum(axis=1)
        for said in (0, 1)
    ]
    value = np.where(np.isnan(labels) | (judges > panels), chances[kind].clip(0, 1), labels)
    value[panels == 0] = np.nan
    return Outcome(value, noise[kind], votes.matrix(influence), np.transpose(swing)[kind] / FEW, judges, binary=True)


def sharpening(values: np.ndarray, prior: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """What to add to `values`, which have an entry per rate, so that their posterior mean is nearly unbiased.

    A posterior mean blurs: it credits votes on clear items with some of the influence that belongs to close ones.
    Judges who differ most on the close ones, as guessers do, then seem more alike than they are. So what the blur
    loses is added back, round after round (Tukey's twicing). `chances` is counts of yes votes x rates.
    """
    posterior = _normalised(chances * prior + 1e-300)
    lost, total = values, np.zeros_like(values)
    for _ in range(SHARPENINGS):
        lost = lost - lost @ posterior.T @ chances
        total += lost
    return total


def _centred(votes: Votes, panels: np.ndarray, influence: np.ndarray) -> np.ndarray:
    """Less the mean of its arm, question and method, with Bessel's correction.

    A small panel says little of its item, so its votes all seem to push one way. Summed over a judge's many items,
    that would pass for the judge's own leniency, and hide real differences. Such votes are in effect measured against
    the whole group's judges, whose number then sets the correction.
    """
    group = votes.items.select(pl.struct(GROUP).rank("dense")).to_series().to_numpy().astype(np.int64)[votes.item]
    mean = np.bincount(group, influence) / np.maximum(np.bincount(group), 1)
    people = max(len(votes.judges), 1)
    in_group = np.bincount(pl.Series(group * people + votes.judge).unique().to_numpy() // people)[group]
    judges = votes.judges_per_item[votes.item]
    judges = np.where(judges < panels[votes.item], judges, np.maximum(judges, np.minimum(in_group, SMALL_PANEL)))
    return (influence - mean[group]).round(12) * np.sqrt(judges / np.maximum(judges - 1, 1))


def _variance(values: np.ndarray) -> np.ndarray:
    """For each of RATES: the variance of a figure that has these values at 0, 1, 2... yes votes."""
    chance = count_chances(len(values) - 1, RATES)
    return np.maximum(values**2 @ chance - (values @ chance) ** 2, 0)


def count_chances(judges: int, rate: np.ndarray) -> np.ndarray:
    """The chance of 0, 1, 2... yes votes, by each rate."""
    yes = np.arange(judges + 1)[:, None]
    return np.exp(log_choose(judges, yes) + yes * np.log(rate) + (judges - yes) * np.log1p(-rate))


def pivotal_chance(panel: Any, needed: Any, rate: np.ndarray) -> np.ndarray:
    """The chance that the other judges leave the label to one vote."""
    ways = log_choose(panel - 1, needed - 1)
    return np.exp(ways + (needed - 1) * np.log(rate) + (panel - needed) * np.log1p(-rate))


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=1, keepdims=True)


def _common_prior(likelihood: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Empirical Bayes over RATES. A few rounds from a flat start, and a few flat items, keep it smooth."""
    prior = np.ones(len(RATES))
    for _ in range(15):
        prior = prior * (count / (likelihood @ prior) @ likelihood) + 4 / len(RATES)
    return prior


def _posterior_along(likelihood: np.ndarray, posterior: np.ndarray, score: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Empirical Bayes with log odds scattered about a straight line in the normal score of rank."""
    for _ in range(3):
        levels = posterior @ LOG_ODDS
        line = count @ levels / count.sum() + score * (count * score @ levels) / (count @ score**2)
        gaps = (LOG_ODDS - line[:, None]) ** 2
        variance = (count @ (posterior * gaps).sum(axis=1) + 4) / (count.sum() - 1)
        posterior = _normalised(likelihood * (1 + gaps / (8 * variance)) ** -5.5)  # Student's t: outliers happen
    return posterior
