"""Whether a tag's users are spread otherwise than users in general, by more than chance would have it.

By chance, a tag's users would be a random draw from all users. Two tests share the error rate: one looks for a window
with too many of them, and one for a pattern that is spread thinly over many bins. Both are bounds in closed form, so
nothing is simulated and no seed matters.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from clustering.core.patterns.windows import Windows
from clustering.core.relating.vectors import row_sums
from clustering.core.settings import FALSE_DISCOVERY_RATE
from tagstudy.common.threads import in_threads

WINDOWS_PART = 0.9  # of the error rate
CONCENTRATIONS = (1, 8)  # of the Dirichlet priors, for each user of the tag
AMPLE_USERS = 20
ENTRIES_AT_ONCE = 2**18


@dataclass(frozen=True)
class Evidence:
    """An entry for each tag."""

    log_p: np.ndarray  # weighted; the lower, the better the evidence
    q_values: np.ndarray  # NaN for a tag that could not be tested

    @property
    def has_pattern(self) -> np.ndarray:
        return self.q_values <= FALSE_DISCOVERY_RATE


def weigh_evidence(windows: Windows) -> Evidence:
    votes, users, total = windows.votes, windows.users, windows.everyone.sum()
    scales = [(holds, windows.everyone @ holds) for holds in map(windows.at, windows.scales)]

    def test(rows: slice) -> np.ndarray:
        some = votes[rows]
        least = _scattered(some, users[rows], windows.everyone, total) - np.log(1 - WINDOWS_PART)
        for holds, everyone in scales:
            weight = WINDOWS_PART / len(scales) / max(everyone.sum(), 1)
            least = np.minimum(least, _fullest(some @ holds, users[rows], everyone, total, weight))
        return least

    log_p = np.concatenate(list(in_threads(test, row_parts(votes))))
    tested, q_values = users > 1.5, np.full(len(users), np.nan)  # one user can show nothing
    # Tags of two or three users are many and can seldom show anything, so the others get more of the error rate.
    parts_of_rate = np.minimum(users[tested], AMPLE_USERS)
    log_p[tested] -= np.log(parts_of_rate * len(parts_of_rate) / parts_of_rate.sum())
    log_p = (log_p.clip(max=0) * tested).round(6)
    q_values[tested] = [float(f"{q:.4g}") for q in benjamini_hochberg(np.exp(log_p[tested]))]
    return Evidence(log_p, q_values)


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """As `scipy.stats.false_discovery_control`, whose import alone takes longer than a small run's tests."""
    order = np.argsort(p_values)[::-1]
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return q_values


def row_parts(matrix: sparse.csr_array) -> list[slice]:
    """Stretches of rows that are small enough to work on at once."""
    starts = np.unique(matrix.indptr[:-1] // ENTRIES_AT_ONCE, return_index=True)[1].tolist()
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], matrix.shape[0]], strict=True)]


def _fullest(
    votes: sparse.csr_array, users: np.ndarray, everyone: np.ndarray, total: float, weight: float
) -> np.ndarray:
    """Each tag's log p-value by its most surprising window: a binomial tail, under a weighted Bonferroni correction.

    A window has `weight` of the error rate for each vote of `everyone` in it, so a lone user in a lonely cell is no
    surprise.
    """
    sizes = np.diff(votes.indptr)
    seen, usual = votes.data, everyone.take(votes.indices)
    # Users of the tag may have spent most of their votes elsewhere, but they were there.
    np.maximum(usual, seen, out=usual)
    over = np.flatnonzero((seen > 1) & (usual * np.repeat(users, sizes) < seen * (total * (1 - 1e-9))))
    row = np.repeat(np.arange(len(sizes)), np.diff(np.searchsorted(over, votes.indptr)))
    seen, n, chance = seen.take(over), users.take(row), usual.take(over) / total
    rest = (n - seen).clip(1e-300)
    chernoff = -seen * np.log(seen / (n * chance)) - rest * np.log(rest / (n * (1 - chance)))
    log_weight = np.log(weight * chance * total)
    best = np.full(len(users), np.inf)
    np.minimum.at(best, row, chernoff - log_weight)
    near = np.flatnonzero(chernoff - log_weight <= best[row] + 2)  # the exact tail is slow
    tail = special.betainc(seen[near], rest[near] + 1, chance[near])
    log_tail = np.log(tail, out=chernoff[near], where=tail > 1e-300)
    log_p = np.full(len(users), np.inf)
    np.minimum.at(log_p, row[near], log_tail - log_weight[near])
    return log_p


def _scattered(votes: sparse.csr_array, users: np.ndarray, everyone: np.ndarray, total: float) -> np.ndarray:
    """Each tag's log p-value by how often its users meet in any bins: one over a Dirichlet-multinomial Bayes factor."""
    n = np.maximum(users, 1)
    expected = np.repeat(n, np.diff(votes.indptr)) * np.maximum(everyone.take(votes.indices), votes.data) / total
    counted = np.flatnonzero(votes.data != 1)  # a bin with one whole vote adds nothing
    expected, seen = expected.take(counted), votes.data.take(counted)
    factors, in_bins = [], np.zeros(votes.nnz)
    for concentration in CONCENTRATIONS:
        prior = concentration * expected
        in_bins[counted] = special.gammaln(prior + seen) - special.gammaln(prior) - seen * np.log(prior)
        in_all = special.gammaln(concentration * n + users) - special.gammaln(concentration * n)
        factors.append(row_sums(votes, in_bins) - in_all + users * np.log(concentration * n))
    return np.log(len(factors)) - special.logsumexp(factors, axis=0)
