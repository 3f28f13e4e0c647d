"""A judge takes their own answers back, with their code. What they are owed stays."""

import re
import unicodedata
from datetime import date, timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from evaluation.judging.history import record
from evaluation.judging.locking import changing_judge
from evaluation.judging.steering.inclusion import delete_answers
from evaluation.judging.tally.places import unfinished_items
from evaluation.models import Judge, Study
from evaluation.models.people import id_fingerprint
from tagstudy.common.errors import InputError
from tagstudy.database import IDS_PER_QUERY, change, writing
from tagstudy.scrubbing import scrub_after_commit

LAST_TIME_ZONE = timedelta(hours=12)  # behind UTC: a day has not ended until it has ended everywhere


class UnknownCode(InputError):
    pass


class TooLate(InputError):
    def __init__(self, until: date) -> None:
        super().__init__(f"This judge could withdraw until {until}. To remove their answers all the same, erase them.")
        self.until = until


def today() -> date:
    return (timezone.now() - LAST_TIME_ZONE).date()


def last_day_of(judge: Judge) -> date:
    return judge.study.protocol.last_day_to_withdraw(judge.joined_at.date())


def may_withdraw(judge: Judge) -> bool:
    return not (judge.withdrawn or judge.erased) and today() <= last_day_of(judge)


def withdraw(study: Study, code: str, user: Any = None) -> Judge:
    """Delete the answers and comment of the judge with this code, and reopen their places. A repeat changes nothing.

    Their id and the count of their batches stay, since their pay rests on them.
    """
    judge = _with_code(study, code)
    if not (judge.withdrawn or judge.erased or may_withdraw(judge)):
        raise TooLate(last_day_of(judge))
    take_back_answers(judge, user)
    return judge


def take_back_answers(judge: Judge, user: Any = None) -> None:
    """Withdraw this judge, whatever the day."""
    study = judge.study
    with changing_judge(judge):
        if judge.withdrawn or judge.erased:
            return
        judge.refresh_from_db(fields=["finished_at"])
        closed = judge.study.state == Study.State.CLOSED
        before: dict[str, Any] = {"unfinished": unfinished_items(study.pk)} if closed else {}
        delete_answers(judge)
        change(judge, withdrawn=True, finished_at=judge.finished_at or timezone.now())
        record(study, "withdraw", user, judge=judge.pseudonym, **before)
        scrub_after_commit()


def keep_codes_working(study: Study) -> None:
    """Before a purge deletes the codes, keep a hash of each that can still withdraw. The caller holds the study."""
    judges = [judge for judge in study.judges.exclude(code="") if may_withdraw(judge)]
    for judge in judges:
        judge.code_hash = _hash(study, judge.code)
    Judge.objects.bulk_update(judges, ["code_hash"], batch_size=IDS_PER_QUERY // 3)


def forget_spent_codes() -> None:
    for judge in Judge.objects.filter(code_hash__gt="").prefetch_related("study"):
        if today() > last_day_of(judge):
            with writing():
                change(judge, code_hash="")
                scrub_after_commit()


def _with_code(study: Study, typed: str) -> Judge:
    code = re.sub("[^A-Z0-9]", "", unicodedata.normalize("NFKC", typed[:100]).upper())
    judge = study.judges.filter(Q(code=code) | Q(code_hash=_hash(study, code))).first() if code else None
    if judge is None:
        raise UnknownCode("No judge of this study has that code. Check it against the judge's last page.")
    return judge


def _hash(study: Study, code: str) -> str:
    return id_fingerprint(study.pk, "code", code)
