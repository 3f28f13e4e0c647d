"""One item as a judge sees it. It is given tags and a position only, so it has nothing else to give away."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from evaluation.protocol import CHOICES, Protocol

PICTURE_TEXTS = {
    "geo": "Map of where these tags are used",
    "temporal": "Chart of when in the year these tags are used",
}


def render_item(
    protocol: Protocol,
    question: str,
    tags: Sequence[str],
    position: int,
    *,
    picture_url: str = "",
    chosen: str = "",
    missing: bool = False,
) -> SafeString:
    """The question, the tags, any picture, and a radio group named `answer-POSITION`."""
    wording = protocol.wording(question)
    return SafeString(
        _outline(wording.question, *wording.choices.values()).format(
            position=position,
            evidence=render_evidence(question, tags, picture_url),
            missing=" missing" if missing else "",
            **{choice: " checked" if choice == chosen else "" for choice in CHOICES},
        )
    )


def render_evidence(question: str, tags: Sequence[str], picture_url: str = "") -> SafeString:
    html = _tag_list(tuple(tags))
    if picture_url:
        url = escape(picture_url)
        html += f'<a class="picture" href="{url}" target="_blank"><img src="{url}" alt="{PICTURE_TEXTS[question]}"></a>'
    return SafeString(html)


@lru_cache(maxsize=4096)
def _tag_list(tags: tuple[str, ...]) -> str:
    return '<ul class="tags">' + "\n".join([f"<li><bdi>{escape(tag)}</bdi></li>" for tag in tags]) + "</ul>"


@lru_cache(maxsize=64)
def _outline(question: str, *choices: str) -> str:
    """The template as a format string. Rendering it for each item would take most of a request's time."""
    question, *texts = (SafeString(escape(text).replace("[", "&#91;")) for text in (question, *choices))
    html = render_to_string("judging/item.html", {"question": question, "choices": zip(CHOICES, texts, strict=True)})
    return re.sub(r"\[\[(\w+)]]", r"{\1}", html.replace("{", "{{").replace("}", "}}"))
