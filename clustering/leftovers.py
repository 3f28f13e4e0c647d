"""Remove stored folders that nothing points to: deleted things, and what a killed process had begun to write."""

import logging

from celery import signature
from django.utils import timezone

from clustering import storage
from clustering.models import Leftover
from tagstudy.web.jobs import enqueue

logger = logging.getLogger(__name__)


def discard(*folders: str) -> None:
    """Call this in the transaction that drops the last pointer to the folders."""
    Leftover.objects.bulk_create([Leftover(folder=folder) for folder in folders if folder], ignore_conflicts=True)
    enqueue(signature("clustering.tasks.sweep"))


def keep(folder: str) -> None:
    """Call this in the transaction that makes the first pointer to the folder."""
    Leftover.objects.filter(folder=folder).delete()


def remove_now(folder: str) -> None:
    """Give the space back at once after a failure. If that fails too, the sweep will."""
    try:
        storage.remove_folder(folder)
    except Exception as error:
        logger.warning("%s could not be removed yet: %s", folder, error)


def sweep() -> None:
    storage.tidy_up()
    for leftover in Leftover.objects.filter(step=None, not_before__lte=timezone.now()):
        storage.remove_folder(leftover.folder)
        leftover.delete()
