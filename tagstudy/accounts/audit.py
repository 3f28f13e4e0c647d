"""The audit log: who launched, excluded, paid, exported or shared what."""

import json
from typing import Any

from django.db.models import Model, QuerySet

from tagstudy.accounts.models import AuditEntry


def record(user: Any, action: str, target: Model, **details: Any) -> None:
    """`user` is None for the command line and for periodic tasks. Give pseudonyms, never a judge's own id."""
    AuditEntry.objects.create(
        actor=user.get_username() if user else "",
        action=action,
        target_kind=str(target._meta.model_name),
        target_id=target.pk,
        target_name=str(target)[:200],
        details=json.loads(json.dumps(details, default=str)),
    )


def history(target: Model) -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(target_kind=target._meta.model_name, target_id=target.pk)
