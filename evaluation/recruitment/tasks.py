"""Keeping postings and their services in step. Safe to run twice, or late."""

from celery import shared_task

from evaluation.recruitment.reconciling import due, reconcile_posting
from tagstudy.web.jobs import enqueue


@shared_task
def reconcile() -> None:
    for posting_id in due().values_list("pk", flat=True):
        enqueue(reconcile_one, posting_id)


@shared_task
def reconcile_one(posting_id: int) -> None:
    # A request that came during a round found the posting leased, and has left it due.
    while reconcile_posting(posting_id):
        pass
