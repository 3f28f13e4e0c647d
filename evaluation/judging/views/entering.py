"""From a link to consent. Looking at a link stores nothing about a new person, and takes no place."""

from typing import Any

from django.contrib.auth import logout
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from evaluation.judging.admission.entrances import entrance_of, open_to_accounts_now
from evaluation.judging.admission.identity import Who, is_anonymous, recognise
from evaluation.judging.admission.joining import NoWork, TooManyJoins, join, note_visit, open_arms
from evaluation.judging.admission.tokens import sign, token_of, unsign, work_path
from evaluation.judging.views.visit import judges_page, page, see_other, unknown_link
from evaluation.judging.wording import filled, wording_for
from evaluation.models import Entrance, Judge
from evaluation.models.people import new_key
from evaluation.services import Arrival, NoId, Outcome
from evaluation.services.sentences import BadAddress
from tagstudy.accounts.access import any_account, user_of
from tagstudy.common.errors import InputError
from tagstudy.web.paging import page_of

COOKIE_SECONDS = 180 * 24 * 3600
# The cookie of a judge who has a way back of their own. It opens nothing.
SOMEONE = "someone"


@any_account
def home(request: HttpRequest) -> HttpResponse:
    theirs = Judge.objects.filter(user=user_of(request))
    joinable = open_to_accounts_now().exclude(study__in=theirs.values("study")).select_related("study")
    shown = page_of(request, theirs.select_related("study").order_by("-pk"))
    work = [(judge, work_path(judge)) for judge in shown]
    return render(request, "judging/home.html", {"entrances": joinable, "page": shown, "work": work})


@judges_page("GET", "POST")
def enter(request: HttpRequest, key: str) -> HttpResponse:
    entrance = entrance_of(key)
    if entrance is None:
        return unknown_link(request)
    recruiter = entrance.way_in
    if recruiter.needs_account and not request.user.is_authenticated:
        return redirect_to_login(request.get_full_path())
    try:
        return _admit(request, entrance, recruiter.arrive(request.GET.dict()))
    except TooManyJoins:
        response = _page("not_admitted", entrance, 429, why="crowded")
        response["Retry-After"] = "60"
        return response
    except InputError as error:
        if isinstance(error, NoId) and recruiter.id_to_ask:
            return _ask_for_id(request, entrance)
        return _page("not_admitted", entrance, 400, why="bad_link", error=_in_words(error, entrance))


def _in_words(error: InputError, entrance: Entrance) -> str:
    if not isinstance(error, BadAddress):
        return str(error)
    said = wording_for(entrance.study).text
    return filled(said(error.sentence), {name: said(value) for name, value in error.blanks.items()})


def _admit(request: HttpRequest, entrance: Entrance, arrival: Arrival) -> HttpResponse:
    if arrival.preview:
        return _page("consent", entrance)
    external_id, cookie = arrival.external_id or "", request.COOKIES.get(_cookie_name(entrance), "")
    is_new_here = "new_here" in request.POST
    # "Is this you?" names the judge that it asked about, since another tab may have changed the cookie.
    claimed = unsign("judge", request.POST.get("same_person", ""))
    key = "" if is_new_here or "decline" in request.POST else claimed or unsign("judge", cookie)
    who = recognise(entrance, external_id=external_id, user=request.user, cookie_key=key)
    # A ticket is good for one account only, so another site cannot consent for whoever is signed in.
    purpose = f"consent {entrance.key} {getattr(who.account or who.signed_in, 'pk', '')}"
    ticket = unsign(purpose, request.POST.get("ticket", ""))
    if who.judge and is_anonymous(who.judge) and who.judge.key not in (claimed, ticket):
        return _page("same_person", entrance, action=request.get_full_path(), token=token_of(who.judge))
    if who.judge:
        note_visit(who.judge, entrance, external_id, arrival.context, provisional=arrival.provisional)
        return _go_to_work(request, entrance, who.judge)
    if "decline" in request.POST:
        return _turn_away(entrance, arrival, Outcome.NO_CONSENT)
    if ticket:
        try:
            return _go_to_work(request, entrance, _join(request, entrance, arrival, who, ticket))
        except NoWork:
            return _turn_away(entrance, arrival, Outcome.NO_WORK)
    if not (entrance.active and open_arms(entrance.study)):
        return _turn_away(entrance, arrival, Outcome.NO_WORK)
    form: dict[str, Any] = {"ticket": sign(purpose, new_key()), "action": request.get_full_path(), "path": request.path}
    given_id = external_id if entrance.way_in.id_to_ask else ""
    browser = {"browser_was_used": bool(cookie), "new_here": is_new_here}
    return _page("consent", entrance, who=who, given_id=given_id, **browser, **form)


def _join(request: HttpRequest, entrance: Entrance, arrival: Arrival, who: Who, ticket: str) -> Judge:
    someone_else = who.signed_in and "own_account" not in request.POST
    # If the answer is wrong and they are that judge after all, they still see one arm only.
    other = Judge.objects.filter(study=entrance.study, user=who.signed_in).first() if someone_else else None
    judge = join(
        entrance,
        external_id=arrival.external_id or "",
        provisional=arrival.provisional,
        context=dict(arrival.context),
        user=None if someone_else else who.account or who.signed_in,
        key=ticket,
        address=request.META.get("REMOTE_ADDR", ""),
        preferred_arm=other.arm if other else "",
    )
    if someone_else:
        logout(request)
    return judge


def _ask_for_id(request: HttpRequest, entrance: Entrance) -> HttpResponse:
    recruiter, typed = entrance.way_in, request.POST.get("id")
    if typed is None:
        return _page("your_id", entrance, action=request.path)
    query = {recruiter.id_to_ask: typed.strip()}
    try:
        recruiter.arrive(query)
    except NoId:
        return _page("your_id", entrance, 400, action=request.path, typed=typed, refused=True)
    return see_other(f"{request.path}?{urlencode(query)}", recruiter.hosts)


def _go_to_work(request: HttpRequest, entrance: Entrance, judge: Judge) -> HttpResponse:
    response = see_other(work_path(judge), entrance.way_in.hosts)
    response.set_cookie(
        _cookie_name(entrance),
        token_of(judge) if is_anonymous(judge) else SOMEONE,
        COOKIE_SECONDS,
        path=reverse("judging:home"),
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


def _turn_away(entrance: Entrance, arrival: Arrival, outcome: Outcome) -> HttpResponse:
    way_out = entrance.way_in.leave(arrival.context, outcome, None)
    return _page(
        "not_admitted", entrance, why=outcome, active=entrance.active, listed=arrival.provisional, exit=way_out
    )


def _page(template: str, entrance: Entrance, status: int = 200, **context: Any) -> HttpResponse:
    until = entrance.study.protocol.last_day_to_withdraw(timezone.now().date())
    return page(template, entrance.study, entrance.way_in.hosts, status, until=until, **context)


def _cookie_name(entrance: Entrance) -> str:
    return f"judge-{entrance.study_id}"
