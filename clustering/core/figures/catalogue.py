"""Every figure of a run, by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from clustering.core.counting.spots import Spots
from clustering.core.figures import checks, judged, members, places, tags, trend
from clustering.core.figures.drawing import Drawing
from clustering.core.figures.labels import fitted_apart
from clustering.core.figures.listing import listing
from clustering.core.figures.subject import Subject, frame_of
from clustering.core.figures.surroundings import Surroundings
from clustering.core.figures.view import View
from clustering.core.folder.finished import FinishedRun
from clustering.core.geography.layer import Layer
from clustering.core.methods import method_name
from tagstudy.common.errors import InputError

SUBJECT_FIELDS = ("method", "cluster", "tags", "view", "period", "relevant")
Maker = Callable[[FinishedRun, Subject], Drawing]


def _members(run: FinishedRun, of: Subject) -> list[str]:
    return run.members(of.method, of.cluster)


def _tags(run: FinishedRun, of: Subject) -> list[str]:
    if not of.tags:
        raise InputError("This figure is of tags. Name at least one, as in tags=['beach'].")
    return [run.counts.tags[row] for row in run.counts.index(of.tags)]


def _cluster(run: FinishedRun, of: Subject) -> Drawing:
    return members.for_method(run.counts, _members(run, of), run.settings.scaling, of)


def _cluster_map(run: FinishedRun, of: Subject) -> Drawing:
    title = f"{method_name(of.method)} {of.cluster}"
    return members.flat_map(run.counts, _members(run, of), run.settings.scaling, title, of)


def _cluster_trend(run: FinishedRun, of: Subject) -> Drawing:
    table = run.breakdown("year", method=of.method, cluster=of.cluster)
    return trend.over_the_years(table, [f"{method_name(of.method)} {of.cluster}"])


def _tag_trend(run: FinishedRun, of: Subject) -> Drawing:
    chosen = list(dict.fromkeys(_tags(run, of)))
    return trend.over_the_years(run.breakdown("year", tags=chosen), fitted_apart(chosen, 13))


def _placed(run: FinishedRun, of: Subject, cluster: int) -> Subject:
    run.members(of.method, cluster)  # Says so if there is no such cluster.
    return replace(of, cluster=cluster, where=run.describer.place(of.method, int(cluster)))


@lru_cache(maxsize=4)
def _surroundings(ground: Spots | None, layer: Layer | None) -> Surroundings:
    return Surroundings(ground, layer)


def _places(run: FinishedRun, of: Subject) -> Drawing:
    def is_local(cluster: int) -> bool:
        return run.describer.place(of.method, cluster).is_local

    return places.all_places(listing(run, of.method), frame_of(run.counts), is_local, of)


def _not_relevant(run: FinishedRun, of: Subject) -> Drawing:
    missed = judged.not_relevant(listing(run, of.method), of.relevant)
    return judged.sheet(missed, [_cluster(run, _placed(run, of, number)) for number in missed["cluster"]])


FIGURES: dict[str, Maker] = {
    "cluster": _cluster,
    "cluster-place": lambda run, of: members.place(run.counts, _members(run, of), run.settings.scaling, of),
    "cluster-season": lambda run, of: members.season(run.counts, _members(run, of), run.settings.scaling),
    "cluster-year": lambda run, of: members.year(run.counts, _members(run, of), run.settings.scaling, of),
    "cluster-map": _cluster_map,
    "cluster-trend": _cluster_trend,
    "tag-trend": _tag_trend,
    "tag-map": lambda run, of: tags.tag_map(run.counts, _tags(run, of)[0], of),
    "tag-series": lambda run, of: tags.tag_series(run.counts, _tags(run, of), run.settings.scaling),
    "tag-weekday": lambda run, of: tags.tag_profile(run.counts, _tags(run, of), run.settings.scaling, "weekday"),
    "tag-hour": lambda run, of: tags.tag_profile(run.counts, _tags(run, of), run.settings.scaling, "hour"),
    "places": _places,
    "coverage": lambda run, of: tags.coverage(run.counts, of),
    "users-per-period": lambda run, of: tags.users_per_period(run.counts),
    "top-clusters": lambda run, of: judged.top_clusters(listing(run, of.method), of.method, of.relevant),
    "not-relevant": _not_relevant,
    "cluster-choice": lambda run, of: checks.cluster_choice(run.cluster_choice),
    "tag-choice": lambda run, of: checks.tag_choice(run.tag_choice),
    "stability": lambda run, of: checks.stability(listing(run, of.method)),
}


def drawing(clustering: FinishedRun, name: str, *, simulated: bool = False, **subject: Any) -> Drawing:
    """The figure called `name`. `subject` takes the fields of `Subject`; `simulated` says so of its judges."""
    if name not in FIGURES:
        raise InputError(f"There is no figure called {name!r}. Choose from {', '.join(FIGURES)}.")
    if unknown := sorted(subject.keys() - {*SUBJECT_FIELDS}):
        raise InputError(f"A figure has no {unknown[0]!r}. It takes {', '.join(SUBJECT_FIELDS)}.")
    if not isinstance(view := subject.get("view"), View | None):
        subject["view"] = View.parse(",".join(map(str, view)) if isinstance(view, list | tuple) else str(view))
    if isinstance(subject.get("tags"), str):
        subject["tags"] = [subject["tags"]]
    notes = {"Generated data": clustering.generated, "Simulated judges": simulated}
    note = ". ".join(note for note, applies in notes.items() if applies)
    spots = clustering.counts.spots
    around = _surroundings(spots if spots and spots.are_of_a_city else None, clustering.layer)
    of, caption = Subject(**subject, equal_area=clustering.settings.grid == "equal-area", around=around), ""
    if name.startswith("cluster") and name != "cluster-choice":
        of = _placed(clustering, of, of.cluster)
        caption = clustering.description(of.method, of.cluster)
    return replace(FIGURES[name](clustering, of), note=note, caption=caption, equal_area=of.equal_area)


def cluster_picture(clustering: FinishedRun, method: str, cluster: int) -> bytes:
    return drawing(clustering, "cluster", method=method, cluster=cluster).picture()
