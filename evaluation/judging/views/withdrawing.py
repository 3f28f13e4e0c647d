"""Where a judge withdraws. The address is the study's, so it outlasts their own, and their code says who they are."""

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse

from evaluation.judging.admission.tokens import unsign
from evaluation.judging.steering.withdrawal import TooLate, UnknownCode, withdraw
from evaluation.judging.views.visit import judges_page, page, unknown_link
from evaluation.models import Study

MOST_WRONG_CODES, WAIT_SECONDS = 30, 600  # from one network address, in each web process


@judges_page("GET", "POST")
def withdraw_page(request: HttpRequest, token: str) -> HttpResponse:
    study = Study.objects.filter(pk=int(unsign("withdraw", token) or 0)).first()
    if study is None:
        return unknown_link(request)
    if request.method != "POST":
        return page("withdraw", study, (), action=request.path)
    code = request.POST.get("code", "")
    guesses = f"wrong-codes-{study.pk}-{request.META.get('REMOTE_ADDR', '')}"
    if cache.get(guesses, 0) >= MOST_WRONG_CODES:
        response = page("withdraw", study, (), 429, action=request.path, typed=code[:100], must_wait=True)
        response["Retry-After"] = str(WAIT_SECONDS)
        return response
    try:
        withdraw(study, code)
    except UnknownCode:
        cache.set(guesses, cache.get(guesses, 0) + 1, WAIT_SECONDS)
        return page("withdraw", study, (), 400, action=request.path, typed=code[:100], refused=True)
    except TooLate as refusal:
        return page("withdraw", study, (), 403, ended=refusal.until)
    return page("withdraw", study, (), done=True)
