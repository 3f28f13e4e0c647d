"""What a researcher can do with a run."""

import re

from django.db import transaction

from clustering import leftovers, steps
from clustering.core.geography.layer import Layer
from clustering.core.settings import RunSettings
from clustering.datasets import clean_name, unless_a_study_uses
from clustering.models import Dataset, Run, RunLayer
from tagstudy.accounts import audit
from tagstudy.accounts.models import User
from tagstudy.common.errors import InputError


@transaction.atomic
def start_run(
    dataset: Dataset, settings: RunSettings, owner: User | None, name: str = "", layer: Layer | None = None
) -> Run:
    """Queue a run. With no name, it is called after its dataset."""
    _check_readable(dataset)
    number = _next_number(dataset)
    run = Run.objects.create(
        name=clean_name(name.strip() or f"{dataset.name[:180]}, run {number}"),
        owner=owner,
        dataset=dataset,
        stored_settings=settings.model_dump(mode="json", exclude_unset=True),
        stored_options=dataset.stored_options,
    )
    if layer:
        RunLayer.objects.create(run=run, title=layer.title, content=layer.content)
    steps.begin(run)
    return run


def _next_number(dataset: Dataset) -> int:
    row = Dataset.objects.filter(pk=dataset.pk)
    started = row.select_for_update().values_list("runs_started", flat=True).first() or 0
    # Runs from before the count was kept have their numbers in their names alone.
    named = (re.search(r", run (\d{1,9})$", name) for name in dataset.runs.values_list("name", flat=True))
    dataset.runs_started = max([started, *(int(found[1]) for found in named if found)]) + 1
    row.update(runs_started=dataset.runs_started)
    return dataset.runs_started


def execute_run(run_id: int) -> None:
    """Do a queued run in this process, as one worker would."""
    from clustering.work import do_step

    while step := steps.ready().filter(run=run_id).first():
        do_step(step.pk)


@transaction.atomic
def cancel_run(run: Run) -> None:
    _lock(run)
    if not run.is_active:
        raise InputError(f"The run cannot be cancelled: it is already {run.state}.")
    steps.end_run(run, Run.State.CANCELLED)
    run.refresh_from_db()


@transaction.atomic
def run_again(run: Run) -> None:
    """Queue a failed or cancelled run anew, reading the dataset as its options now say."""
    _lock(run)
    if run.is_active or run.is_done:
        raise InputError(f"Only a failed or cancelled run can be run again, and this one is {run.state}.")
    _check_readable(run.dataset)
    run.state, run.error, run.started_at, run.ended_at = Run.State.QUEUED, "", None, None
    run.stored_options = run.dataset.stored_options
    run.save()
    steps.begin(run)


@transaction.atomic
def delete_run(run: Run, user: User | None) -> None:
    _lock(run)
    audit.record(user, "delete", run)
    with unless_a_study_uses(run):
        run.delete()
    leftovers.discard(run.folder)


def _lock(run: Run) -> None:
    if steps.lock_run(run.pk) is None:
        raise InputError("The run has been deleted. Start a new one from its dataset's page.")
    run.refresh_from_db()


def _check_readable(dataset: Dataset) -> None:
    if dataset.problem:
        raise InputError(dataset.problem)
