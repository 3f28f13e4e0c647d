"""Whether a tag's users are spread otherwise than users in general, by more than chance would have it.

By chance, a tag's users would be a random draw from all users. Two tests share the error rate: one looks for a window
with too many of them, and one for a pattern that is spread thinly over many bins. Both are bounds in closed form, so
nothing is simulated and no seed matters.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from clustering.core.counting.sorting import run_starts
from clustering.core.patterns.windows import Windows
from clustering.core.relating.vectors import row_sums
from clustering.core.settings import FALSE_DISCOVERY_RATE
from tagstudy.common.compiled import compiled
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
            least = np.minimum(least, _fullest(some, holds, users[rows], everyone, total, weight))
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
    votes: sparse.csr_array,
    holds: sparse.csr_array,
    users: np.ndarray,
    everyone: np.ndarray,
    total: float,
    weight: float,
) -> np.ndarray:
    """Each tag's log p-value by its most surprising window: a binomial tail, under a weighted Bonferroni correction.

    A window has `weight` of the error rate for each vote of `everyone` in it, so a lone user in a lonely cell is no
    surprise.
    """
    of_bin = holds.indices.reshape(holds.shape[0], holds.nnz // max(holds.shape[0], 1)).view(np.uint32)
    row, seen, usual = _overfull(
        votes.indptr, votes.indices.view(np.uint32), votes.data, of_bin, users, everyone, total
    )
    n, chance = users.take(row), usual / total
    rest = (n - seen).clip(1e-300)
    chernoff = -seen * np.log(seen / (n * chance)) - rest * np.log(rest / (n * (1 - chance)))
    log_weight = np.log(weight * chance * total)
    best = _least(chernoff - log_weight, row, len(users))
    near = np.flatnonzero(chernoff - log_weight <= best[row] + 2)  # the exact tail is slow
    tail = special.betainc(seen[near], rest[near] + 1, chance[near])
    log_tail = np.log(tail, out=chernoff[near], where=tail > 1e-300)
    return _least(log_tail - log_weight[near], row[near], len(users))


def _least(values: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    """Of each row, or infinity if it has none. `rows` ascend."""
    least, firsts = np.full(size, np.inf), np.flatnonzero(run_starts(rows))
    least[rows[firsts]] = np.minimum.reduceat(values, firsts)
    return least


@compiled
def _overfull(
    starts: np.ndarray,
    bins: np.ndarray,
    votes: np.ndarray,
    windows_of_bin: np.ndarray,
    users: np.ndarray,
    everyone: np.ndarray,
    total: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each window with over one vote of a tag, and more than its share: the tag, its votes and everyone's."""
    most = min(len(votes) * windows_of_bin.shape[1], len(users) * len(everyone)) + 1
    rows, seen, usual, size = np.empty(most, np.intp), np.empty(most), np.empty(most), np.uint64(0)
    sums, touched = np.zeros(len(everyone)), np.empty(len(everyone) + 1, np.uint32)
    for row in range(len(users)):
        count = np.uint64(0)
        for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            for column in range(windows_of_bin.shape[1]):
                window = windows_of_bin[bins[place], column]
                touched[count] = window  # overwritten unless it is new, which is quicker than `if`
                count += np.uint64(sums[window] == 0)
                sums[window] += votes[place]
        for place in range(count):
            window = touched[place]
            # Users of the tag may have spent most of their votes elsewhere, but they were there.
            own, others = sums[window], max(everyone[window], sums[window])
            rows[size], seen[size], usual[size], sums[window] = row, own, others, 0
            size += np.uint64((own > 1) & (others * users[row] < own * (total * (1 - 1e-9))))
    return rows[:size], seen[:size], usual[:size]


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
