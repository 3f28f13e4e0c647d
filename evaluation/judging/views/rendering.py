"""Items as a judge sees them. A kind's template gets the tags and each option's value and text, and no more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from evaluation.design import Answer, Question, View
from evaluation.judging.wording import ENGLISH, Wording
from evaluation.judging.work.answers import follow_up_slot
from evaluation.models import Item
from evaluation.protocol import Protocol

NEEDS_ANSWER = "Needs an answer."
PICTURE_TEXTS = {"map": "Map of where these tags are used", "year": "Chart of when in the year these tags are used"}


@dataclass
class Shown:
    """One item on a page. Its field is named `answer-POSITION`. `values` are the whole page's, by slot."""

    question: Question
    view: View
    position: int
    picture_url: str = ""
    values: Mapping[str, str] = field(default_factory=dict)
    missing: bool = False


def render_items(items: Sequence[Shown], wording: Wording = ENGLISH) -> SafeString:
    # Items of one question come together, so its template and prompt are looked up once.
    runs = groupby((_blind(item, wording) for item in items), attrgetter("question"))
    return _render("items.html", runs=runs, said=wording.text, needs_answer=wording.text(NEEDS_ANSWER))


def lesson(shown: Shown, item: Item, given: Answer | None = None, wording: Wording = ENGLISH) -> dict[str, Any]:
    """A worked example or, with the answer `given`, the feedback on a practice item."""
    question, view, said = shown.question, shown.view, _for_answers(shown.question, wording)
    blind = _blind(shown, wording)
    blind.groups = view.groups or [[offer.text for offer in view.offers]]
    return {
        "question": wording.text(question.prompt),
        "evidence": _render("evidence.html", shown=blind),
        "best": said(question.best(view, item.expected).text),
        "answers_are_tags": question.reads_item,
        "given": given and said(question.in_words(given, view)),
        "right": bool(given and question.is_expected(given.choice, item.expected)),
        "explanation": item.explanation,
    }


def how(protocol: Protocol, arm: str, questions: Sequence[Question], wording: Wording) -> dict[str, Any]:
    """What judging/how.html tells this arm about these questions."""
    own = protocol.arm(arm)
    pictures = {question.picture for question in questions if question.picture and own.pictures}
    return {"instructions": wording.text(own.instructions), "pictures": pictures}


def _blind(item: Shown, wording: Wording) -> SimpleNamespace:
    question, more = item.question, follow_up_slot(item.position)
    said, replies = _for_answers(question, wording), question.follow_up.offers if question.follow_up else ()
    return SimpleNamespace(
        question=question,
        position=item.position,
        missing=item.missing,
        groups=item.view.groups,
        options=[(offer.value, said(offer.text)) for offer in item.view.offers],
        name=f"answer-{item.position}",
        value=item.values.get(str(item.position), ""),
        more_name=f"answer-{more}",
        more_options=[(key, wording.text(text)) for key, text in replies],
        more_value=item.values.get(more, ""),
        picture_url=item.picture_url,
        picture_text=wording.text(PICTURE_TEXTS[question.picture]) if question.picture else "",
    )


def _for_answers(question: Question, wording: Wording) -> Callable[[str], str]:
    """Tags and typed answers are never reworded, even if one reads like a sentence of ours."""
    return wording.text if question.choices and not question.reads_item else str


def _render(template: str, **context: Any) -> SafeString:
    """Jinja escapes every value. Its templates hold no sentence of their own."""
    return SafeString(render_to_string(template, context, using="jinja2"))
