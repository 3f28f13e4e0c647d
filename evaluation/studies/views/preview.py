"""What each arm will see, drawn by the code that draws it for the judges."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe

from clustering.core.figures import PICTURE_TYPE
from evaluation.judging.views.rendering import Shown, how, lesson, render_items
from evaluation.judging.wording import wording_for
from evaluation.judging.work.answers import view_of
from evaluation.judging.work.practice import teaching_items
from evaluation.models import Item, Study
from evaluation.protocol import Protocol
from evaluation.studies.origin import counts_of, origin_of
from evaluation.studies.pictures import draw_picture, read_picture
from evaluation.studies.views.frame import study_page
from tagstudy.accounts.access import viewable
from tagstudy.web.paging import page_of


def picture_url(item: Item) -> str:
    return reverse("studies:picture", args=[item.study_id, item.pk])


def shown(protocol: Protocol, arm: str, item: Item, position: int) -> Shown:
    """An item as a judge of this arm would meet it. Only a stored item can have a picture."""
    pictured = item.pk and protocol.arm(arm).pictures and item.question in protocol.pictured
    if pictured and item.cluster and not item.picture:
        pictured = (item.cluster.method, item.cluster.name) not in origin_of(item.study).unpictured
    view = view_of(protocol, arm, "preview", item)
    return Shown(protocol.question(item.question), view, position, picture_url(item) if pictured else "")


@require_safe
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    study = viewable(request, Study, pk)
    protocol, wording = study.protocol, wording_for(study)
    arm = next((arm for arm in protocol.arms if arm == request.GET.get("arm")), protocol.arms[0])
    question = next((q for q in protocol.questions if q == request.GET.get("question")), protocol.questions[0])

    asked = study.items.filter(question=question, kind__in=[Item.Kind.REAL, Item.Kind.CHECK])
    page = page_of(request, asked.select_related("cluster").order_by("pk"), protocol.batch_size)
    practice = teaching_items(study, Item.Kind.PRACTICE)
    examples = [
        lesson(shown(protocol, arm, item, 0), item, wording=wording)
        for item in teaching_items(study, Item.Kind.EXAMPLE)
    ]
    forms = {
        "items": [render_items([shown(protocol, arm, item, n)], wording) for n, item in enumerate(page, 1)],
        "practice": [
            render_items([shown(protocol, arm, item, n)], wording) for n, item in enumerate(practice, len(page) + 1)
        ],
    }
    context = {"arm": arm, "how": how(protocol, arm, protocol.asked, wording), "question": question, "page": page}
    return study_page(request, study, "preview", "preview", examples=examples, **context, **forms)


@require_safe
def picture(request: HttpRequest, pk: int, item_id: int) -> HttpResponse:
    """The stored picture. A draft's is drawn now if the worker has not come to it yet."""
    study = viewable(request, Study, pk)
    item = get_object_or_404(study.items, pk=item_id)
    if not item.picture and study.state == Study.State.DRAFT:
        draw_picture(counts_of(study), item)
        item = get_object_or_404(study.items, pk=item_id)
    if not item.picture:
        raise Http404
    response = HttpResponse(read_picture(item.picture), content_type=PICTURE_TYPE)
    response["Cache-Control"] = "private, max-age=3600"
    return response
