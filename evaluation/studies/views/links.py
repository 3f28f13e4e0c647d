"""The ways in that need no recruitment service. A link admits people, so only editors see one."""

from django.contrib import messages
from django.db.models import Count, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_safe

from evaluation.judging.admission.entrances import open_to_accounts, personal_links, public_link, set_active
from evaluation.models import Entrance, Study
from evaluation.stats.tables.table import Column, Table
from evaluation.studies.views.frame import study_page
from evaluation.studies.views.setup import form_page
from tagstudy.accounts import audit
from tagstudy.accounts.access import editable
from tagstudy.common.errors import InputError
from tagstudy.common.words import how_many
from tagstudy.web.addresses import absolute_url
from tagstudy.web.downloads import attachment
from tagstudy.web.paging import page_of
from tagstudy.web.queries import whole_number


@form_page
def links(request: HttpRequest, pk: int) -> HttpResponse:
    study = editable(request, Study, pk)
    plain = study.entrances.filter(recruiter__in=["link", "local"], config={})
    if request.method == "POST":
        try:
            _change(request, study, plain)
            return redirect("studies:links", pk)
        except InputError as error:
            messages.error(request, str(error))
    used = plain.annotate(joined=Count("judges"), batches=Sum("judges__batches_sent", default=0)).order_by("pk")
    shared = {each.recruiter: each for each in used.filter(personal=False, label="")}
    page = page_of(request, used.filter(personal=True))
    context = {
        "shared": shared,
        "page": page,
        "address": absolute_url("/", request).removesuffix("/"),
        "names": request.POST.get("names", ""),
    }
    return study_page(request, study, "links", "links", **context)


def _change(request: HttpRequest, study: Study, entrances: QuerySet[Entrance]) -> None:
    if "names" in request.POST:
        names = [name.strip() for name in request.POST["names"].replace("\0", "").splitlines() if name.strip()]
        if not names:
            raise InputError("Give a name or a number for each link, one a line.")
        personal_links(study, names)
        messages.success(request, f"Made {how_many(len(names), 'personal link')}.")
    elif "open" in request.POST:
        set_active((open_to_accounts if request.POST["open"] == "local" else public_link)(study), True)
    else:
        entrance = get_object_or_404(entrances, pk=whole_number(request.POST.get("entrance")))
        set_active(entrance, False)


@require_safe
def personal_file(request: HttpRequest, pk: int) -> HttpResponse:
    """For a mail merge."""
    study = editable(request, Study, pk)
    entrances = study.entrances.filter(personal=True, active=True)
    rows = [{"name": each.label, "link": absolute_url(each.path, request)} for each in entrances]
    audit.record(request.user, "export", study, file="personal-links.csv")
    table = Table.of([Column("name", "Name"), Column("link", "Link")], rows)
    marked = "\N{BYTE ORDER MARK}" + table.to_csv()  # without it, Excel and Word garble a name such as Zoé
    return attachment(marked, f"study-{pk}-personal-links.csv", "text/csv; charset=utf-8")
