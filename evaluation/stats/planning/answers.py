"""How judges are taken to answer, and what that makes of one method's clusters before one panel."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import bdtrc, expit, softmax

from evaluation.stats.estimating.outcomes import FEW, SMALL_PANEL, count_chances, pivotal_chance, sharpening
from evaluation.stats.labelling.labels import yes_needed

REFERENCE_PANEL = 20
_LEVELS, _LENIENCIES = np.linspace(-5, 5, 301), np.linspace(-4, 4, 25)  # in standard deviations
LEVEL_WEIGHTS, LENIENCY_WEIGHTS = softmax(-(_LEVELS**2) / 2), softmax(-(_LENIENCIES**2) / 2)


@dataclass(frozen=True, eq=False)
class Side:
    """One side of a comparison. Its outcome is a label or a mean score, from 0 to 1."""

    panel: int
    expected: np.ndarray  # per level of cluster: the outcome's mean
    noise: float  # its variance under a new panel
    sway: np.ndarray  # per leniency: how far a whole panel of such judges would move it, to first order
    seen_sway: np.ndarray  # what the report will make of that from the votes
    by_vote: float  # the variance that it will put down to single votes
    binary: bool
    swing: tuple[float, ...] = (0.0, 0.0)  # as in `Outcome`
    taste: float = 0  # as in `Scores`

    @property
    def mean(self) -> float:
        return float(LEVEL_WEIGHTS @ self.expected)

    @property
    def variance(self) -> float:
        """Over new clusters and new judges."""
        return float(LEVEL_WEIGHTS @ self.expected**2) - self.mean**2 + self.noise


def moved(value: float, gain: float) -> float:
    """`value` plus `gain` or, where that would leave the scale, less it."""
    return value + gain if value + gain < 1 else max(value - gain, 0.005)


@dataclass(frozen=True)
class Labels:
    """A judge says yes with chance expit(level of the cluster + their own leniency), both normal."""

    share: float = 0.4  # of clusters that the reference panel calls relevant
    cluster_spread: float = 2.0
    judge_spread: float = 0.7
    agreement: int = 80

    def chances(self, level: float) -> np.ndarray:
        """Levels x leniencies."""
        return expit(level + self.cluster_spread * _LEVELS[:, None] + self.judge_spread * _LENIENCIES)

    def level(self, gain: float = 0) -> float:
        """The mean level at which the reference panel's share is `gain` away."""
        return _level(self, moved(self.share, gain))

    def side(self, panel: int, gain: float = 0) -> Side:
        return self.side_at(self.level(gain), panel)

    def side_at(self, level: float, panel: int) -> Side:
        return _labelled(self, level, panel)


@lru_cache(maxsize=1024)
def _level(labels: Labels, share: float) -> float:
    low, high, needed = -30.0, 30.0, yes_needed(REFERENCE_PANEL, labels.agreement)
    for _ in range(18):
        middle = (low + high) / 2
        rate = (labels.chances(middle) @ LENIENCY_WEIGHTS).clip(0, 1)
        low, high = (
            (middle, high) if LEVEL_WEIGHTS @ bdtrc(needed - 1, REFERENCE_PANEL, rate) < share else (low, middle)
        )
    return middle


@lru_cache(maxsize=1024)
def _labelled(labels: Labels, level: float, panel: int) -> Side:
    chance = labels.chances(level)
    rate, needed = (chance @ LENIENCY_WEIGHTS).clip(1e-12, 1 - 1e-12), yes_needed(panel, labels.agreement)
    pivotal, relevant = pivotal_chance(panel, needed, rate), bdtrc(needed - 1, panel, rate)
    swing = (bdtrc(needed - 1, panel, rate + FEW * (said - rate)) - relevant for said in (0, 1))
    seen_sway, by_vote = _as_seen(chance, rate, pivotal, panel)
    return Side(
        panel,
        expected=relevant,
        noise=float(LEVEL_WEIGHTS @ (relevant * (1 - relevant))),
        sway=panel * (LEVEL_WEIGHTS * pivotal) @ (chance - rate[:, None]),
        seen_sway=seen_sway,
        by_vote=by_vote,
        binary=True,
        swing=tuple(float(LEVEL_WEIGHTS @ each) / FEW for each in swing),
    )


def _as_seen(chance: np.ndarray, rate: np.ndarray, pivotal: np.ndarray, panel: int) -> tuple[np.ndarray, float]:
    """As `label_outcome` does, take a vote's influence from what the rest of its panel says of the item."""
    counts = count_chances(panel - 1, rate)
    joint, lost = LEVEL_WEIGHTS * counts, sharpening(pivotal, LEVEL_WEIGHTS, counts)
    slope, offset, restored, typical = (
        joint @ each / (joint.sum(axis=1) + 1e-300) for each in (pivotal, pivotal * rate, lost, rate)
    )
    slope, offset = slope + restored, offset + restored * typical
    of_yes, of_no, with_yes, with_no = slope - offset, -offset, joint @ rate, joint @ (1 - rate)
    mean = with_yes @ of_yes + with_no @ of_no
    variance = with_yes @ of_yes**2 + with_no @ of_no**2 - mean**2
    bessel = 1 + 1 / (max(panel, SMALL_PANEL) - 1)
    return panel * np.sqrt(bessel) * (slope @ joint) @ (chance - rate[:, None]), float(panel * bessel * variance)


@dataclass(frozen=True)
class Scores:
    """A vote's score is its cluster's level, plus its judge's leniency, plus noise: their standard deviations."""

    cluster_spread: float = 0.18
    judge_spread: float = 0.1
    vote_spread: float = 0.27
    taste: float = 0.03  # the part of the noise that one judge repeats for all of a method's clusters

    def side(self, panel: int, gain: float = 0) -> Side:
        noise = (self.judge_spread**2 + self.vote_spread**2) / panel
        sway = self.judge_spread * _LENIENCIES
        return Side(panel, gain + self.cluster_spread * _LEVELS, noise, sway, sway, noise, False, taste=self.taste)


Answers = Labels | Scores
RIGHT_OR_WRONG = Scores(vote_spread=0.4)  # two choices scatter more than the points of a scale
