"""Showing, saving and sending a batch."""

import math
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import Count
from django.http import HttpResponse, HttpResponseBadRequest
from django.template.loader import render_to_string

from evaluation.judging.tally.leases import hold_in_full, seconds_held
from evaluation.judging.views.answering import by_script, go_to, posted_answers, saved
from evaluation.judging.views.rendering import Shown, how, render_items
from evaluation.judging.views.visit import Visit, by_token
from evaluation.judging.wording import wording_for
from evaluation.judging.work.answers import Posted, views_in
from evaluation.judging.work.batches import Incomplete, Superseded, batch_limit, finish, resume_batch, send_batch
from evaluation.judging.work.saving import AlreadySent, Times, clock, save_answers, were_sent
from evaluation.models import Assignment, Item, Judge, Study
from tagstudy.common.errors import InputError

FIRST_PACE = 8  # seconds an item, until the judge's own pace is known
SLOWEST_PACE = 30  # a long break says nothing about the next batch


def batch_page(visit: Visit, assignment: Assignment, missing: Sequence[int] = ()) -> HttpResponse:
    judge, study, size = visit.judge, visit.judge.study, len(assignment.item_ids)
    limit, question = batch_limit(judge), study.protocol.question(assignment.question)
    shown = _shown(visit, assignment, missing)
    answered = sum(slot.isdigit() for slot in assignment.answers)
    pace = min(judge.seconds_worked / judge.items_sent, SLOWEST_PACE) if judge.items_sent else FIRST_PACE
    return visit.page(
        "batch",
        number=assignment.number,
        most=min(limit or math.inf, _batches_in_study(study.pk, study.launched_at, study.protocol.batch_size)),
        last=assignment.number == limit or study.state == Study.State.CLOSED,
        how=how(study.protocol, judge.arm, [question], visit.wording),
        question=question,
        digits=range(1, min(len(shown[0].view.offers), 9) + 1),
        items=render_items(shown, visit.wording),
        missing=missing,
        action=f"{visit.work_url}{assignment.number}/",
        size=size,
        pace=f"{max(pace, 1):.1f}",
        minutes=max(math.ceil((size - answered) * pace / 60), 1),
        lease=_lease(assignment),
        may_idle=assignment.idle_at is not None,
        clock=clock(),
    )


@by_token("POST")
def send(visit: Visit, number: int) -> HttpResponse:
    request, judge, then = visit.request, visit.judge, visit.request.POST.get("then")
    answers, times = posted_answers(request)
    try:
        try:
            _send(judge, number, answers, times, then)
        except (Incomplete, Superseded) as refusal:
            assignment = save_answers(judge, number, answers, times)
            if by_script(request):
                return saved(request, assignment.answers, lease=_lease(assignment))
            return batch_page(visit, assignment, refusal.missing if isinstance(refusal, Incomplete) else ())
    except AlreadySent:
        if not were_sent(judge, number, answers):  # a double click says nothing new
            return visit.page("sent_before", 409)
    except InputError as error:
        return HttpResponseBadRequest(str(error), content_type="text/plain")
    return go_to(visit.work_url) if by_script(request) else visit.go_on()


@by_token("POST")
def save(visit: Visit, number: int) -> HttpResponse:
    """With no answer, this only asks how things stand."""
    answers, times = posted_answers(visit.request)
    try:
        assignment = save_answers(visit.judge, number, answers, times)
        if answers and assignment.state == Assignment.State.EXPIRED:
            assignment = resume_batch(visit.judge, number)
    except AlreadySent:
        return visit.page("sent_before", 409)
    except InputError as error:
        return HttpResponseBadRequest(str(error), content_type="text/plain")
    return saved(visit.request, assignment.answers, lease=_lease(assignment))


@by_token("GET")
def without_scripts(visit: Visit, number: int) -> HttpResponse:
    """An empty style sheet, which a browser asks for only if it runs no scripts."""
    hold_in_full(visit.judge, number)
    return HttpResponse(content_type="text/css", headers={"Cache-Control": "no-store"})


def finish_unless_paused(judge: Judge) -> None:
    """No batch could be had. During a pause the judge may wait for one."""
    limit = batch_limit(judge)
    if judge.study.state != Study.State.PAUSED or (limit and judge.batches_sent >= limit):
        finish(judge)


def _send(judge: Judge, number: int, answers: Posted, times: Times, then: str | None) -> None:
    if then == "leave":
        save_answers(judge, number, answers, times)
        finish(judge)
    elif then == "finish":
        send_batch(judge, number, answers, times)
        finish(judge)
    elif send_batch(judge, number, answers, times, take_next=True)[1] is None:
        finish_unless_paused(judge)


def _lease(assignment: Assignment) -> dict[str, Any]:
    """What becomes of the batch if it is sent now: in words, and for how many seconds they stay true."""
    seconds = seconds_held(assignment)
    context = {
        "wording": wording_for(assignment.judge.study),
        "closed": assignment.judge.study.state == Study.State.CLOSED,
        "minutes": math.ceil(seconds / 60),
        "while_active": assignment.idle_at is not None,
    }
    return {"seconds": int(seconds), "text": render_to_string("judging/lease.html", context).strip()}


@lru_cache(maxsize=256)
def _batches_in_study(study_id: int, launched_at: datetime, batch_size: int) -> int:
    """Launching froze the items. Its time is in the key because a restored home may reuse an id."""
    per_question = (
        Item.objects.filter(study=study_id, kind=Item.Kind.REAL).values_list("question").annotate(Count("pk"))
    )
    return sum(math.ceil(items / batch_size) for _, items in per_question)


def _shown(visit: Visit, assignment: Assignment, missing: Sequence[int]) -> list[Shown]:
    question = visit.judge.study.protocol.question(assignment.question)
    pictured = visit.sees_picture(question.key)
    return [
        Shown(
            question,
            view,
            position,
            picture_url=visit.picture_url(assignment.number, position) if pictured else "",
            values=assignment.answers,
            missing=position in missing,
        )
        for position, view in enumerate(views_in(assignment), 1)
    ]
