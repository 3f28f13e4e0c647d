from celery import shared_task
from django.conf import settings

from clustering import leftovers, previews, steps, work


@shared_task
def do_step(step_id: int) -> None:
    work.do_step(step_id, spread=bool(settings.REDIS_URL))


@shared_task
def preview(dataset_id: int) -> None:
    previews.make_preview(dataset_id)


@shared_task
def recover() -> None:
    steps.recover()
    previews.send_lost_previews()


@shared_task
def sweep() -> None:
    leftovers.sweep()
