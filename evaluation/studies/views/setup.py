"""Setting a study up: its clusters, its settings, and the items that the researcher writes."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from clustering.models import Run
from clustering.views.refusals import errors_on, report
from evaluation.design import preset
from evaluation.models import Study
from evaluation.protocol import Protocol
from evaluation.stats.inputs.own_clusters import ClusterFile
from evaluation.studies import drafting
from evaluation.studies.clusters import methods_of
from evaluation.studies.design_forms import PresetForm, fit_to_questions
from evaluation.studies.extras import NOUNS, add_extra, extras_of, extras_problems, remove_extra
from evaluation.studies.forms import ClustersForm, ExtraCountsForm, ExtraForm, NewStudyForm, ProtocolForm
from evaluation.studies.origin import has_counts, origin_of
from evaluation.studies.setups import read_setup, setup_json, study_from_setup
from evaluation.studies.tasks import draw_ahead
from evaluation.studies.views.frame import click_key, study_page
from tagstudy.accounts import audit
from tagstudy.accounts.access import editable, viewable
from tagstudy.common.errors import InputError
from tagstudy.web.downloads import attachment
from tagstudy.web.queries import whole_number

form_page = require_http_methods(["GET", "HEAD", "POST"])


def study_for(request: HttpRequest, pk: int) -> Study:
    return (editable if request.method == "POST" else viewable)(request, Study, pk)


def posted(request: HttpRequest) -> tuple:
    return (request.POST, request.FILES) if request.method == "POST" else ()


@form_page
def new(request: HttpRequest) -> HttpResponse:
    run = viewable(request, Run, whole_number(request.GET["run"])) if "run" in request.GET else None
    form = NewStudyForm(*posted(request), user=request.user, run=run)
    design_form = PresetForm(request.POST or None, initial={"preset": "paper" if form.initial["run"] else "topics"})
    if form.is_valid() and design_form.is_valid():
        with errors_on(form):
            study = _create(request, form, design_form.cleaned_data["preset"] or "paper")
            draw_ahead(study)
            return redirect(study)
    return render(
        request, "studies/new.html", {"form": form, "design_form": design_form, "has_runs": form.initial["run"]}
    )


def _create(request: HttpRequest, form: NewStudyForm, design: str) -> Study:
    name, source, saved = (form.cleaned_data[key] for key in ("name", "run", "setup"))
    added, setup, once = form.added(), saved and read_setup(saved, saved.name), click_key(request)
    if setup and setup.clusters:
        return study_from_setup(setup, None, request.user, name=name, added=added, once=once)
    if not source and not added:
        raise InputError("There is nothing to judge yet. Choose a run, or give a file of clusters.")
    source = source or added.pop(0)
    assert isinstance(source, Run | ClusterFile)
    name = (
        name or f"Study of {source.dataset.name if isinstance(source, Run) else source.name}"[: drafting.LONGEST_NAME]
    )
    if setup:
        return study_from_setup(setup, source, request.user, name=name, added=added, once=once)
    return drafting.create_study(
        name, source, Protocol(design=preset(design)), owner=request.user, added=added, once=once
    )


@form_page
def settings(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    form = ProtocolForm(*posted(request), study=study)
    if form.is_valid():
        with errors_on(form):
            drafting.revise(study, form.settings, form.cleaned_data["name"])
            return _saved(request, study, "The settings are saved.", "studies:detail")
        study.refresh_from_db()
    protocol = study.protocol
    values = [(option.title, getattr(protocol, option.name)) for option in form.options.values()]
    shown = [(title, ", ".join(value) or "all" if isinstance(value, tuple) else value) for title, value in values]
    return study_page(request, study, "settings", "settings", form=form, values=shown)


@form_page
def clusters(request: HttpRequest, pk: int) -> HttpResponse:
    study, form = study_for(request, pk), ClustersForm(*posted(request), user=request.user)
    if form.is_valid():
        with errors_on(form):
            if not (sources := form.added()):
                raise InputError("There is nothing to add. Choose a run, or give a file of clusters.")
            added = drafting.add_clusters(study, *sources)
            return _saved(request, study, f"Added the clusters of: {', '.join(added)}.", "studies:clusters")
    methods = study.clusters.values("method").annotate(
        total=Count("pk", distinct=True), asked=Count("items"), measured=Count("second_moment")
    )
    context = {"form": form, "methods": methods.order_by("method"), "has_counts": has_counts(study)}
    origin = origin_of(study)
    removable = [(each.name, list(each.methods)) for each in origin.additions]
    placed = {*origin.run_methods, *(method for _, names in removable for method in names)}
    if len(methods) > 1:
        removable += [(method, [method]) for method in methods_of(study) if method not in placed]
    notes = drafting.notes(study)
    return study_page(request, study, "clusters", "clusters", removable=removable, notes=notes, **context)


@require_POST
def remove_clusters(request: HttpRequest, pk: int) -> HttpResponse:
    study = editable(request, Study, pk)
    report(request, lambda: drafting.remove_clusters(study, request.POST.getlist("method")), "They are removed.")
    draw_ahead(study)
    return redirect("studies:clusters", pk)


@form_page
def extras(request: HttpRequest, pk: int) -> HttpResponse:
    study, counting = study_for(request, pk), "counts" in request.POST
    counts_form = ExtraCountsForm(request.POST if counting else None, settings=study.protocol)
    form = ExtraForm(*(() if counting else posted(request)))
    fit_to_questions(form, study.protocol.asked)
    if counts_form.is_valid():
        with errors_on(counts_form):
            drafting.revise(study, counts_form.settings)
            return _saved(request, study, "The numbers are saved.", "studies:extras")
    if form.is_valid():
        with errors_on(form):
            add_extra(study, form.settings)
            return _saved(request, study, f"The {NOUNS[form.settings.kind]} is added.", "studies:extras")
    context = {
        "extras": [(item, NOUNS[item.kind]) for item in extras_of(study)],
        "problems": extras_problems(study) if study.state == Study.State.DRAFT else [],
    }
    return study_page(request, study, "extras", "extras", form=form, counts_form=counts_form, **context)


@require_POST
def remove(request: HttpRequest, pk: int, item_id: int) -> HttpResponse:
    study = editable(request, Study, pk)
    report(request, lambda: remove_extra(study, item_id), "The item is removed.")
    return redirect("studies:extras", pk)


@require_safe
def setup_file(request: HttpRequest, pk: int) -> HttpResponse:
    study, whole = viewable(request, Study, pk), "settings" not in request.GET
    name = f"study-{pk}{'' if whole else '-settings'}.json"
    try:
        content = setup_json(study, whole=whole)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(study)
    audit.record(request.user, "export", study, file=name)
    return attachment(content, name, "application/json")


def _saved(request: HttpRequest, study: Study, message: str, page: str) -> HttpResponse:
    draw_ahead(study)
    messages.success(request, message)
    return redirect(page, study.pk)
