"""k-means on a Gram matrix, at a cost that does not depend on the number of dimensions."""

import math
from copy import copy

import numpy as np

from clustering.core.relating.gram import membership
from tagstudy.common.compiled import compiled
from tagstudy.common.threads import in_threads

MOST_ROUNDS = 300
SIDE_BY_SIDE_VECTORS = 5000  # with fewer, the starts' threads would mostly wait for each other
TINY = 1e-6  # of a vector's squared length: what float32 dot products cannot tell from zero


def kmeans(gram: np.ndarray, k: int, seed: int, *, starts: int = 5, patience: int = 8) -> np.ndarray:
    """A label from 0 for each vector. There are fewer than k clusters only if fewer vectors differ.

    Each start is greedy k-means++ and Lloyd's rounds. The best is then improved by moving whole centres, until
    `patience` tries in a row fail, and last by moving single vectors.
    """
    rng = np.random.default_rng(seed)
    each = in_threads if len(gram) > SIDE_BY_SIDE_VECTORS else map
    firsts = (_first_labels(gram, k, rng) for _ in range(starts))  # drawn in this thread, and so in order
    tries = each(lambda labels: Partition(gram, labels).settle(), firsts)
    best = min(tries, key=lambda partition: partition.inertia)
    failures = 0
    while failures < min(patience, len(best.sizes) - 1):
        moved = best.with_centre_moved(failures, rng).settle()
        if moved.inertia < best.inertia * (1 - 1e-4) - TINY:
            best, failures = moved, 0
        else:
            failures += 1
    return np.unique(best.polish().labels, return_inverse=True)[1]


