"""Showing, saving and sending a batch."""

import json
import math
from collections.abc import Collection
from datetime import datetime
from functools import lru_cache

from django.db.models import Count
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from evaluation.judging.batches import Incomplete, batch_limit, finish, save_answers, submit_batch
from evaluation.judging.leases import batch_in_hand
from evaluation.judging.places import select_by_ids
from evaluation.judging.rendering import render_item
from evaluation.judging.views.visit import Visit, by_token
from evaluation.models import Assignment, Item, Judge, Study
from evaluation.protocol import Protocol

FIRST_PACE = 8  # seconds an item, until the judge's own pace is known
SLOWEST_PACE = 30  # a long break says nothing about the next batch


def batch_page(visit: Visit, assignment: Assignment, missing: Collection[int] = ()) -> HttpResponse:
    judge, size = visit.judge, len(assignment.item_ids)
    protocol = judge.study.protocol
    query = "SELECT id, CAST(tags AS TEXT) FROM evaluation_item WHERE id IN ({ids})"
    tags = dict(select_by_ids(query, [], assignment.item_ids))
    items = [
        render_item(
            protocol,
            assignment.question,
            json.loads(tags[item_id]),
            position,
            picture_url=visit.picture_url(assignment.number, position),
            chosen=assignment.answers.get(str(position), ""),
            missing=position in missing,
        )
        for position, item_id in enumerate(assignment.item_ids, 1)
    ]
    limit = batch_limit(judge)
    most = min(limit or math.inf, _batches_in_study(judge.study_id, judge.study.launched_at, protocol.batch_size))
    pace = min(judge.seconds_worked / judge.items_sent, SLOWEST_PACE) if judge.items_sent else FIRST_PACE
    lease = max((assignment.expires_at - timezone.now()).total_seconds(), 0) if assignment.held else 0
    return visit.page(
        "batch",
        heading=f"Batch {assignment.number}" + (f" of up to {most}" if assignment.number < most else ""),
        items=SafeString("".join(items)),
        how=_how(protocol, judge.arm == "visual"),
        action=f"{visit.work_url}{assignment.number}/",
        last=assignment.number == limit,
        missing=missing,
        size=size,
        pace=f"{max(pace, 1):.1f}",
        minutes=max(math.ceil((size - len(assignment.answers)) * pace / 60), 1),
        lease_seconds=int(lease),
        lease_minutes=math.ceil(lease / 60),
    )


@by_token("POST")
def send(visit: Visit, number: int) -> HttpResponse:
    judge, then = visit.judge, visit.request.POST.get("then")
    assignment = batch_in_hand(judge)
    if assignment is None or assignment.number != number:
        return visit.go_on()  # sent before
    answers = visit.answers(len(assignment.item_ids))
    if then == "leave":
        save_answers(assignment, answers)
        finish(judge)
        return visit.go_on()
    try:
        following = submit_batch(assignment, answers, take_next=then != "finish")
    except Incomplete as refusal:
        save_answers(assignment, answers)
        return batch_page(visit, assignment, refusal.missing)
    if then == "finish":
        finish(judge)
    elif following is None:
        finish_unless_paused(judge)
    return visit.go_on()


@by_token("POST")
def save(visit: Visit, number: int) -> HttpResponse:
    assignment = batch_in_hand(visit.judge)
    if assignment and assignment.number == number and (answers := visit.answers(len(assignment.item_ids))):
        save_answers(assignment, answers)
    return HttpResponse(status=204)


def finish_unless_paused(judge: Judge) -> None:
    """No batch could be had. During a pause the judge may wait for one."""
    limit = batch_limit(judge)
    if judge.study.state != Study.State.PAUSED or (limit and judge.batches_sent >= limit):
        finish(judge)


@lru_cache(maxsize=256)
def _batches_in_study(study_id: int, launched_at: datetime, batch_size: int) -> int:
    """Launching froze the items. Its time is in the key because a restored home may reuse an id."""
    per_question = (
        Item.objects.filter(study=study_id, kind=Item.Kind.REAL).values_list("question").annotate(Count("pk"))
    )
    return sum(math.ceil(items / batch_size) for _, items in per_question)


@lru_cache(maxsize=64)
def _how(protocol: Protocol, visual: bool) -> str:
    return render_to_string("judging/how.html", {"protocol": protocol, "visual": visual})
