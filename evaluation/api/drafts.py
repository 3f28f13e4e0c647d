"""What a study asks, and changing it while it is a draft."""

import json
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Query, Router, Schema, Status, UploadedFile

from clustering.core.figures import PICTURE_TYPE
from clustering.core.reading.options import TableOptions
from clustering.models import Run
from evaluation.api.studies import StudyDetail
from evaluation.design import PRESETS, Design, parse_design, preset
from evaluation.design.files import LARGEST_FILE
from evaluation.models import Item, Study
from evaluation.protocol import Protocol
from evaluation.studies import drafting, extras
from evaluation.studies.setups import setup_json
from evaluation.studies.tasks import draw_ahead
from evaluation.studies.uploads import read_uploaded_clusters
from evaluation.studies.views import preview
from evaluation.studies.wording import in_use_by
from tagstudy.accounts import audit
from tagstudy.accounts.access import editable, viewable
from tagstudy.api.common import Id, file_of, one_of, paged

router = Router(tags=["drafts"])


class ItemOut(Schema):
    id: int
    kind: str = one_of(Item.Kind)
    question: str
    method: str | None = Field(None, alias="cluster.method")
    cluster: str | None = Field(None, alias="cluster.name")
    tags: list[str] = Field(description="As judges see them.")
    content: dict[str, Any] = Field(description="What else its kind needs, such as intruders or a pair's other tags.")
    expected: list[str]
    explanation: str


@router.put("/studies/{int:pk}/protocol", response=StudyDetail)
def set_protocol(request: HttpRequest, pk: Id, protocol: Protocol) -> Study:
    """Replace the whole protocol: what is left out goes back to the paper's value."""
    drafting.revise(study := editable(request, Study, pk), protocol)
    draw_ahead(study)
    return study


@router.post("/studies/{int:pk}/design", response=StudyDetail)
def upload_design(request: HttpRequest, pk: Id, file: File[UploadedFile]) -> Study:
    """Take the questions, arms and texts of a TOML file. The other settings stay."""
    study = editable(request, Study, pk)
    drafting.revise(study, study.protocol.with_design(parse_design(file.read(LARGEST_FILE + 1), str(file.name))))
    draw_ahead(study)
    return study


@router.get("/studies/{int:pk}/wording", response=dict[str, str])
def get_wording(request: HttpRequest, pk: Id) -> dict[str, str]:
    """Each English sentence with what judges read in its place. The shipped translations are model-made."""
    return in_use_by(viewable(request, Study, pk))


@router.get("/designs", response=dict[str, Design])
def list_presets(request: HttpRequest) -> dict[str, Design]:
    """The presets, by name."""
    return {name: preset(name) for name in PRESETS}


@router.post("/studies/{int:pk}/clusters", response=list[str])
def add_clusters(request: HttpRequest, pk: Id, clusters: File[UploadedFile], options: Query[TableOptions]) -> list[str]:
    """Have other methods' clusters judged too. Answers with the methods' names in the study."""
    study = editable(request, Study, pk)
    methods = drafting.add_clusters(study, read_uploaded_clusters(clusters, options))
    draw_ahead(study)
    return methods


@router.post("/studies/{int:pk}/runs/{int:other}", response=list[str])
def add_run(request: HttpRequest, pk: Id, other: Id) -> list[str]:
    """Have a further run's clusters judged too. Answers with its methods' names in the study."""
    study = editable(request, Study, pk)
    methods = drafting.add_clusters(study, viewable(request, Run, other))
    draw_ahead(study)
    return methods


@router.delete("/studies/{int:pk}/clusters", response=StudyDetail)
def remove_clusters(request: HttpRequest, pk: Id, method: Query[list[str]]) -> Study:
    """Remove added methods, with their clusters."""
    drafting.remove_clusters(study := editable(request, Study, pk), method)
    draw_ahead(study)
    return study


@router.post("/studies/{int:pk}/skip-unpictured", response=StudyDetail)
def skip_unpictured(request: HttpRequest, pk: Id) -> Study:
    """Leave out the clusters that can have no picture."""
    drafting.skip_unpictured(study := editable(request, Study, pk))
    return study


@router.get("/studies/{int:pk}/items", response=list[ItemOut])
@paged
def list_items(request: HttpRequest, pk: Id) -> QuerySet[Item]:
    return viewable(request, Study, pk).items.select_related("cluster").order_by("pk")


@router.post("/studies/{int:pk}/items", response={201: ItemOut})
def add_item(request: HttpRequest, pk: Id, extra: extras.Extra) -> Status:
    """Add a worked example, a practice item or an attention check."""
    item = extras.add_extra(study := editable(request, Study, pk), extra)
    draw_ahead(study)
    return Status(201, item)


@router.delete("/studies/{int:pk}/items/{int:item_id}", response={204: None})
def remove_item(request: HttpRequest, pk: Id, item_id: Id) -> Status:
    """Remove a worked example, a practice item or an attention check."""
    study = editable(request, Study, pk)
    extras.remove_extra(study, get_object_or_404(extras.extras_of(study), pk=item_id).pk)
    return Status(204, None)


@router.get("/studies/{int:pk}/items/{int:item_id}/picture", openapi_extra=file_of(PICTURE_TYPE))
def get_item_picture(request: HttpRequest, pk: Id, item_id: Id) -> HttpResponse:
    """As an arm with pictures sees it."""
    return preview.picture(request, pk, item_id)


@router.get("/studies/{int:pk}/file", response=dict[str, Any])
def get_study_file(request: HttpRequest, pk: Id, whole: bool = True) -> dict[str, Any]:
    """The study as one file, with no link, judge or vote. Unless `whole`, its settings and examples alone."""
    study = viewable(request, Study, pk)
    audit.record(request.user, "export", study, file="study file")
    return json.loads(setup_json(study, whole=whole))