def _distances_to(gram: np.ndarray, lengths: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Squared distances from some vectors to all."""
    distances = lengths[rows, None] + lengths - 2 * gram[rows]
    return distances * (distances > TINY * lengths)


def _best_centre(
    gram: np.ndarray, lengths: np.ndarray, nearest: np.ndarray, trials: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw vectors by their squared distance from a centre; return the distances to the one that lowers it most."""
    passed = np.cumsum(nearest, dtype=np.float64)
    drawn = np.searchsorted(passed, rng.random(trials) * passed[-1], side="right").clip(max=len(gram) - 1)
    distances = _distances_to(gram, lengths, drawn)
    return distances[np.minimum(distances, nearest).sum(axis=1, dtype=np.float64).argmin()]


def _first_labels(gram: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    lengths, labels = gram.diagonal().copy(), np.zeros(len(gram), np.intp)
    nearest = _distances_to(gram, lengths, rng.integers(len(gram), size=1))[0]
    for cluster in range(1, k):
        if not nearest.any():
            break
        distances = _best_centre(gram, lengths, nearest, 2 + int(math.log(k)), rng)
        labels[distances < nearest] = cluster
        np.minimum(nearest, distances, out=nearest)
    return labels


class Partition:
    """Labels, with the sums that give any vector's distance to any centroid."""

    def __init__(self, gram: np.ndarray, labels: np.ndarray) -> None:
        self.gram, self.labels = gram, labels
        self.lengths = gram.diagonal().astype(np.float64)
        self.everyone = np.arange(len(gram))
        self.sizes = np.bincount(labels)
        # sums[c, i] is vector i's dot product with the sum of cluster c.
        self.sums = (membership(labels, len(self.sizes)) @ gram).astype(np.float64)

    def _squared_sums(self) -> np.ndarray:
        return np.bincount(self.labels, self.sums[self.labels, self.everyone], len(self.sizes))

    @property
    def inertia(self) -> float:
        return float(self.lengths.sum() - (self._squared_sums() / np.maximum(self.sizes, 1)).sum())

    def _lines(self) -> tuple[np.ndarray, np.ndarray]:
        """For each cluster, the slope and the intercept that turn its `sums` into `_scores`."""
        sizes = np.maximum(self.sizes, 1)
        return -2 / sizes, np.where(self.sizes > 0, self._squared_sums() / sizes**2, np.inf)

    def _scores(self) -> np.ndarray:
        """Clusters x vectors of squared distance, less the vector's own squared length."""
        slopes, intercepts = self._lines()
        return self.sums * slopes[:, None] + intercepts[:, None]

    def _move(self, rows: np.ndarray, targets: np.ndarray) -> None:
        _shift_sums(self.gram, self.sums, rows, self.labels[rows], targets)
        self.labels[rows] = targets
        self.sizes = np.bincount(self.labels, minlength=len(self.sizes))

    def settle(self) -> "Partition":
        """Lloyd's rounds, until no vector has a nearer centroid."""
        for _ in range(MOST_ROUNDS):
            slopes, intercepts = self._lines()
            own = self.sums[self.labels, self.everyone] * slopes[self.labels] + intercepts[self.labels]
            nearest, least = _nearest(self.sums, slopes, intercepts)
            rows = np.flatnonzero(least < own - TINY * self.lengths)
            if len(rows):
                self._move(rows, nearest[rows])
                continue
            spare = np.where(self.sizes[self.labels] > 1, own + self.lengths * (1 - 10 * TINY), 0)
            if self.sizes.all() or spare.max() <= 0:
                break
            self._move(np.array([spare.argmax()]), np.array([self.sizes.argmin()]))
        return self

    def with_centre_moved(self, rank: int, rng: np.random.Generator) -> "Partition":
        """A copy in which the centre that is `rank`-th cheapest to lose starts again where one is most wanted."""
        distances = (self._scores() + self.lengths).clip(0)
        own = distances[self.labels, self.everyone]
        distances[self.labels, self.everyone] = np.inf
        other = distances.min(axis=0)
        lost = np.argsort(np.bincount(self.labels, other - own, len(self.sizes)), kind="stable")[rank]
        orphans = self.labels == lost
        labels = self.labels.copy()
        labels[orphans] = distances[:, orphans].argmin(axis=0)
        to_new = _best_centre(self.gram, self.lengths, np.where(orphans, 0, own), 16, rng)
        labels[to_new < np.where(orphans, other, own)] = lost

        moved = copy(self)
        moved.labels, moved.sums = self.labels.copy(), self.sums.copy()
        if len(rows := np.flatnonzero(labels != self.labels)):
            moved._move(rows, labels[rows])
        return moved

    def polish(self) -> "Partition":
        """Hartigan's rule: move a vector whenever that lowers the total, counting the shift of both centroids."""
        for _ in range(MOST_ROUNDS):
            sizes, squared = self.sizes.astype(np.float64), self._squared_sums()
            distances = self._scores() + self.lengths
            saved = (
                distances[self.labels, self.everyone] * np.where(sizes > 1, sizes / (sizes - 1).clip(1), 0)[self.labels]
            )
            distances *= (sizes.clip(1) / (sizes + 1))[:, None]
            distances[self.labels, self.everyone] = np.inf
            hopeful = np.flatnonzero(distances.min(axis=0) < saved - TINY * self.lengths)
            if not _move_if_better(hopeful, self.gram, self.lengths, self.labels, self.sizes, self.sums, squared):
                break
        return self


@compiled
def _nearest(sums: np.ndarray, slopes: np.ndarray, intercepts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each vector, the first cluster with the least score, and that score."""
    nearest, least = np.zeros(sums.shape[1], np.intp), np.empty(sums.shape[1])
    least[:] = np.inf
    for cluster in range(len(sums)):
        slope, intercept = slopes[cluster], intercepts[cluster]
        for row in range(len(least)):
            score = sums[cluster, row] * slope + intercept
            if score < least[row]:
                nearest[row], least[row] = cluster, score
    return nearest, least


@compiled
def _shift_sums(gram: np.ndarray, sums: np.ndarray, rows: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> None:
    change = np.zeros(len(gram), np.float32)
    for cluster in range(len(sums)):
        is_touched = False
        for move in range(len(rows)):
            row, sign = rows[move], np.float32(int(targets[move] == cluster) - int(sources[move] == cluster))
            if sign:
                is_touched = True
                for other in range(len(gram)):
                    change[other] += sign * gram[row, other]
        for other in range(len(gram) * is_touched):
            sums[cluster, other] += change[other]
            change[other] = 0


@compiled
def _move_if_better(
    rows: np.ndarray,
    gram: np.ndarray,
    lengths: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
    squared: np.ndarray,
) -> bool:
    """One vector after the other. Returns whether any moved."""
    any_moved = False
    for row in rows:
        source, length = labels[row], lengths[row]
        if sizes[source] < 2:
            continue
        target, best, joined = source, -np.inf, 0.0
        for cluster in range(len(sizes)):
            with_row = squared[cluster] + 2 * sums[cluster, row] + length
            gain = with_row / (sizes[cluster] + 1) - squared[cluster] / max(sizes[cluster], 1)
            if gain > best and cluster != source:
                target, best, joined = cluster, gain, with_row
        left = squared[source] - 2 * sums[source, row] + length
        if best + left / (sizes[source] - 1) - squared[source] / sizes[source] <= TINY * length:
            continue
        squared[source], squared[target] = left, joined
        for other in range(len(gram)):
            sums[source, other] -= gram[row, other]
        for other in range(len(gram)):
            sums[target, other] += gram[row, other]
        sizes[source] -= 1
        sizes[target] += 1
        labels[row], any_moved = target, True
    return any_moved
