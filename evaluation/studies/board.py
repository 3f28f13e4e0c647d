"""All that judges will see, as one printable file for an ethics board. The judges' own views draw each page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from evaluation.analysis_plan import sha256
from evaluation.design import Answer
from evaluation.judging.steering.lifecycle import write_plan
from evaluation.judging.tally.leases import lease_end
from evaluation.judging.views.batch import batch_page
from evaluation.judging.views.survey import survey_page
from evaluation.judging.views.teaching import feedback_page, instructions_page, practice_page
from evaluation.judging.views.visit import Visit
from evaluation.judging.views.work import LONGEST_COMMENT, ended_page, withdrawal
from evaluation.judging.work.answers import view_of
from evaluation.judging.work.practice import teaching_items
from evaluation.languages import is_english, language_name
from evaluation.models import Assignment, Entrance, Item, Judge, Study
from evaluation.services import Outcome
from evaluation.stats.planning.workload import batch_sizes, minutes_for
from evaluation.studies.items import require_whole
from evaluation.studies.pictures import draw_pictures, read_picture
from evaluation.studies.planning import planned_seconds, pool_of
from tagstudy.common.reports import data_uri

SHOWN_IN_FULL, MOST_LISTED = 2, 2000  # of each question's items, in each arm
STYLES = ("tagstudy/site.css", "judging/judging.css", "studies/board.css")

Page = tuple[str, HttpResponse]  # under its title


@dataclass
class _StandIn(Visit):
    """A judge who is never stored, and whose pictures lie in the page."""

    pictured: dict[int | str, list[Item]] = field(default_factory=dict)

    def picture_url(self, group: int | str, position: int) -> str:
        return _picture(self.pictured[group][position - 1])


def plan_of(study: Study) -> str:
    """The frozen analysis plan, or a draft's as it stands. Empty for a study that was launched without one."""
    return write_plan(study) if study.state == Study.State.DRAFT else study.analysis_plan


def board_html(study: Study) -> str:
    require_whole(study)
    draw_pictures(study)
    shown, plan = _as_opened(study), plan_of(study)
    protocol, anyone = shown.protocol, shown.protocol.arms[0]
    parts = [
        ("Arriving", _arriving(shown, anyone)),
        *((f"The task in the arm “{arm}”", _task(shown, arm)) for arm in protocol.arms),
        ("Leaving", _leaving(shown, anyone)),
        ("Other pages", _others(shown, anyone)),
    ]
    sections = [
        (heading, [(title, *_fragment(page, f"p{part}-{number}-")) for number, (title, page) in enumerate(pages)])
        for part, (heading, pages) in enumerate(parts)
    ]
    context = {
        "study": study,
        "protocol": protocol,
        "made": timezone.now(),
        "sections": sections,
        "listings": [_listing(shown, arm, question) for arm in protocol.arms for question in protocol.questions],
        "language": "" if is_english(protocol.language) else language_name(protocol.language),
        **_most_work(shown),
        "plan": plan,
        "plan_hash": sha256(plan),
        "style": SafeString("".join(Path(str(finders.find(name))).read_text("utf-8") for name in STYLES)),
    }
    return render_to_string("studies/board.html", context)


def _most_work(study: Study) -> dict[str, int]:
    """Of one judge, which a board weighs."""
    protocol, items = study.protocol, [sum(by_method.values()) for by_method in pool_of(study).values()]
    sizes = batch_sizes(items, protocol.batch_size, protocol.batches_per_judge)
    return {"most_items": sum(sizes), "most_minutes": minutes_for(protocol, sizes, planned_seconds(study))}


def _as_opened(study: Study) -> Study:
    """A copy that is never stored. As at launch, a question that no cluster gets is dropped."""
    copy, real = Study.objects.get(pk=study.pk), study.items.filter(kind=Item.Kind.REAL)
    asked = [question for question in copy.protocol.questions if real.filter(question=question).exists()]
    copy.protocol_json = copy.protocol_json | {"questions": asked or copy.protocol.questions}
    copy.state, copy.launched_at = Study.State.OPEN, timezone.now()
    return copy


def _visit(study: Study, arm: str, **state: Any) -> _StandIn:
    entrance = Entrance(study=study)
    judge = Judge(study=study, entrance=entrance, arm=arm, pseudonym="preview", code="EXAMPLE2", **state)
    return _StandIn(HttpRequest(), judge, entrance.way_in, "")


