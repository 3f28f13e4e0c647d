"""What the pages of one study share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from clustering.core.errors import InputError
from evaluation.models import Study


def study_page(request: HttpRequest, study: Study, template: str, tab: str, **context: Any) -> HttpResponse:
    shared = {"study": study, "protocol": study.protocol, "tab": tab, "can_edit": study.can_edit(request.user)}
    return render(request, f"studies/{template}.html", shared | context)


@contextmanager
def errors_on(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))


def report(request: HttpRequest, act: Callable[[], object], success: str) -> None:
    """Act, and tell on the next page how it went."""
    try:
        act()
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, success)


def attachment(content: str | bytes, name: str, content_type: str) -> HttpResponse:
    response = HttpResponse(content, content_type=content_type)
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


def whole_number(text: str | None, default: int = 0) -> int:
    text = (text or "").strip()
    return int(text) if text.isdecimal() and len(text) < 16 else default
