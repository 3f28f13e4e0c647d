"""The first rows of a dataset as they are understood, read by a worker and kept on the dataset."""

import logging
from datetime import timedelta
from typing import Any

import polars as pl
from celery import signature
from django.db.models import F
from django.utils import timezone

from clustering import storage
from clustering.core import reading
from clustering.core.reading.cells import as_text
from clustering.core.reading.problems import FileProblem
from clustering.models import Dataset
from tagstudy.common.errors import InputError
from tagstudy.web.jobs import enqueue

logger = logging.getLogger(__name__)

ROWS = 10
VALUES, VALUE_LENGTH = 3, 80
TRIES = 3
SLOWEST_BYTES_PER_SECOND = 10_000_000


def make_preview(dataset_id: int) -> None:
    dataset = Dataset.objects.filter(pk=dataset_id, preview__isnull=True, preview_due_at__lte=timezone.now()).first()
    if dataset is None:
        return
    # The due time doubles as a lease: a second delivery finds it moved, and so does a change of options.
    lease = timezone.now() + timedelta(seconds=30 + dataset.size / SLOWEST_BYTES_PER_SECOND)
    unclaimed = Dataset.objects.filter(pk=dataset_id, preview_due_at=dataset.preview_due_at)
    if not unclaimed.update(preview_due_at=lease, preview_tries=F("preview_tries") + 1):
        return
    if dataset.preview_tries < TRIES:
        preview = _storable(_read(dataset))
    else:
        preview = _nothing(
            "The worker stopped each time it read these files, perhaps because it has too little memory for them. "
            "Save them as CSV, which is read in pieces, and upload them again."
        )
    Dataset.objects.filter(pk=dataset_id, preview_due_at=lease).update(preview=preview)


def send_lost_previews() -> None:
    overdue = Dataset.objects.filter(preview__isnull=True, preview_due_at__lte=timezone.now() - timedelta(seconds=5))
    for pk in overdue.values_list("pk", flat=True):
        enqueue(signature("clustering.tasks.preview"), pk)


def _read(dataset: Dataset) -> dict[str, Any]:
    try:
        paths, options = dataset.paths(), dataset.read_options
        records = reading.open_records(paths, options)
        if records.generated:
            Dataset.objects.filter(pk=dataset.pk).update(generated=True)
        rows = records.preview(ROWS).select(
            "line",
            pl.col("id").cast(pl.String),
            "user",
            pl.col("time").dt.to_string("%Y-%m-%d %H:%M:%S"),
            *("lat", "lon", "accuracy", "tags"),
        )
        understood = {"problem": "", "choices": records.describe(), "rows": rows.to_dicts()}
        return understood | _as_written(dataset, records.files[0])
    except InputError as error:
        cause = error.__cause__
        return _nothing(str(error)) | (_as_written(dataset, cause.file) if isinstance(cause, FileProblem) else {})
    except (Exception, pl.exceptions.PanicException) as error:
        logger.exception("Dataset %s could not be read", dataset.pk)
        return _nothing(
            (storage.explain(error) or f"The files could not be read ({type(error).__name__}).")
            + " Upload them again. If that fails too, whoever runs the server can find the cause in the worker's log."
        )


def _as_written(dataset: Dataset, file: str) -> dict[str, Any]:
    """One file's columns with their first values, from which a researcher can tell which is which."""
    rows = reading.first_rows(dataset.paths(), dataset.read_options, file)
    values = {cells.name: as_text(cells).drop_nulls().head(VALUES).str.head(VALUE_LENGTH).to_list() for cells in rows}
    # Two lists, since PostgreSQL does not keep the order of an object's keys.
    return {"file": file, "columns": list(values), "values": list(values.values())}


def _nothing(problem: str) -> dict[str, Any]:
    return {"problem": problem, "columns": [], "choices": [], "rows": []}


def _storable(value: Any) -> Any:
    """PostgreSQL keeps no NUL in text."""
    if isinstance(value, dict):
        return {key: _storable(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_storable(inner) for inner in value]
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value
