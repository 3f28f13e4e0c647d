"""A study's history of decisions."""

from collections.abc import Sequence
from typing import Any

from evaluation.models import Event, Study
from tagstudy import forgotten
from tagstudy.accounts import audit

FORGETTING = ("withdraw", "erase", "purge")


def record(study: Study, kind: str, user: Any, *, note: str = "", stops: Sequence = (), **details: Any) -> None:
    """Put a decision in the study's history and in the audit log. A note may name a person, so the log omits it."""
    Event.objects.create(
        study=study, kind=kind, stops=list(stops), details=details | ({"reason": note} if note else {})
    )
    audit.record(user, kind, study, **details)
    if kind in FORGETTING:
        which = {"study": str(study.pk), "created_at": study.created_at.isoformat()}  # another home may reuse the id
        forgotten.note({"kind": kind, **which, "judge": details.get("judge", "")})
