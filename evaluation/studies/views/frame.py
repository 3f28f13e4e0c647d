"""What the pages of one study share."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evaluation.models import Study


def study_page(request: HttpRequest, study: Study, template: str, tab: str, **context: Any) -> HttpResponse:
    shared = {"study": study, "protocol": study.protocol, "tab": tab, "can_edit": study.can_edit(request.user)}
    return render(request, f"studies/{template}.html", shared | context)
