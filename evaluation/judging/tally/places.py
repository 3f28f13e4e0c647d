"""Items' panels, and whether an arm has places to give."""

from collections.abc import Collection

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from evaluation.models import Assignment, Item, Judge, Panel
from tagstudy.common.chunks import in_groups
from tagstudy.database import IDS_PER_QUERY


def load_panels(arm: str, item_ids: Collection[int]) -> dict[int, Panel]:
    """By item."""
    return {
        panel.item_id: panel
        for piece in in_groups(list(item_ids), IDS_PER_QUERY)
        for panel in Panel.objects.filter(arm=arm, item__in=piece)
    }


def unfinished_items(study_id: int) -> int:
    """How many are neither full nor stopped, counting each arm's by itself."""
    return Panel.objects.filter(study=study_id, stopped=False, counted__lt=F("size")).count()


def spoilt_items(judge: Judge, question: str) -> set[int]:
    """The items of a question that must come first, whose clusters the judge has seen in other items."""
    if not judge.study.protocol.question(question).comes_first:
        return set()
    seen = judge.judgments.exclude(item__question=question)
    shown = Q(cluster__in=seen.values("item__cluster")) | Q(cluster__in=seen.values("item__other_cluster"))
    return set(Item.objects.filter(shown, question=question).values_list("pk", flat=True))


def unspoiling_items(judge: Judge, question: str, first: Collection[str], limit: int) -> list[int]:
    """Open items, emptiest first, that show only clusters on which the judge has answered all the `first` questions."""
    answered = judge.judgments.filter(item__kind=Item.Kind.REAL)
    panels = Panel.objects.filter(arm=judge.arm, question=question, relevant__isnull=True, taken__lt=F("size"))
    for key in first:
        done = answered.filter(item__question=key).values("item__cluster")
        beside = Q(item__other_cluster__isnull=True) | Q(item__other_cluster__in=done)
        panels = panels.filter(beside, item__cluster__in=done)
    panels = panels.exclude(item__in=answered.values("item")).order_by("taken", "pk")
    return list(panels.values_list("item", flat=True)[:limit])


def leases_in(study_id: int, arm: str) -> QuerySet[Assignment]:
    return Assignment.objects.filter(study=study_id, state=Assignment.State.LEASED, judge__arm=arm)


def idle_leases(study_id: int, arm: str) -> QuerySet[Assignment]:
    """Those whose places a judge with no other work may have."""
    now = timezone.now()
    return leases_in(study_id, arm).filter(Q(idle_at__lte=now) | Q(expires_at__lte=now))


def has_open_item(study_id: int, arm: str) -> bool:
    """Whether a new judge in this arm would get a place."""
    unfilled = Panel.objects.filter(study=study_id, arm=arm, relevant__isnull=True, taken__lt=F("size"))
    # In the order of the `open_panels` index, so that the database reads that and not every panel.
    if unfilled.order_by("question", "taken", "pk").values("pk").first():
        return True
    held = idle_leases(study_id, arm).values_list("held", flat=True)
    return any(panel.relevant is None for item_ids in held for panel in load_panels(arm, item_ids).values())
