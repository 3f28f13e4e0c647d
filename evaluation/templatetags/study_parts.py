"""For the studies' pages, and for the partial that a run's cluster page includes."""

from typing import Any

from django import template
from django.db.models import QuerySet
from django.urls import reverse

from clustering.core.methods import method_name
from clustering.models import Run
from evaluation.models import Panel, Study
from evaluation.services.service import is_loopback

register = template.Library()
register.filter("study_shareable_by", Study.can_share)
register.filter(method_name)
register.filter(is_loopback)

VERDICTS_SHOWN = 24
TABS = {
    "overview": ("Overview", "studies:detail"),
    "results": ("Results", "studies:results"),
    "judges": ("Judges", "studies:judges"),
    "links": ("Links", "studies:links"),
    "recruiting": ("Recruiting", "recruitment:overview"),
    "design": ("Design", "studies:design"),
    "settings": ("Settings", "studies:settings"),
    "clusters": ("Clusters", "studies:clusters"),
    "extras": ("Examples and checks", "studies:extras"),
    "preview": ("Preview", "studies:preview"),
    "ethics": ("Ethics", "studies:ethics"),
    "language": ("Language", "studies:language"),
    "planner": ("Planner", "studies:planner"),
}
DRAFT_TABS = [
    "overview",
    "design",
    "settings",
    "clusters",
    "extras",
    "language",
    "preview",
    "planner",
    "ethics",
    "recruiting",
]
LAUNCHED_TABS = [
    "overview",
    "results",
    "judges",
    "links",
    "recruiting",
    "ethics",
    "preview",
    "design",
    "language",
    "settings",
]


@register.simple_tag
def study_tabs(study: Study, user: Any) -> list[tuple[str, str, str]]:
    names = DRAFT_TABS if study.state == Study.State.DRAFT else LAUNCHED_TABS
    shown = [name for name in names if name != "links" or study.can_edit(user)]
    return [(name, TABS[name][0], reverse(TABS[name][1], args=[study.pk])) for name in shown]


@register.simple_tag
def verdicts(user: Any, run: Run, method: str, cluster: object) -> QuerySet[Panel]:
    """The votes on one of a run's clusters, in the studies that this user may see."""
    studies = Study.objects.visible_to(user).filter(run=run).values("pk")
    asked = {"item__cluster__study__in": studies, "item__cluster__method": method, "item__cluster__name": str(cluster)}
    panels = Panel.objects.filter(counted__gt=0, **asked).select_related("study")
    return panels.order_by("-study", "question", "arm")[:VERDICTS_SHOWN]


@register.filter
def takes_label(panel: Panel) -> bool:
    return panel.study.protocol.question(panel.question).has_labels


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.{seconds < 600:d}f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{seconds / 86400:,.0f} days"


@register.filter
def three_digits(value: float | None) -> str:
    return "" if value is None else f"{value:.3g}"


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `mapping.items` would find a key of that name first."""
    return list(mapping.items())
