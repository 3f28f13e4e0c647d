"""The pages that belong to neither app."""

from django.core.cache import cache
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from clustering.models import Dataset, Run
from evaluation.models import Study
from tagstudy.accounts.access import any_account, public, user_of
from tagstudy.operations.health import examine

RECENT = 5
SECONDS_BETWEEN_EXAMINATIONS = 2


@any_account
def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if not user.is_researcher:
        return redirect("judging:home")
    recent: dict[str, QuerySet] = {
        "datasets": Dataset.objects.visible_to(user),
        "runs": Run.objects.visible_to(user).select_related("dataset"),
        "studies": Study.objects.visible_to(user),
    }
    return render(request, "home.html", {name: rows.order_by("-pk")[:RECENT] for name, rows in recent.items()})


@public
def health(request: HttpRequest) -> HttpResponse:
    """Anyone may ask, so the answer holds no details, and asking often adds no load."""
    parts = cache.get_or_set("health", _verdicts, SECONDS_BETWEEN_EXAMINATIONS) or {}
    return JsonResponse(parts, status=503 if "failed" in parts.values() else 200)


def _verdicts() -> dict[str, str]:
    return {finding.part: "ok" if finding.ok else "failed" for finding in examine()}
