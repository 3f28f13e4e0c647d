from celery import Task, shared_task
from django.conf import settings

from clustering import leftovers, previews, steps, work


@shared_task(bind=True)
def do_step(task: Task, step_id: int) -> None:
    work.do_step(step_id, spread=bool(settings.REDIS_URL))
    if not task.request.chord:
        steps.send_finish_if_ready(step_id)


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