def _arriving(study: Study, arm: str) -> Iterator[Page]:
    visit = _visit(study, arm)
    yield "Consent", visit.page("consent", ticket="example", until=withdrawal(visit.judge).get("until"))
    if study.protocol.design.before:
        yield "Questions before the task", survey_page(visit, "before")


def _task(study: Study, arm: str) -> Iterator[Page]:
    visit = _visit(study, arm)
    visit.pictured = {kind: teaching_items(study, kind) for kind in (Item.Kind.EXAMPLE, Item.Kind.PRACTICE)}
    yield "Instructions", instructions_page(visit)
    if practice := dict(enumerate(visit.pictured[Item.Kind.PRACTICE], 1)):
        yield "Practice", practice_page(visit, practice, {})
        right = {item.pk: Answer(item.expected[0], {}) for item in practice.values()}
        yield "Feedback on the practice", feedback_page(visit, practice, right)
    for question in study.protocol.questions:
        if items := list(study.items.filter(kind=Item.Kind.REAL, question=question).order_by("pk")[:SHOWN_IN_FULL]):
            ids, visit.pictured[1] = [item.pk for item in items], items
            batch = Assignment(
                judge=visit.judge, number=1, question=question, item_ids=ids, held=ids, expires_at=lease_end(study)
            )
            yield f"A batch of the question “{question}”, cut to its first items", batch_page(visit, batch)


def _leaving(study: Study, arm: str) -> Iterator[Page]:
    design = study.protocol.design
    visit = _visit(study, arm, batches_sent=1, items_sent=study.protocol.batch_size)
    if design.after:
        yield "Questions after the task", survey_page(visit, "after")
    way_out = visit.recruiter.leave({}, Outcome.DONE, visit.judge.code)
    last = {"longest_comment": LONGEST_COMMENT, **withdrawal(visit.judge)}
    yield "Having finished", visit.page("done", exit=way_out, **last)
    yield "Having stopped before sending a batch", _visit(study, arm).page("done", stopped=True, **last)
    if design.screens:
        yield "Having been screened out", ended_page(_visit(study, arm, ineligible=True))
    for title, why in (("Having declined", Outcome.NO_CONSENT), ("Finding no work left", Outcome.NO_WORK)):
        yield title, visit.page("not_admitted", why=why, active=True, exit=visit.recruiter.leave({}, why, None))
    yield "Withdrawing", visit.page("withdraw")
    yield "Having withdrawn", visit.page("withdraw", done=True)


def _others(study: Study, arm: str) -> Iterator[Page]:
    visit = _visit(study, arm, batches_sent=1)
    yield "Where a link asks for an id", visit.page("your_id")
    yield "Where the anonymous link was used in the browser before", visit.page("same_person")
    yield "Coming back", visit.page("between")
    yield "While the study is paused", visit.page("between", paused=True)
    yield "Sending a page twice", visit.page("sent_before")
    yield "When the server fails", visit.page("again", posted=True)


def _fragment(page: HttpResponse, prefix: str) -> tuple[SafeString, SafeString]:
    """A page's language attributes and its main part: unfolded, with ids of its own, and leading nowhere.

    Whatever a user wrote is escaped in it, so these patterns meet only our own markup.
    """
    html = page.content.decode()
    main = html.partition("<main")[2].partition(">")[2].rpartition("</main>")[0]
    for pattern, replacement in (
        (r' (href|action|method|data-save)="[^"]*"', ""),
        (r' (id|for|aria-labelledby|aria-describedby)="', rf' \1="{prefix}'),
        (r"<(/?)form\b", r"<\1div"),
        (r"<details\b", "<details open"),
    ):
        main = re.sub(pattern, replacement, main)
    return SafeString(html.partition("<html")[2].partition(">")[0]), SafeString(main)


def _listing(study: Study, arm: str, question: str) -> dict[str, Any]:
    protocol, visit = study.protocol, _visit(study, arm)
    kinds = [Item.Kind.REAL, *[Item.Kind.CHECK] * bool(protocol.checks_per_batch)]
    items, rows = study.items.filter(question=question, kind__in=kinds).order_by("pk"), []
    for item in items[:MOST_LISTED]:
        view = view_of(protocol, arm, visit.judge.pseudonym, item)
        groups = view.groups or [[offer.text for offer in view.offers]]
        rows.append((groups, _picture(item) if visit.sees_picture(question) else "", item.kind == Item.Kind.CHECK))
    return {"arm": arm, "question": question, "rows": rows, "total": items.count()}


def _picture(item: Item) -> str:
    return data_uri(read_picture(item.picture)) if item.picture else ""
