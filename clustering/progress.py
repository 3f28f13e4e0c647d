"""How far a run has got, stage by stage, across all of its steps."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.utils import timezone

from clustering.core.progress import TITLES
from clustering.models import Run, Step
from tagstudy.celery import SECONDS_OF_SILENCE, seconds_since_worker_seen

SECONDS_TO_SHOW_UP = 15


@dataclass(frozen=True)
class Stage:
    name: str
    title: str
    state: Literal["waiting", "running", "done"]
    fraction: float


def stages_of(run: Run) -> list[Stage]:
    """Empty once the run has ended."""
    if not run.is_active:
        return []
    name, fraction = _position(list(run.steps.all()))
    now = list(TITLES).index(name) if name in TITLES else -1
    return [
        Stage(stage, title, "running", fraction)
        if place == now
        else Stage(stage, title, "done" if place < now else "waiting", float(place < now))
        for place, (stage, title) in enumerate(TITLES.items())
    ]


def no_worker_since(asked_at: datetime) -> bool:
    if timezone.now() - asked_at < timedelta(seconds=SECONDS_TO_SHOW_UP):
        return False
    silence = seconds_since_worker_seen()
    return silence is None or silence > SECONDS_OF_SILENCE


def _position(steps: list[Step]) -> tuple[str, float]:
    if steps and steps[-1].stage:
        return steps[-1].stage, steps[-1].fraction
    if shards := [step.fraction for step in steps if step.kind == Step.Kind.COUNT]:
        return "count", sum(shards) / len(shards)
    return "", 0
