"""A study's recruiting: its postings and budgets, starting a posting, and importing results."""

import io

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from clustering.views.refusals import errors_on, report
from evaluation.models import Study
from evaluation.recruitment import ledger, planning, postings
from evaluation.recruitment.importing import import_batch_results
from evaluation.recruitment.models import Payment
from evaluation.recruitment.terms import TERMS
from evaluation.recruitment.views.frame import amount_in, page, turned_back
from evaluation.services import recruiter_for
from evaluation.services.batch_results import BatchMapping
from evaluation.services.mturk_facts import CLOSURE
from evaluation.studies.uploads import on_disk
from tagstudy.accounts import audit
from tagstudy.accounts.access import editable, viewable
from tagstudy.database import snapshot
from tagstudy.web.downloads import attachment
from tagstudy.web.forms import SettingsForm
from tagstudy.web.queries import whole_number

TERMS_FORMS = {name: type("TermsForm", (SettingsForm,), {"model": model}) for name, model in TERMS.items()}


class ImportForm(SettingsForm):
    model = BatchMapping
    exclude = ("separator", "sheet")
    file = forms.FileField(label="Results file", help_text="Such as Batch_1234567_batch_results.csv.")

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.fields["encoding"] = self.fields.pop("encoding")


@snapshot()
def overview(request: HttpRequest, pk: int) -> HttpResponse:
    study = viewable(request, Study, pk)
    payments = Payment.objects.filter(submission__posting__study=study)
    budgets = [
        (each, ledger.committed(each), ledger.totals(payments.filter(submission__posting__budget=each)))
        for each in study.budgets.all()
    ]
    listed = study.postings.select_related("entrance").annotate(**ledger.COUNTS_BY_POSTING).order_by("-pk")
    return page(request, study, "overview", budgets=budgets, postings=listed, closure=CLOSURE)


def new(request: HttpRequest, pk: int, recruiter: str) -> HttpResponse:
    study = editable(request, Study, pk)
    if recruiter not in TERMS:
        raise Http404
    form, plan = TERMS_FORMS[recruiter](request.POST or None), None
    if form.is_valid():
        address = request.build_absolute_uri("/")
        with errors_on(form):
            if "start" in request.POST:
                # A tick beside pretend money must not carry over to real money of the same amount.
                as_priced = request.POST["start"] == getattr(form.settings, "mode", "")
                total = amount_in(request, "confirmed_total") if as_priced else None
                terms, user = form.settings, request.user
                return redirect(postings.launch(study, recruiter, terms, user, confirmed_total=total, address=address))
        plan = planning.plan(study, recruiter, form.settings, address=address)
    return page(request, study, "new", form=form, plan=plan, recruiter=recruiter_for(recruiter))


@require_POST
def budget(request: HttpRequest, pk: int) -> HttpResponse:
    study, back = editable(request, Study, pk), reverse("recruitment:overview", args=[pk])
    chosen = get_object_or_404(study.budgets, pk=whole_number(request.POST.get("budget")))
    if (cap := amount_in(request, "cap")) is None:
        return turned_back(request, back, "Give the cap as an amount, such as 250.00.")
    report(request, lambda: ledger.set_cap(chosen, cap, request.user), "The cap is changed.")
    return redirect(back)


def import_results(request: HttpRequest, pk: int) -> HttpResponse:
    study = editable(request, Study, pk)
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with errors_on(form), on_disk(form.cleaned_data["file"], "Split it.") as path:
            counts = import_batch_results(study, path, form.settings, request.user)
            rejected = counts.pop("rejected", 0)
            votes = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in counts.items()) or "none"
            messages.success(
                request, f"The file is imported. Votes: {votes}. Rejected assignments left out: {rejected:,}."
            )
            return redirect("recruitment:overview", pk)
    return page(request, study, "import", form=form)


def ledger_file(request: HttpRequest, pk: int) -> HttpResponse:
    study, text = viewable(request, Study, pk), io.StringIO()
    ledger.write_csv(study, text)
    audit.record(request.user, "export", study, file="ledger.csv")
    return attachment(text.getvalue(), "ledger.csv", "text/csv")
