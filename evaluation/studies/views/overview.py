"""The list of studies, a study's own page, and the buttons on it."""

from collections.abc import Callable
from math import ceil
from typing import Any

from django.db.models import Count, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from clustering.views.refusals import report
from evaluation.judging.steering import lifecycle
from evaluation.judging.steering.privacy import purge_external_ids
from evaluation.models import Item, Panel, Study
from evaluation.stats.tables.catalogue import FIGURES
from evaluation.studies import drafting
from evaluation.studies.live import progress
from evaluation.studies.origin import origin_of
from evaluation.studies.pictures import undrawn
from evaluation.studies.tasks import draw_ahead
from evaluation.studies.views.frame import click_key, study_page
from tagstudy.accounts.access import editable, viewable
from tagstudy.web.addresses import absolute_url
from tagstudy.web.paging import page_of
from tagstudy.web.queries import whole_number

EVENTS_SHOWN = 20

# What each button does with the study, the user and the posted form, and what the next page then says.
ACTIONS: dict[str, tuple[Callable[[Study, Any, Any], object], str]] = {
    "launch": (lambda study, user, _: drafting.launch(study, user), "The study is open. Give judges the link below."),
    "pause": (lambda study, user, _: lifecycle.pause(study, user), "Paused. Batches in hand can still be sent."),
    "resume": (lambda study, user, _: lifecycle.resume(study, user), "The study is open again."),
    "close": (lambda study, user, _: lifecycle.close(study, user), "The study is closed."),
    "add-judges": (
        lambda study, user, form: lifecycle.add_judges(study, whole_number(form.get("judges")), user),
        "Each item now has places for more judges.",
    ),
    "undo-raise": (
        lambda study, user, form: lifecycle.undo_raise(study, user, judges=whole_number(form.get("judges")) or None),
        "The raise is undone.",
    ),
    "rename": (lambda study, user, form: drafting.rename(study, form.get("name", ""), user), "The study is renamed."),
    "skip-unpictured": (lambda study, *_: drafting.skip_unpictured(study), "Those clusters are left out."),
    "purge": (
        lambda study, user, _: purge_external_ids(study, user),
        "The judges' ids are purged. Their pseudonyms remain.",
    ),
    "delete": (lambda study, *_: drafting.delete_draft(study), "The draft is deleted."),
}


@require_safe
def study_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, Study.objects.visible_to(request.user).select_related("owner").order_by("-pk"))
    panels = Panel.objects.filter(study__in=[study.pk for study in page]).values("study")
    sums = panels.annotate(votes=Sum("counted"), total=Count("pk"), labelled=Count("relevant"))
    fill = {row["study"]: row for row in sums}
    return render(request, "studies/list.html", {"page": page, "rows": [(each, fill.get(each.pk)) for each in page]})


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    study = viewable(request, Study, pk)
    if study.state == Study.State.DRAFT:
        return study_page(request, study, "draft", "overview", **_draft_figures(study))
    link = study.entrances.filter(recruiter="link", personal=False, label="", active=True).first()
    return study_page(
        request,
        study,
        "live",
        "overview",
        progress=progress(study),
        link=link and absolute_url(link.path, request),
        figure=(figure := _main_figure(study)),
        caption=FIGURES.get(figure),
        last_raise=next(reversed(lifecycle.standing_raises(study)), None),
        events=study.events.defer("stops").order_by("-pk")[:EVENTS_SHOWN],
    )


@require_POST
def act(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    study = editable(request, Study, pk)
    if action not in ACTIONS:
        raise Http404
    do, success = ACTIONS[action]
    report(request, lambda: do(study, request.user, request.POST), success)
    return redirect(study if study.pk else "studies:list")


@require_POST
def clone(request: HttpRequest, pk: int) -> HttpResponse:
    studies = [viewable(request, Study, pk)]
    click = click_key(request)
    success = "This is a new draft, with the same clusters and settings."
    report(request, lambda: studies.append(drafting.clone_study(studies[0], owner=request.user, once=click)), success)
    draw_ahead(studies[-1])
    return redirect(studies[-1])


def _main_figure(study: Study) -> str:
    """The figure that best sums up the votes so far, if any can."""
    labelled = study.panels.filter(question__in=study.protocol.labelled, relevant__isnull=False)
    if labelled.exists():
        return "curves" if labelled.filter(item__cluster__second_moment__isnull=False).exists() else "shares"
    scored = [question.key for question in study.protocol.asked if question.has_scores and not question.has_labels]
    return "mean_scores" if study.panels.filter(question__in=scored, counted__gt=0).exists() else ""


def _draft_figures(study: Study) -> dict[str, Any]:
    protocol = study.protocol
    real = study.items.filter(kind=Item.Kind.REAL)
    per_question = dict(real.values_list("question").annotate(Count("pk")))
    batches = sum(ceil(count / protocol.batch_size) for count in per_question.values())
    panels = protocol.judges * len(protocol.arms)
    batches_each = max(min(protocol.batches_per_judge or batches, batches), 1)
    per_arm = ceil(protocol.judges * batches / batches_each)
    return {
        "origin": origin_of(study),
        "problems": drafting.problems(study),
        "notes": drafting.notes(study),
        "items": sum(per_question.values()),
        "judgments": sum(per_question.values()) * panels,
        "batches": batches * panels,
        "people": per_arm * len(protocol.arms),
        "batches_each": batches_each,
        "undrawn": undrawn(study).count(),
        "asked": real.values_list("question", "cluster__method")
        .annotate(Count("pk"))
        .order_by("question", "cluster__method"),
    }
