"""Building a study's design: its questions and arms, each beside what judges will see."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from clustering.views.refusals import errors_on, report
from evaluation.design import KINDS, Arm, Question, preset, to_toml
from evaluation.judging.views.rendering import how, render_items
from evaluation.judging.wording import wording_of
from evaluation.models import Item, Study
from evaluation.protocol import Protocol
from evaluation.studies import drafting
from evaluation.studies.clusters import methods_of
from evaluation.studies.design_forms import (
    PRESET_SUMMARIES,
    ArmForm,
    PartForm,
    QuestionForm,
    UploadDesignForm,
    new_arm,
    new_question,
)
from evaluation.studies.drafting.designing import Group
from evaluation.studies.extras import extras_of
from evaluation.studies.facts import methods_asked
from evaluation.studies.origin import has_counts
from evaluation.studies.samples import sample_items
from evaluation.studies.tasks import draw_ahead
from evaluation.studies.views.frame import study_page
from evaluation.studies.views.preview import shown
from evaluation.studies.views.setup import form_page, posted, study_for
from tagstudy.accounts.access import editable, viewable
from tagstudy.common.errors import InputError
from tagstudy.web.downloads import attachment

ITEMS_PREVIEWED = 2


@form_page
def design(request: HttpRequest, pk: int) -> HttpResponse:
    study, form = study_for(request, pk), UploadDesignForm(*posted(request))
    if form.is_valid():
        with errors_on(form):
            drafting.use_design(study, form.cleaned_data["design_file"])
            messages.success(request, "The study now has the file's design.")
            return _back(study)
        study.refresh_from_db()
    protocol, methods, questions = study.protocol, methods_asked(study), []
    for position, question in enumerate(protocol.design.questions, 1):
        item = study.items.filter(kind=Item.Kind.REAL, question=question.key).order_by("pk").first()
        example = item and render_items([shown(protocol, _fullest_arm(protocol, question).key, item, position)])
        questions.append((question, methods.get(question.key), example))
    context = {
        "questions": questions,
        "kinds": [(name, kind.summary) for name, kind in KINDS.items()],
        "presets": PRESET_SUMMARIES,
        "editing": study.state == Study.State.DRAFT and study.can_edit(request.user),
    }
    return study_page(request, study, "design", "design", form=form, **context)


@require_POST
def use_preset(request: HttpRequest, pk: int) -> HttpResponse:
    study, name = editable(request, Study, pk), request.POST.get("preset", "")
    report(request, lambda: drafting.use_design(study, preset(name)), f"The study now has the {name} design.")
    return _back(study)


@require_safe
def design_file(request: HttpRequest, pk: int) -> HttpResponse:
    study = viewable(request, Study, pk)
    return attachment(to_toml(study.protocol.design), f"design-{pk}.toml", "application/toml")


@form_page
def question(request: HttpRequest, pk: int, part: str = "", question_kind: str = "") -> HttpResponse:
    study = editable(request, Study, pk)
    whole = study.protocol.design
    if part not in whole.question_keys and question_kind not in KINDS:
        return _gone(request, study, part)
    start = whole.question(part) if part else new_question(whole, question_kind)
    form = QuestionForm(request.POST or None, start, methods_of(study), can_picture=has_counts(study))
    return _edit(request, study, "questions", part, form)


@form_page
def arm(request: HttpRequest, pk: int, part: str = "") -> HttpResponse:
    study = editable(request, Study, pk)
    whole = study.protocol.design
    if part and part not in whole.arm_keys:
        return _gone(request, study, part)
    form = ArmForm(request.POST or None, whole.arm(part) if part else new_arm(whole), can_picture=has_counts(study))
    return _edit(request, study, "arms", part, form)


def _edit(request: HttpRequest, study: Study, group: Group, key: str, form: PartForm) -> HttpResponse:
    """A post that names no deed only shows the page again, which is how the preview follows the form."""
    noun = group.removesuffix("s")
    if "remove" in request.POST and key:
        report(request, lambda: drafting.save_part(study, group, key, None), f"The {noun} “{key}” is removed.")
        return _back(study)
    if "up" in request.POST and key:
        report(request, lambda: drafting.move_up(study, group, key), f"The {noun} “{key}” has moved up.")
        return _back(study)
    if "save" in request.POST and form.is_valid():
        with errors_on(form):
            drafting.save_part(study, group, key, form.settings)
            messages.success(request, f"The {noun} “{form.settings.key}” is saved.")
            return _back(study)
        study.refresh_from_db()
    context: dict[str, Any] = {"problems": list(form.problems())}
    if not context["problems"]:
        try:
            context |= _preview(study, group, key, form.settings if form.is_bound else form.start)
        except InputError as error:
            context["problems"] = [str(error)]
    written = extras_of(study).filter(question=key).count() if group == "questions" else 0
    return study_page(
        request, study, "design_part", "design", form=form, noun=noun, key=key, written=written, **context
    )


def _preview(study: Study, group: Group, key: str, part: Any) -> dict[str, Any]:
    protocol = drafting.with_part(study.protocol, group, key, part)
    if isinstance(part, Arm):
        questions, seen_in, each = protocol.asked, part, 1
    else:
        questions, seen_in, each = [part], _fullest_arm(protocol, part), ITEMS_PREVIEWED
    items = sample_items(study, protocol, questions, seen_in, each)
    return {
        "how": how(protocol, seen_in.key, questions, wording_of(protocol)),
        "questions": questions,
        "items": render_items([shown(protocol, seen_in.key, item, n) for n, item in enumerate(items, 1)]),
    }


def _fullest_arm(protocol: Protocol, question: Question) -> Arm:
    arms = [protocol.design.arm(key) for key in protocol.arms]
    return next((each for each in arms if each.pictures and question.picture), arms[0])


def _gone(request: HttpRequest, study: Study, key: str) -> HttpResponse:
    if not key:
        raise Http404
    messages.error(request, f"The design has no “{key}” any more. This is how it stands.")
    return redirect("studies:design", study.pk)


def _back(study: Study) -> HttpResponse:
    draw_ahead(study)
    return redirect("studies:design", study.pk)
