"""Drawing ahead of need. A lost task costs only time, since launching draws whatever is missing."""

from celery import shared_task

from evaluation.models import Study
from evaluation.studies.pictures import draw_pictures, undrawn
from tagstudy.web.jobs import enqueue


@shared_task
def draw(study_id: int) -> None:
    for study in Study.objects.filter(pk=study_id, state=Study.State.DRAFT):
        draw_pictures(study)


def draw_ahead(study: Study) -> None:
    if undrawn(study).exists():
        enqueue(draw, study.pk)
