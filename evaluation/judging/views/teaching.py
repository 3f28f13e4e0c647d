"""Instructions, worked examples and the practice round."""

from collections.abc import Mapping, Sequence

from django.http import HttpResponse

from evaluation.design import Answer
from evaluation.judging.views.answering import by_script, go_to, posted_answers, saved
from evaluation.judging.views.rendering import Shown, how, lesson, render_items
from evaluation.judging.views.visit import Visit, by_token
from evaluation.judging.work.answers import view_of
from evaluation.judging.work.batches import Incomplete
from evaluation.judging.work.practice import needs_practice, save_practice, submit_practice, teaching_items
from evaluation.judging.work.saving import clock
from evaluation.judging.work.survey import stage_due
from evaluation.models import Item, Judgment


def instructions_page(visit: Visit) -> HttpResponse:
    study = visit.judge.study
    protocol = study.protocol
    examples = teaching_items(study, Item.Kind.EXAMPLE)
    return visit.page(
        "instructions",
        how=how(protocol, visit.judge.arm, protocol.asked, visit.wording),
        batch_size=protocol.batch_size + protocol.checks_per_batch + protocol.repeats_per_batch,
        questions=[(question, question.offers(visit.judge.pseudonym)) for question in protocol.asked],
        examples=[
            lesson(_shown(visit, item, position, {}), item, wording=visit.wording)
            for position, item in enumerate(examples, 1)
        ],
        practice=needs_practice(visit.judge),
    )


@by_token("GET", "POST")
def practice(visit: Visit) -> HttpResponse:
    judge = visit.judge
    items = dict(enumerate(teaching_items(judge.study, Item.Kind.PRACTICE), 1))
    if not items or judge.withdrawn or judge.ineligible or stage_due(judge) == "before":
        return visit.go_on()
    if judge.practised and visit.request.method == "POST":
        return _to_feedback(visit)
    if judge.practised:
        rows = judge.judgments.filter(status=Judgment.Status.PRACTICE).values_list("item_id", "choice", "details")
        given = {item_id: Answer(choice, details or {}) for item_id, choice, details in rows}
        return feedback_page(visit, items, given)

    answers, missing = save_practice(judge, posted_answers(visit.request)[0]), []
    if visit.request.method == "POST":
        try:
            submit_practice(judge, answers)
            return _to_feedback(visit)
        except Incomplete as refusal:
            if by_script(visit.request):
                return saved(visit.request, answers)
            missing = refusal.missing
    return practice_page(visit, items, answers, missing)


def feedback_page(visit: Visit, items: Mapping[int, Item], given: Mapping[int, Answer]) -> HttpResponse:
    """`items` are by position, and the answers `given` by item."""
    lessons = [
        lesson(_shown(visit, item, position, {}), item, given[item.pk], wording=visit.wording)
        for position, item in items.items()
    ]
    return visit.page("feedback", lessons=lessons, right=sum(each["right"] for each in lessons))


def practice_page(
    visit: Visit, items: Mapping[int, Item], answers: Mapping[str, str], missing: Sequence[int] = ()
) -> HttpResponse:
    shown = [_shown(visit, item, position, answers, missing) for position, item in items.items()]
    return visit.page(
        "practice", items=render_items(shown, visit.wording), missing=missing, size=len(shown), clock=clock()
    )


@by_token("POST")
def save(visit: Visit) -> HttpResponse:
    if visit.judge.practised or visit.judge.withdrawn:
        return visit.page("sent_before", 409)
    return saved(visit.request, save_practice(visit.judge, posted_answers(visit.request)[0]))


def _to_feedback(visit: Visit) -> HttpResponse:
    return go_to(f"{visit.work_url}practice/") if by_script(visit.request) else visit.go_on("practice/")


def _shown(visit: Visit, item: Item, position: int, values: Mapping[str, str], missing: Sequence[int] = ()) -> Shown:
    judge, protocol = visit.judge, visit.judge.study.protocol
    return Shown(
        protocol.question(item.question),
        view_of(protocol, judge.arm, judge.pseudonym, item),
        position,
        picture_url=visit.picture_url(item.kind, position) if visit.sees_picture(item.question) else "",
        values=values,
        missing=position in missing,
    )
