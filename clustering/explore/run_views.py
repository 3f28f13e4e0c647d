"""A run as a whole: its clusters, its data, and how it differs from another run."""

from hashlib import sha256
from typing import TYPE_CHECKING, Any

import polars as pl
from django import forms
from django.http import HttpResponse
from pydantic import BaseModel

from clustering.core.bins.tags import fold
from clustering.core.figures import CREDIT
from clustering.core.figures.listing import STATISTICS, listing, overall_figures
from clustering.core.methods import CAPTIONS, METHOD_NAMES
from clustering.explore.overlap import agreements, best_matches
from clustering.explore.page_figures import page_figure, page_map, whole_number
from clustering.explore.visit import Visit, run_page
from clustering.models import Run
from tagstudy.accounts.access import viewable
from tagstudy.web.paging import page_of

if TYPE_CHECKING:
    from clustering.core.result import Clustering

CLUSTERS_A_PAGE = 60
RUNS_OFFERED = 100
LINES_SHOWN = 12
TITLES = {
    "coverage": "Coverage",
    "users-per-period": "Users per period",
    "cluster-choice": "Why this number of clusters",
    "tag-choice": "Why this vocabulary size",
}
STABILITY = "How much of each cluster comes back with other seeds, and with half of the users. 1 is all of it."


class Filters(forms.Form):
    holds = forms.CharField(label="A tag contains", required=False, max_length=200)
    least_tags = forms.IntegerField(label="Tags, at least", required=False, min_value=1, max_value=10**6)
    least_moment = forms.FloatField(label="Moment, at least", required=False, min_value=0, max_value=1)
    order = forms.ChoiceField(label="Order by", required=False)

    def __init__(self, query: Any, statistics: dict[str, str]) -> None:
        super().__init__(query)
        orders = {"": statistics.get("second_moment", "Weight of ties"), **statistics, "size": "Number of tags"}
        self.fields["order"].choices = [order for order in orders.items() if order[0] != "second_moment"]  # type: ignore[attr-defined]
        if "second_moment" not in statistics:
            del self.fields["least_moment"]

    def apply(self, clusters: pl.DataFrame) -> pl.DataFrame:
        self.is_valid()  # A field in error says so, and filters nothing.
        given = self.cleaned_data
        if text := given.get("holds"):
            holds = pl.element().str.contains(fold(text), literal=True)
            clusters = clusters.filter(pl.col("tags").list.eval(holds).list.any())
        for field, column in (("least_tags", "size"), ("least_moment", "second_moment")):
            if given.get(field):
                clusters = clusters.filter(pl.col(column) >= given[field])
        if order := given.get("order"):
            clusters = clusters.sort(order, descending=True, nulls_last=True, maintain_order=True)
        return clusters


def _overall(visit: Visit, *names: str) -> list[dict[str, Any]]:
    captions = overall_figures(visit.clustering)
    return [page_figure(visit, name, TITLES[name], captions[name]) for name in names if name in captions]


@run_page
def overview(visit: Visit) -> HttpResponse:
    clustering, query = visit.clustering, visit.request.GET
    method = query.get("method") or (clustering.methods or clustering.methods_tried)[0]
    sizes = clustering.summary["clusters"]
    context: dict[str, Any] = {
        "method": method,
        "methods": [(each, METHOD_NAMES[each], sizes.get(each, 0)) for each in clustering.methods_tried],
        "figures": _overall(visit, "coverage", "users-per-period"),
    }
    if why := clustering.found_nothing.get(method):
        return visit.render("overview", name=METHOD_NAMES[method], found_nothing=why, **context)
    clusters = listing(clustering, method)
    statistics = {key: name for key, name in STATISTICS.items() if key in clusters.columns and clusters[key].count()}
    filters = Filters(query, statistics)
    page = page_of(visit.request, filters.apply(clusters).to_dicts(), CLUSTERS_A_PAGE)
    statistic = order if (order := filters.cleaned_data.get("order")) in statistics else "second_moment"
    for cluster in page:
        cluster["picture"] = visit.url("picture", "cluster", method=method, cluster=cluster["cluster"], small=1)
        cluster["statistic"] = cluster[statistic]
    if clusters["lat"].count():
        context["places"] = page_figure(visit, "places", "Each cluster's place", "", method=method)
    return visit.render(
        "overview",
        name=METHOD_NAMES[method],
        caption=CAPTIONS[method],
        by_chance=clusters["by_chance"].sum(),
        statistic=STATISTICS[statistic],
        filters=filters,
        page=page,
        top=page_figure(visit, "top-clusters", "The top ten as a figure", "", method=method),
        **context,
    )


