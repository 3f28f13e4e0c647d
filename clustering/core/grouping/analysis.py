"""From counts to the tables of a run."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from clustering.core.counting.counts import Counts
from clustering.core.grouping.choices import choose_tags, usual_clusters
from clustering.core.grouping.outcome import Outcome
from clustering.core.grouping.spaces import Grouping, space_of
from clustering.core.grouping.stability import stability
from clustering.core.methods import GRAPH_METHODS, VECTOR_METHODS
from clustering.core.patterns.linking import LEFT_OUT
from clustering.core.patterns.verdicts import nothing_found
from clustering.core.progress import Advance
from clustering.core.relating.coverage import possible_methods
from clustering.core.relating.graphs import fit_edge_share
from clustering.core.relating.moments import season_moments, second_moments
from clustering.core.settings import RunSettings
from tagstudy.common.errors import InputError
from tagstudy.common.threads import in_threads

SIDE_BY_SIDE_TAGS = 5000  # with more, one Gram matrix at a time
DIGITS = 14
SLOWEST = "motion"
LEADING = 10  # the members that judges see
CLUSTER_COLUMNS = {
    "method": pl.String,
    "cluster": pl.Int64,
    "second_moment": pl.Float64,
    "rank": pl.Int64,
    "tag": pl.String,
    "season_moment": pl.Float64,
    "users": pl.Int64,
    "q_value": pl.Float64,
}


@dataclass
class Analysis:
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)  # by file name, without .csv
    summary: dict[str, Any] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by method


def analyse(
    counts: Counts,
    requested: RunSettings,
    advance: Advance,
    *,
    known: Mapping[str, Outcome] = {},
    pick: Callable[[list[str]], list[str]] | None = None,
) -> Analysis:
    """Workers can share the methods. Each can `pick` some, and their outcomes are then `known` to the last."""
    settings, source, found = requested.filled(), counts.origin["source"], Analysis()
    if settings.clusters and settings.clusters > len(counts.tags):
        raise InputError(
            f"{source}: there are only {len(counts.tags):,} tags{'' if settings.tags else ' with two or more users'}, "
            f"fewer than the {settings.clusters:,} clusters asked for. Ask for fewer with --clusters."
        )
    if settings.choose_tags:
        if not (judged_by := [name for name in possible_methods(counts, settings)[0] if name in ("geo", "temporal")]):
            raise InputError(f"{source}: --choose-tags needs places or times, and there are none. Give --tags instead.")
        size, found.tables["tag_choice"] = choose_tags(counts, judged_by, settings.clusters or 0)
        counts = counts.top(size)
    methods, notes = possible_methods(counts, settings)
    fitted = {
        "tags": len(counts.tags),
        "cell_size": counts.origin["cell_size"],
        "edge_share": settings.edge_share or fit_edge_share(len(counts.tags)),
    }
    settings = settings.model_copy(update=fitted)

    wanted = methods
    if pick:
        wanted = pick([name for name in methods if _first_k(counts, settings) or name not in GRAPH_METHODS])
    made = dict(known)
    steps = iter(np.linspace(0, 1, len(wanted) * (1 + 2 * settings.stability) + 2)[1:].tolist())
    for method, grouping, outcome in _group(counts, wanted, methods, settings, known):
        advance(next(steps))
        if settings.stability and outcome.made:
            firmness = stability(counts, method, grouping, settings, lambda: advance(next(steps)))
            outcome.members = _cluster_table(counts, method, grouping, outcome.tags, firmness)
        made[method] = outcome
    outcomes = found.outcomes = {method: made[method] for method in wanted}
    notes += [
        f"Too few tags differ by {method} for {outcome.k} clusters: it has {outcome.made}."
        for method, outcome in outcomes.items()
        if outcome.made < outcome.k
    ]
    clustered = {method: outcome for method, outcome in outcomes.items() if outcome.made}
    found_nothing = {method: outcome.found_nothing for method, outcome in outcomes.items() if outcome.found_nothing}
    if not clustered and not found_nothing and not pick:
        raise InputError(f"{source}: nothing relates the tags. {' '.join(notes)} Check the columns that were read.")

    found.tables["tags"] = _tag_table(counts, settings, outcomes.values())
    tables = [outcome.members for outcome in clustered.values()]
    found.tables["clusters"] = pl.concat(tables) if tables else pl.DataFrame(schema=CLUSTER_COLUMNS)
    if tried := [o.choice.select(pl.lit(m).alias("method"), pl.all()) for m, o in clustered.items() if o.choice.height]:
        found.tables["cluster_choice"] = pl.concat(tried)

    sizes = {method: outcome.made for method, outcome in clustered.items()}
    if settings.algorithm == "kmeans" and sizes:
        settings = settings.model_copy(update={"clusters": settings.clusters or max(sizes.values())})
    found.summary = {
        "settings": settings.model_dump(),
        "requested": requested.model_dump(exclude_defaults=True),
        "frame": counts.frame._asdict(),
        "clusters": sizes,
        "found_nothing": found_nothing,
        "users": counts.total_users,
        "rows_read": counts.origin["rows_read"],
        "rows_used": counts.total_photos,
        **{name: counts.origin[name] for name in ("dropped", "blanked", "examples", "reading")},
        "notes": notes,
        "inertia": {name: round(o.inertia, 10) for name, o in clustered.items() if o.inertia is not None},
    }
    return found


def _first_k(counts: Counts, settings: RunSettings) -> int | None:
    """None if k-means is to choose it."""
    return settings.clusters if settings.algorithm == "kmeans" else usual_clusters(len(counts.tags))


def _group(
    counts: Counts, wanted: list[str], possible: list[str], settings: RunSettings, known: Mapping[str, Outcome]
) -> Iterator[tuple[str, Grouping, Outcome]]:
    """Graphs have no silhouette, so unless k is given they take the largest of k-means, or else the usual."""
    each = partial(in_threads, waiting=len(wanted)) if len(counts.tags) <= SIDE_BY_SIDE_TAGS else map
    k, chosen = _first_k(counts, settings), [outcome.k for outcome in known.values()]

    def group(method: str) -> tuple[str, Grouping, Outcome]:
        grouping = space_of(counts, method, settings).group(k)
        return method, grouping, _outcome(counts, method, grouping, possible, settings)

    slowest_first = sorted((name for name in wanted if name not in known), key=lambda name: name != SLOWEST)
    later = [] if k else [method for method in slowest_first if method in GRAPH_METHODS]
    for found in each(group, [method for method in slowest_first if method not in later]):
        chosen.append(found[1].k)
        yield found
    k = max(chosen, default=usual_clusters(len(counts.tags)))
    yield from each(group, later)


def _outcome(counts: Counts, method: str, grouping: Grouping, possible: list[str], settings: RunSettings) -> Outcome:
    form, tags, evidence = str(settings.moment), pl.DataFrame(), grouping.evidence
    if evidence is not None:
        moments = {f"{method}_second_moment": second_moments(counts, method, form)}
        if method == "motion" and "temporal" in possible:
            moments["motion_season_moment"] = season_moments(counts, form)
        q_values = pl.Series(f"{method}_q_value", evidence.q_values)
        tags = pl.DataFrame(moments).select(pl.all().round(DIGITS), q_values).fill_nan(None)
    made = int(grouping.labels.max()) + 1
    return Outcome(
        k=int(grouping.k),
        made=made,
        inertia=grouping.inertia,
        found_nothing=nothing_found(method, evidence) if evidence is not None and not grouping.k else "",
        tags=tags,
        members=_cluster_table(counts, method, grouping, tags, {}) if made else pl.DataFrame(),
        choice=pl.DataFrame() if grouping.choice is None else grouping.choice,
    )


def _tag_table(counts: Counts, settings: RunSettings, outcomes: Iterable[Outcome]) -> pl.DataFrame:
    listed = [name for name in VECTOR_METHODS if getattr(settings, name, True)]
    names = [*(f"{name}_second_moment" for name in listed), "motion_season_moment"]
    names += [f"{name}_q_value" for name in listed]
    found = {column.name: column for outcome in outcomes for column in outcome.tags}
    table = pl.DataFrame({"tag": counts.tags, "users": counts.users, "photos": counts.photos})
    return table.with_columns(**{name: found.get(name, pl.lit(None, pl.Float64)) for name in names})


def _cluster_table(
    counts: Counts, method: str, grouping: Grouping, tags: pl.DataFrame, firmness: dict[str, np.ndarray]
) -> pl.DataFrame:
    """A row per member. Clusters are numbered from 1 by second moment, or for a graph by the weight inside them."""
    rows = np.flatnonzero(grouping.labels != LEFT_OUT)
    labels = grouping.labels[rows]

    def mean(column: str) -> np.ndarray:
        values = tags[column].to_numpy()[rows] if column in tags.columns else np.full(len(rows), np.nan)
        with np.errstate(invalid="ignore"):
            return np.bincount(labels, np.nan_to_num(values)) / np.bincount(labels, ~np.isnan(values))

    moment = mean(f"{method}_second_moment").round(DIGITS)
    season_moment = mean(f"{method}_season_moment")
    users = np.array([counts.users_of(rows[labels == label]) for label in range(len(moment))])
    strength = np.nan_to_num(moment, nan=-1) if grouping.weight is None else np.bincount(labels, grouping.weight[rows])
    first_member = np.unique(labels, return_index=True)[1]
    number = np.argsort(np.lexsort((first_member, -strength))) + 1
    order = np.lexsort((grouping.remoteness[rows], number[labels]))
    rows, labels, cluster = rows[order], labels[order], number[labels[order]]
    rank = np.arange(len(rows)) - np.searchsorted(cluster, cluster) + 1
    q_value = np.full(len(moment), np.nan if grouping.evidence is None else 1.0)
    if grouping.evidence is not None:
        np.fmin.at(q_value, labels[rank <= LEADING], grouping.evidence.q_values[rows[rank <= LEADING]])
    return pl.DataFrame(
        {
            "method": method,
            "cluster": cluster,
            "second_moment": moment[labels],
            "rank": rank,
            "tag": pl.Series(counts.tags).gather(rows),
            "season_moment": season_moment[labels].round(DIGITS),
            "users": users[labels],
            "q_value": q_value[labels],
        }
        | {name: values[labels].round(DIGITS) for name, values in firmness.items()}
    ).fill_nan(None)
