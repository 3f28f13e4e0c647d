"""Changing a draft, and deleting it."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db.models import PROTECT

from evaluation.judging.steering.drafts import changing_draft, delete_in_pieces, one_piece
from evaluation.models import Study
from evaluation.protocol import Protocol
from evaluation.studies.drafting.names import checked_name
from evaluation.studies.drafting.sources import Source, add_source
from evaluation.studies.items import Draft, discarding_unused_counts, mark_unfinished, plan_items, store_draft
from evaluation.studies.origin import Planned, discard_counts, origin_of
from evaluation.studies.pictures import discard_pictures, pictures_of
from tagstudy.common.errors import InputError


def revise(study: Study, protocol: Protocol, name: str = "") -> None:
    with _editing(study) as draft:
        if (protocol.questions, protocol.arms) != (study.protocol.questions, study.protocol.arms):
            draft.update_origin(adjustments=[])
        draft.protocol, study.name = protocol, checked_name(name or study.name)


def adopt(study: Study, changes: Mapping[str, Any], planned: Planned) -> None:
    """Take on a plan's settings, and remember what it rested on."""
    with _editing(study) as draft:
        draft.protocol = draft.protocol.changed(changes)
        draft.update_origin(planned=planned)


def add_clusters(study: Study, *sources: Source) -> list[str]:
    """Have files' or runs' clusters judged beside those of the draft. Returns the methods' names in the study."""
    with _editing(study) as draft:
        return [method for source in sources for method in add_source(draft, source)]


def remove_clusters(study: Study, methods: Collection[str]) -> None:
    """Take out methods that were added. The first run's stay, and can be left unjudged in the settings."""
    with _editing(study) as draft:
        origin = draft.origin
        if fixed := [method for method in methods if method in origin.run_methods or method not in draft.methods]:
            raise InputError(f"The study has no added method “{fixed[0]}”. Choose a run's methods in the settings.")
        draft.clusters = [cluster for cluster in draft.clusters if cluster.method not in methods]
        chosen = tuple(method for method in draft.protocol.methods if method not in methods)
        draft.protocol = draft.protocol.model_copy(update={"methods": chosen})
        additions = [
            each.model_copy(
                update={"methods": {name: own for name, own in each.methods.items() if name not in methods}}
            )
            for each in origin.additions
        ]
        draft.update_origin(
            additions=[each for each in additions if each.methods],
            by_chance={method: marked for method, marked in origin.by_chance.items() if method not in methods},
            dispensable=[key for key in origin.dispensable if key[0] not in methods],
        )


def skip_unpictured(study: Study) -> None:
    """Leave out the clusters that keep the visual arm from launching. The methods paragraph says so."""
    with _editing(study) as draft:
        draft.update_origin(dispensable=draft.origin.dispensable + draft.origin.unpictured)


def delete_draft(study: Study) -> None:
    """Only a draft can be deleted: a launched study holds people's work."""
    with changing_draft(study):
        names, folders = list(pictures_of(study).values()), origin_of(study).counts_folders
        _require_no_money(study)
        mark_unfinished(study, Draft.of(study).methods)
        for rows in (study.panels, study.items, study.clusters):
            delete_in_pieces(study, rows.all())
        with one_piece(study):
            _require_no_money(study)
            study.delete()
    discard_pictures(names)
    discard_counts(folders)


def _require_no_money(study: Study) -> None:
    protecting = [each for each in Study._meta.related_objects if each.on_delete is PROTECT]
    if any(getattr(study, each.get_accessor_name() or "").exists() for each in protecting):
        raise InputError(
            "This draft cannot be deleted, because it has a budget on record and records of money are kept. "
            "Rename it instead."
        )


@contextmanager
def _editing(study: Study) -> Iterator[Draft]:
    """The draft, to be changed in memory. Its items then follow, and all is stored unless something is wrong."""
    with changing_draft(study):
        draft, pictures = Draft.of(study), pictures_of(study)
        with discarding_unused_counts(draft):
            yield draft
            store_draft(draft, plan_items(draft, pictures))
