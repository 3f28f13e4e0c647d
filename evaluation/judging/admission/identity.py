"""Who is this person? Browsers are shared, so what a browser holds never outranks the way that a person came.

| way in                 | known by    | a signed-in account    | another visit's cookie           |
|------------------------|-------------|------------------------|----------------------------------|
| personal link          | the link    | is asked about, once   | is ignored                       |
| link with an id        | the id      | is asked about, once   | is ignored                       |
| "Take part"            | the account | is the person          | is ignored                       |
| shared link, signed in | the account | is the person          | is ignored                       |
| shared link            | the cookie  |                        | is asked about, if anonymous     |

A judge gets their link, id or account when they consent, and never gains another.
"""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from evaluation.models import Entrance, Judge
from evaluation.models.people import id_fingerprint


@dataclass(frozen=True)
class Who:
    judge: Judge | None = None
    account: Any = None  # is certainly theirs
    signed_in: Any = None  # may be theirs, or was left behind by someone else: ask


def recognise(entrance: Entrance, *, external_id: str, user: Any, cookie_key: str) -> Who:
    """Apply the table to one visit. `user` is whoever the browser is signed in as."""
    # A researcher who tries their own link is a visitor.
    account = user if user.is_authenticated and (entrance.way_in.needs_account or not user.is_researcher) else None
    named = entrance.personal or external_id
    if account and named and account.get_username() != (external_id or entrance.label):
        return Who(known_judge(entrance, external_id=external_id), signed_in=account)
    return Who(known_judge(entrance, external_id=external_id, user=account, key=cookie_key), account)


def known_judge(entrance: Entrance, *, external_id: str = "", user: Any = None, key: str = "") -> Judge | None:
    """The judge that this person is already. `user` must be certain to be their own account."""
    judges = Judge.objects.filter(study=entrance.study_id)
    if entrance.personal:
        named = judges.filter(entrance=entrance).first()
    elif external_id:
        # A home may hold two judges whose ids differ only in letter case. Each keeps their own spelling.
        alike = _with_id(entrance, external_id).filter(erased=False)
        named = min(alike, key=lambda judge: (judge.external_id != external_id, judge.pk), default=None)
    elif key and not user:
        return next(filter(is_anonymous, judges.filter(key=key).select_related("entrance")), None)
    else:
        named = None
    return named or (judges.filter(user=user).first() if user else None)


def is_anonymous(judge: Judge) -> bool:
    """Nothing but their browser knows them again."""
    return not (judge.user_id or judge.external_id or judge.entrance.personal)


def was_erased(entrance: Entrance, external_id: str) -> bool:
    """Or withdrew, which erases their answers too."""
    return _with_id(entrance, external_id).filter(Q(erased=True) | Q(withdrawn=True)).exists()


def _with_id(entrance: Entrance, external_id: str) -> QuerySet[Judge]:
    return Judge.objects.filter(fingerprint=id_fingerprint(entrance.study_id, entrance.issuer, external_id))
