"""Hand work to the workers."""

import logging
from typing import Any

from celery import Task
from celery.canvas import Signature
from django.db import transaction

import tagstudy.celery  # noqa: F401  (binds shared tasks to our broker)

logger = logging.getLogger(__name__)


def enqueue(task: Task | Signature, *args: Any) -> None:
    """Send a task once the current transaction has committed.

    A dead broker only delays it: the work must be on record in the database, where a periodic task will find it.
    """

    def send() -> None:
        try:
            task.apply_async(args, retry=False)
        except Exception as error:
            logger.warning("%s was not queued and will be sent again: %s", task.name, error)

    transaction.on_commit(send)
