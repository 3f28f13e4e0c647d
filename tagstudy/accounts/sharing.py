"""Sharing a dataset, run or study with another researcher."""

from django.db import transaction

from tagstudy.accounts import audit
from tagstudy.accounts.models import Owned, User

LEVELS = {"viewer": "Can view", "editor": "Can edit", "none": "No access"}


@transaction.atomic
def share(thing: Owned, person: User, level: str, by: User) -> None:
    for name, people in (("viewer", thing.viewers), ("editor", thing.editors)):
        if level == name:
            people.add(person)
        else:
            people.remove(person)
    audit.record(by, "share", thing, person=person.username, level=level)
