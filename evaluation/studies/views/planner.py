"""The planner's page: from what the researcher has to a design, and what each number of judges buys."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from clustering.views.refusals import errors_on
from evaluation.models import Study
from evaluation.stats.planning.pilot import Pilot
from evaluation.stats.planning.power import LARGEST_PANEL, PANELS, PlanSettings, plan
from evaluation.stats.planning.resources import Resources
from evaluation.stats.planning.targets import tests_made
from evaluation.studies import planning
from evaluation.studies.tasks import draw_ahead
from evaluation.studies.views.frame import study_page
from evaluation.studies.views.setup import form_page, study_for
from evaluation.studies.views.tables import shown_table
from tagstudy.web.forms import SettingsForm

PILOTS_OFFERED = 200
PREFIX = "have"


class PlanForm(SettingsForm):
    model = PlanSettings
    folded = {"How judges and clusters differ": ("cluster_spread", "judge_spread")}


class ResourcesForm(SettingsForm):
    model = Resources
    pilot = forms.ModelChoiceField(
        Study.objects.none(),
        required=False,
        empty_label="None",
        help_text="An earlier study of these questions gives the time per item, and how clusters and judges differ.",
    )

    def __init__(self, data: Any, study: Study, user: Any) -> None:
        resources, self.last_pilot = planning.last_plan(study)
        super().__init__(data, settings=resources, prefix=PREFIX)
        field, self.study = self.fields["pilot"], study
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = planning.possible_pilots(Study.objects.visible_to(user), study, PILOTS_OFFERED)
        if self.last_pilot.votes:
            field.empty_label = "That of the last plan"
        self.order_fields(["people", "minutes", "budget", "effect", "optional", "pilot"])

    def chosen_pilot(self) -> Pilot:
        chosen = self.cleaned_data["pilot"]
        return planning.pilot_from(chosen, self.study) if chosen else self.last_pilot


@form_page
def planner(request: HttpRequest, pk: int) -> HttpResponse:
    study, given = study_for(request, pk), request.POST if request.method == "POST" else request.GET
    asked = any(name.startswith(PREFIX) for name in given)
    form, context = ResourcesForm(given if asked else None, study, request.user), {}
    if form.is_valid():
        with errors_on(form):
            if request.method == "POST":
                return _applied(request, study, form)
            proposal = planning.best_design(study, form.settings, form.chosen_pilot())
            context = {"proposal": proposal, "power": shown_table(proposal.table)}
    if study.protocol.labelled:
        context |= _panels(study, None if asked else request.GET or None)
    return study_page(request, study, "planner", "planner", resources=form, **context)


def _applied(request: HttpRequest, study: Study, form: ResourcesForm) -> HttpResponse:
    proposal = planning.apply_plan(study, form.settings, form.chosen_pilot())
    draw_ahead(study)
    messages.success(request, f"The plan is applied. {proposal.summary[0]}")
    if proposal.warning:
        messages.warning(request, proposal.warning)
    return redirect(study)


def _panels(study: Study, data: Any) -> dict[str, Any]:
    protocol, pool = study.protocol, planning.pool_of(study)
    counts = [count for by_method in pool.values() for count in by_method.values()]
    of_arms, of_methods = (len(protocol.main_comparisons) or made for made in tests_made(protocol, pool, by_label=True))
    start = PlanSettings(
        clusters=max(sum(counts) // max(len(counts), 1), 2),
        agreement=max(protocol.agreement, 50),
        picture_tests=of_arms,
        method_tests=of_methods,
    )
    form = PlanForm(data, settings=start)
    table = plan(form.settings if form.is_valid() else start, [*PANELS, min(protocol.judges, LARGEST_PANEL)])
    return {"form": form, "table": shown_table(table, marked=lambda row: row["judges"] == protocol.judges)}
