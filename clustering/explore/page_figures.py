"""Figures as pages show them, and the queries that name them. matplotlib loads only once a page needs it."""

import math
from typing import TYPE_CHECKING, Any

from django.http import QueryDict

from clustering.core.figures import PICTURE_SIZE
from clustering.core.figures.view import View
from clustering.explore.visit import Visit, query_text
from tagstudy.common.errors import InputError

if TYPE_CHECKING:
    from clustering.core.figures.drawing import Drawing

FORMATS = {"PNG": "png", "SVG": "svg", "PDF": "pdf", "CSV": "csv"}
MOVES: dict[str, dict[str, float]] = {
    "in": {"zoom": 2},
    "out": {"zoom": 0.5},
    "west": {"east": -0.3},
    "east": {"east": 0.3},
    "north": {"north": 0.3},
    "south": {"north": -0.3},
}


def whole_number(text: str, name: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise InputError(f"The address gives {text[:30]!r} for {name}. It must be a whole number.") from None


def subject_of(query: QueryDict) -> dict[str, Any]:
    """The arguments of `catalogue.drawing` that a query gives."""
    subject: dict[str, Any] = {
        "method": query.get("method", "geo"),
        "cluster": whole_number(query.get("cluster", "1"), "the cluster"),
        "tags": query.getlist("tag"),
        "view": View.parse(view) if (view := query.get("view")) else None,
        "period": whole_number(query.get("period") or "0", "the period") or None,
        "simulated": bool(query.get("simulated")),
    }
    numbers = [(number, key == "yes") for key in ("yes", "no") for number in query.get(key, "").split(",") if number]
    return subject | {"relevant": {whole_number(number, "a cluster"): label for number, label in numbers}}


def drawing_of(visit: Visit, name: str, query: QueryDict) -> "Drawing":
    from clustering.core.figures.catalogue import drawing

    return drawing(visit.clustering, name, **subject_of(query))


def _stage(visit: Visit, name: str, query: dict[str, Any]) -> Any:
    return drawing_of(visit, name, QueryDict(query_text(query))).stage


def page_figure(visit: Visit, name: str, title: str, caption: str, **query: Any) -> dict[str, Any]:
    """What `explore/figure.html` shows."""
    stage = _stage(visit, name, query)
    inches, formats = stage.inches, FORMATS | ({"GeoJSON": "geojson"} if hasattr(stage, "view") else {})
    return {
        "title": title,
        "caption": caption,
        "picture": visit.url("picture", name, **query),
        "width": PICTURE_SIZE[0],
        "height": round(PICTURE_SIZE[0] * inches[1] / inches[0]),
        "downloads": {label: visit.url("figure", name, format, **query) for label, format in formats.items()},
    }


def trend_figures(visit: Visit, name: str, **query: Any) -> list[dict[str, Any]]:
    """The figure of a cluster or of tags over the years, if the run has years."""
    counts = visit.clustering.counts
    if not (counts.has_visits and counts.photos_per["temporal"].any()):
        return []
    caption = "The share of each year's users, where a year has ten or more. A single line has its 95% intervals."
    return [page_figure(visit, name, "Over the years", caption, **query)]


def map_position(query: QueryDict, home: View) -> dict[str, Any]:
    """The `view` that a query's move leads to (empty if that is `home`), and the map's `box` in its picture."""
    from clustering.core.figures.heat import HeatStage

    view = subject_of(query)["view"] or home
    try:
        dragged = {name: float(query.get(name, "")) for name in ("east", "north", "zoom") if name in query}
    except ValueError:
        dragged = {"zoom": math.nan}
    if not all(abs(amount) < 1000 for amount in dragged.values()) or dragged.get("zoom", 1) < 0.001:
        raise InputError(
            "This address asks for a view that the map cannot show. Open the page again from the run's tabs."
        )
    if query.get("move") == "reset":
        view = home
    elif move := MOVES.get(query.get("move", ""), dragged):
        view = HeatStage(view.moved(**move), "").base_map.view
    stage = HeatStage(view, "")
    base_map, (width, height) = stage.base_map, stage.inches
    box = (
        base_map.left / width,
        1 - (base_map.bottom + base_map.height) / height,
        base_map.width / width,
        base_map.height / height,
    )
    return {"view": "" if view == home else str(view), "box": [round(side, 4) for side in box]}


def page_map(visit: Visit, name: str, title: str, caption: str, *, plays: bool, **query: Any) -> dict[str, Any] | None:
    """What `explore/map.html` shows: a map that pans, zooms and, if it `plays`, steps through the year."""
    from clustering.core.figures.series import SCALES

    counts = visit.clustering.counts
    if not counts.cells.height:
        return None
    plays = plays and counts.by_bin["motion"].nnz > 0
    home = _stage(visit, name, query).view
    position, period = map_position(visit.request.GET, home), subject_of(visit.request.GET)["period"] if plays else None
    dates = ("Whole year", *SCALES["temporal"].bins)
    return page_figure(visit, name, title, caption, view=position["view"], period=period, **query) | {
        "view": position["view"],
        "box": ",".join(map(str, position["box"])),
        "moves": visit.url("map_view", home=home),
        "plays": plays,
        "period": period or 0,
        "dates": dates,
        "date": dates[period or 0],
    }
