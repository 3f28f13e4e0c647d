"""What all of a judge's pages share: who may frame them, and what happens when the database fails."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from evaluation.judging.admission.tokens import judge_of, sign, unsign
from evaluation.judging.wording import ENGLISH, Wording, wording_for, wording_of_browser
from evaluation.models import Judge, Study
from evaluation.services import Recruiter
from tagstudy.accounts.access import public
from tagstudy.web.middleware import allow_hosts

logger = logging.getLogger(__name__)

View = Callable[..., HttpResponse]


@dataclass
class Visit:
    """One request by a judge whose token is good."""

    request: HttpRequest
    judge: Judge
    recruiter: Recruiter
    work_url: str

    @property
    def wording(self) -> Wording:
        return wording_for(self.judge.study)

    def page(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        hosts = self.recruiter.hosts
        return page(template, self.judge.study, hosts, status, judge=self.judge, work_url=self.work_url, **context)

    def go_on(self, step: str = "") -> HttpResponse:
        return see_other(self.work_url + step, self.recruiter.hosts)

    def sees_picture(self, question: str) -> bool:
        protocol = self.judge.study.protocol
        return protocol.design.arm(self.judge.arm).pictures and question in protocol.pictured

    def picture_url(self, group: int | str, position: int) -> str:
        """Says only where on the page the picture stands."""
        return f"{self.work_url}{group}/{position}/"


def page(template: str, study: Study | None, hosts: Sequence[str], status: int = 200, **context: Any) -> HttpResponse:
    """A page without a study is given its `wording`."""
    protocol = study.protocol if study else None
    wording = wording_for(study) if study else context["wording"]
    context |= {"study": study, "protocol": protocol, "wording": wording, "framing": framing(hosts, wording.language)}
    return _for_judges(HttpResponse(render_to_string(f"judging/{template}.html", context), status=status), hosts)


def framing(hosts: Sequence[str], language: str) -> str:
    """Goes back in each form, so that the page for a failed write needs no database for its frame or language."""
    return sign("framing", " ".join([language, *hosts])) if hosts or language != ENGLISH.language else ""


def see_other(url: str, hosts: Sequence[str]) -> HttpResponse:
    return _for_judges(HttpResponseRedirect(url, status=303), hosts)


def unknown_link(request: HttpRequest, *, once_ours: bool = False) -> HttpResponse:
    return page("unknown", None, (), 404, once_ours=once_ours, wording=wording_of_browser(request))


def judges_page(*methods: str) -> Callable[[View], View]:
    """A view that needs no session and no CSRF cookie, and that offers a failed request again."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **route: Any) -> HttpResponse:
            try:
                return view(request, **route)
            except (DatabaseError, OSError):
                logger.exception("A judge's request failed, and they were asked to send it again")
                return _again(request)

        return public(csrf_exempt(require_http_methods([*methods, *(["HEAD"] if "GET" in methods else [])])(guarded)))

    return decorate


def by_token(*methods: str) -> Callable[[View], View]:
    """As `judges_page`, for a view of one judge's own work. It gets a `Visit` in place of the request."""

    def decorate(view: View) -> View:
        @wraps(view)
        def authorised(request: HttpRequest, token: str, **route: Any) -> HttpResponse:
            judge = judge_of(token)
            if judge is None:
                return unknown_link(request, once_ours=bool(unsign("judge", token)))
            if judge.user and not judge.user.is_active:
                return page("not_admitted", judge.study, judge.entrance.way_in.hosts, 403, why="disabled")
            work_url = request.path[: request.path.index(token)] + token + "/"
            return view(Visit(request, judge, judge.entrance.way_in, work_url), **route)

        return judges_page(*methods)(authorised)

    return decorate


def _again(request: HttpRequest) -> HttpResponse:
    language, *hosts = unsign("framing", request.POST.get("framing", "")).split() or [""]
    wording = Wording(language) if language else wording_of_browser(request)
    context = {"posted": request.method == "POST", "action": request.get_full_path(), "fields": request.POST.items()}
    return page("again", None, hosts, 503, wording=wording, **context)


def _for_judges(response: HttpResponse, hosts: Sequence[str]) -> HttpResponse:
    response["Cache-Control"] = "no-store"
    response["X-Robots-Tag"] = "noindex"
    allow_hosts(response, hosts)
    return response