def _values(*models: BaseModel) -> list[tuple[str | None, list[Any]]]:
    fields = type(models[0]).model_fields
    return [(field.title, [_shown(getattr(each, name)) for each in models]) for name, field in fields.items()]


def _shown(value: Any) -> Any:
    """A long list is cut short, and gets a mark that tells it from others."""
    if not isinstance(value, tuple):
        return value
    rest = f" and {len(value) - LINES_SHOWN:,} more ({sha256(repr(value).encode()).hexdigest()[:6]})"
    return "; ".join(value[:LINES_SHOWN]) + rest * (len(value) > LINES_SHOWN) or None


def _settings(*runs: "Clustering") -> list[tuple[str | None, list[Any]]]:
    """As fitted. Each method has its own number of clusters."""
    fitted = (run.settings.model_copy(update={"clusters": _cluster_numbers(run)}) for run in runs)
    layers = [run.layer and f"{run.layer.title} ({run.layer.digest[:6]})" for run in runs]
    return [*_values(*fitted), ("Map layer", layers)]


def _cluster_numbers(run: "Clustering") -> int | str:
    sizes = {METHOD_NAMES[method]: run.summary["clusters"].get(method, 0) for method in run.methods_tried}
    if len(set(sizes.values())) == 1:
        return sizes.popitem()[1]
    return ", ".join(f"{name.lower()} {size}" for name, size in sizes.items())


def _sources(*runs: Run) -> list[tuple[str | None, list[Any]]]:
    datasets = [f"{run.dataset.name} (number {run.dataset_id})" for run in runs]
    return [("Dataset", datasets), *_values(*(run.read_options for run in runs))]


@run_page
def data(visit: Visit) -> HttpResponse:
    clustering = visit.clustering
    checks = _overall(visit, "cluster-choice", "tag-choice")
    if clustering.settings.stability:
        titles = {method: f"Stability: {METHOD_NAMES[method].lower()}" for method in clustering.methods}
        checks += [page_figure(visit, "stability", title, STABILITY, method=method) for method, title in titles.items()]
    return visit.render(
        "data",
        map=page_map(visit, "coverage", "Coverage", overall_figures(clustering).get("coverage", ""), plays=False),
        figures=_overall(visit, "users-per-period"),
        checks=checks,
        credit=CREDIT,
        settings=_settings(clustering),
    )


@run_page
def compare(visit: Visit) -> HttpResponse:
    request, ours = visit.request, visit.clustering
    finished = Run.objects.filter(state=Run.State.DONE).select_related("dataset")
    offered = finished.visible_to(request.user).exclude(pk=visit.run.pk)[:RUNS_OFFERED]
    others = sorted(offered, key=lambda run: run.dataset_id != visit.run.dataset_id)
    if not (chosen := request.GET.get("with")):
        return visit.render("compare_runs", others=others)
    other = viewable(request, finished, whole_number(chosen, "the other run"))
    theirs = other.result()
    agreement = agreements(ours, theirs)
    method = request.GET.get("method") or (agreement[0].method if agreement else None)
    sizes = [
        (title, [each.summary[key] for each in (ours, theirs)])
        for key, title in (("rows_used", "Records used"), ("users", "Users"))
    ]
    rows = [*sizes, *_sources(visit.run, other), *_settings(ours, theirs)]
    return visit.render(
        "compare_runs",
        others=others if other in others else [other, *others],
        other=other,
        differences=[row for row in rows if row[1][0] != row[1][1]],
        agreement=agreement,
        method=method,
        page=page_of(request, best_matches(ours, theirs, method).to_dicts() if method else [], CLUSTERS_A_PAGE),
    )
