"""How a launched study is filling: the figures of its live page."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from django.db.models import Count, F, Max, Q, Sum
from django.utils import timezone

from evaluation.models import Assignment, Study
from evaluation.studies.facts import drop_outs

RECENT_BATCHES = 200
PACE_WINDOW = timedelta(minutes=30)
STALL = timedelta(minutes=15)


@dataclass(frozen=True)
class ArmProgress:
    arm: str
    items: int
    labelled: int
    stopped: int
    votes: int
    votes_left: int  # at most, under a stopping rule
    held: int  # places of batches in hand, and of votes that a service has yet to confirm
    judges_needed: int  # by the emptiest item
    judges: int = 0
    dropped_out: int = 0
    active: int = 0

    @property
    def percent(self) -> int:
        return 100 * self.votes // max(self.votes + self.votes_left, 1)


@dataclass(frozen=True)
class Progress:
    arms: list[ArmProgress]
    votes: int
    votes_left: int
    judges: int
    active: int
    dropped_out: int
    seconds_per_batch: float | None  # the median of the latest batches
    seconds_to_finish: float | None  # at the pace of the last half hour
    last_batch_at: datetime | None
    stalls: list[str]


def progress(study: Study) -> Progress:
    now, arms = timezone.now(), _arms(study)
    totals = {
        name: sum(getattr(arm, name) for arm in arms)
        for name in ("votes", "votes_left", "judges", "active", "dropped_out")
    }
    sent = study.assignments.filter(submitted_at__isnull=False).order_by("-pk")
    latest = list(sent.only("study", "leased_at", "submitted_at", "seconds", "item_ids", "extras")[:RECENT_BATCHES])
    last_batch_at = max((batch.submitted_at for batch in latest if batch.submitted_at), default=None)
    filling = study.state == Study.State.OPEN and totals["votes_left"] > 0
    pace = _votes_per_second(latest, now) if filling else None
    return Progress(
        arms=arms,
        seconds_per_batch=median(batch.seconds or 0 for batch in latest) if latest else None,
        seconds_to_finish=totals["votes_left"] / pace if pace else None,
        last_batch_at=last_batch_at,
        stalls=_stalls(study, arms, last_batch_at, now) if filling else [],
        **totals,
    )


def _arms(study: Study) -> list[ArmProgress]:
    # Closing labels an item with half its votes, and the rest are missing all the same.
    unlabelled, missing = Q(relevant__isnull=True), F("size") - F("counted")
    places: Any = study.panels.values("arm").annotate(
        items=Count("pk"),
        labelled=Count("relevant"),
        early=Count("pk", filter=Q(stopped=True)),
        votes=Sum("counted"),
        votes_left=Sum(missing, filter=Q(stopped=False), default=0),
        held=Sum(F("taken") - F("counted"), filter=unlabelled, default=0),
        judges_needed=Max(missing, filter=unlabelled, default=0),
    )
    joined = study.judges.values_list("arm").annotate(Count("pk"), gone=Count("pk", filter=drop_outs(study)))
    people = {arm: {"judges": judges, "dropped_out": gone} for arm, judges, gone in joined}
    leases = study.assignments.filter(state=Assignment.State.LEASED, expires_at__gt=timezone.now())
    active = dict(leases.values_list("judge__arm").annotate(Count("pk")))
    return [
        ArmProgress(stopped=row.pop("early"), active=active.get(row["arm"], 0), **row, **people.get(row["arm"], {}))
        for row in places.order_by("arm")
    ]


def _votes_per_second(latest: list[Assignment], now: datetime) -> float | None:
    recent = [batch for batch in latest if batch.submitted_at and now - batch.submitted_at <= PACE_WINDOW]
    if not recent:
        return None
    span = min(now - min(batch.leased_at for batch in recent), PACE_WINDOW)
    return sum(len(batch.vote_ids) for batch in recent) / max(span.total_seconds(), 1)


def _stalls(study: Study, arms: list[ArmProgress], last_batch_at: datetime | None, now: datetime) -> list[str]:
    """Why an open study with work left is not moving, and what would move it."""
    if not study.entrances.filter(active=True).exists():
        return ["No link admits new judges. Turn one on under Links, or recruit through a service."]
    opened_at = study.events.filter(kind__in=["launch", "resume", "add_judges"]).aggregate(at=Max("at"))["at"]
    if now - max(filter(None, [opened_at, last_batch_at]), default=now) < STALL:
        return []
    stalls = []
    for arm in arms:
        if arm.votes_left and arm.held >= arm.votes_left:
            stalls.append(
                f"Every place left in the {arm.arm} arm is held by a batch in hand, which gives it back when its lease "
                "ends, or by a vote that its service has yet to confirm."
            )
        elif arm.votes_left and not arm.active:
            stalls.append(
                f"No one is judging in the {arm.arm} arm, whose emptiest item has room for {arm.judges_needed:,} more. "
                "No one can judge an item twice, so invite new people."
            )
    return stalls
