"""A draft's items, which follow from its clusters and its protocol: planned in memory, and then stored in pieces."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from random import SystemRandom
from typing import Any, Self

from django.db import transaction
from django.db.models import QuerySet

from clustering.core.bins.tags import fold
from evaluation.design import Group
from evaluation.judging.steering.drafts import delete_in_pieces, one_piece, write_in_pieces
from evaluation.judging.wording import wording_of
from evaluation.models import Cluster, Item, Study
from evaluation.protocol import Protocol
from evaluation.studies.clusters import methods_among, require_within_limits
from evaluation.studies.origin import Origin, counts_in, discard_counts, origin_of, update_origin
from evaluation.studies.pictures import can_draw, discard_pictures, picture_key, pictured_items
from evaluation.studies.sampling import draw_sample
from tagstudy.common.errors import InputError
from tagstudy.common.words import caseless
from tagstudy.database import change

UNFINISHED = (
    "A change to this draft is still being saved, or was cut short. "
    "If this message stays, save its settings again, or delete it."
)


@dataclass
class Draft:
    """A study as it is to be. Clusters that are not stored yet have no id."""

    study: Study
    protocol: Protocol
    origin: Origin
    clusters: list[Cluster]

    @classmethod
    def of(cls, study: Study) -> Self:
        origin = origin_of(study)
        clusters = study.clusters.exclude(method__in=origin.unfinished or []).order_by("pk")
        return cls(study, study.protocol, origin, list(clusters))

    @property
    def methods(self) -> list[str]:
        return methods_among(self.clusters)

    def update_origin(self, **values: Any) -> None:
        self.origin = self.origin.model_copy(update=values)


def spelling(origin: Origin, tags: list[str]) -> list[str]:
    """Tags as judges see them. Beside a run's folded tags, or another file's, capitals would give a method away."""
    is_mixed = origin.run_methods or origin.additions or len(origin.uploads) > 1
    return list(dict.fromkeys(map(fold, tags))) if is_mixed else tags


def plan_items(draft: Draft, pictures: Mapping[str, str]) -> list[Item]:
    """The draft's real items, with each of `pictures` that still fits. Notes in its origin which can have none."""
    protocol, origin, methods = draft.protocol, draft.origin, draft.methods
    require_within_limits(len(draft.clusters), len(methods))
    if not methods:
        raise InputError(" ".join(["There are no clusters to judge.", *origin.found_nothing.values()][:2]))
    if unknown := [method for method in protocol.methods if method not in (*methods, *origin.found_nothing)]:
        raise InputError(f"These clusters have no method “{unknown[0]}”. Choose from: {', '.join(methods)}.")
    of_runs = {method: method for method in origin.run_methods}
    of_runs |= {name: own for each in origin.additions if each.run_settings for name, own in each.methods.items()}
    items = _items(draft, of_runs)
    for item in items:
        item.picture = pictures.get(picture_key(protocol, item), "") if pictures else ""

    needing = protocol.pictured
    counts = counts_in(draft.study.run, origin) if needing else []
    bare = [
        each for each in items if each.question in needing and not (each.picture or can_draw(counts, protocol, each))
    ]
    if bare and pictures and not counts:
        bare = _not_sampled_out(draft, items, bare)
        _refuse_new_pictures(draft, bare, of_runs)
    lacking = {_key(item.cluster) for item in bare}
    # The odd cluster of a run whose tags have no place or no time must not keep the whole study from launching.
    pictured = {item.question for item in items if _key(item.cluster) not in lacking}
    dispensable = set(origin.dispensable)
    if counts:
        odd = (_key(item.cluster) for item in bare if item.question in pictured)
        dispensable |= {key for key in odd if key[0] in of_runs}
    skipped = lacking & dispensable
    draft.update_origin(dispensable=sorted(dispensable), skipped=sorted(skipped), unpictured=sorted(lacking - skipped))

    items = [item for item in items if skipped.isdisjoint(map(_key, _shown(item)))]
    drawn, sampled = draw_sample((_key(item.cluster) for item in items), protocol)
    draft.update_origin(sampled=sampled)
    items = [item for item in items if _key(item.cluster) in drawn]
    if not items:
        empty = [origin.found_nothing[method] for method in protocol.methods if method in origin.found_nothing]
        cure = "Choose other methods or questions, or use the text arm alone."
        raise InputError(" ".join(["These settings leave nothing to judge.", *empty[:1], cure]))
    protocol.changed({"questions": sorted({item.question for item in items})})  # the settings must hold for these alone
    SystemRandom().shuffle(items)  # so that neither ids nor the pictures' file times follow method or rank
    return items


def _items(draft: Draft, of_runs: Mapping[str, str]) -> list[Item]:
    """What each question makes of its methods' clusters. Notes in the origin how many it could not use."""
    protocol, items, unfit = draft.protocol, [], {}
    methods, most = draft.methods, protocol.most_tags
    known = set(map(caseless, [*methods, *draft.origin.found_nothing]))
    for question in protocol.asked:
        if unknown := [method for method in question.methods if caseless(method) not in known]:
            raise InputError(
                f"The {question.key} question names the method “{unknown[0]}”, and these clusters have no such "
                f"method. Choose from: {', '.join(methods)}."
            )
        asked = {method for method in methods if protocol.asks(question.key, method, of_runs.get(method, ""))}
        clusters = [cluster for cluster in draft.clusters if cluster.method in asked]
        depth = 2 * max(most, question.depth)  # folding may merge some
        groups = [Group(each.method, each.name, spelling(draft.origin, each.tags[:depth])) for each in clusters]
        planned = question.items(groups, most) if groups else []
        for own, tags, content, other in planned:
            beside = None if other is None else clusters[other]
            items.append(
                Item(question=question.key, cluster=clusters[own], other_cluster=beside, tags=tags, content=content)
            )
        if unused := len(groups) - len({index for each in planned for index in (each.cluster, each.other)} - {None}):
            unfit[question.key] = unused
    draft.update_origin(unfit=unfit)
    return items


def store_draft(draft: Draft, items: list[Item]) -> None:
    """The caller holds the draft. Until the last piece is written it is marked, and cannot be launched or copied."""
    study, real = draft.study, draft.study.items.filter(kind=Item.Kind.REAL)
    new = [cluster for cluster in draft.clusters if cluster.pk is None]
    kept = {cluster.method for cluster in draft.clusters if cluster.pk}
    leaving = study.clusters.exclude(method__in=kept)
    pictures = _drop_outdated_pictures(draft)
    if new or leaving.exists() or not _are_stored(items, real):
        pictures += list(real.exclude(picture="").values_list("picture", flat=True))
        mark_unfinished(study, [*{cluster.method for cluster in new}, *leaving.values_list("method", flat=True)])
        for rows in (study.panels.all(), real, leaving):
            delete_in_pieces(study, rows)
        for cluster in new:
            cluster.study = study
        for item in items:
            item.study = study
        write_in_pieces(study, new, Cluster.objects.bulk_create)
        write_in_pieces(study, items, Item.objects.bulk_create)
    transaction.on_commit(lambda: discard_pictures(pictures))
    with one_piece(study):
        change(
            study,
            name=study.name,
            generated=study.generated,
            protocol_json=draft.protocol.model_dump(mode="json"),
            source=draft.origin.model_copy(update={"unfinished": None}).model_dump(mode="json"),
        )


def _are_stored(items: list[Item], stored: QuerySet[Item]) -> bool:
    wanted = {(_id(item), item.question): (item.tags, item.content) for item in items}
    rows = stored.values_list("cluster", "question", "tags", "content").iterator()
    return stored.count() == len(wanted) and all(wanted.get(row[:2]) == row[2:] for row in rows)


def _drop_outdated_pictures(draft: Draft) -> list[str]:
    """An item that stays as it is may yet need another picture in a new design or wording. Returns the old names."""
    study, before, after = draft.study, draft.study.protocol, draft.protocol
    if (before.design, wording_of(before)) == (after.design, wording_of(after)):
        return []
    outdated = [item for item in pictured_items(study) if picture_key(before, item) != picture_key(after, item)]
    ids = [item.pk for item in outdated]
    write_in_pieces(study, ids, lambda piece: Item.objects.filter(pk__in=piece).update(picture=""))
    return [item.picture for item in outdated]


def mark_unfinished(study: Study, methods: list[str]) -> None:
    """These methods' clusters are coming or going. If that is cut short, the next change clears them away."""
    with one_piece(study):
        update_origin(study, unfinished=sorted(set(methods)))


def require_whole(study: Study) -> None:
    if origin_of(study).unfinished is not None:
        raise InputError(UNFINISHED)


@contextmanager
def discarding_unused_counts(draft: Draft) -> Iterator[None]:
    """Afterwards, delete the counts of runs that were removed, or stored for a change that was refused."""
    folders = draft.origin.counts_folders
    try:
        yield
    finally:
        discard_counts([*folders, *draft.origin.counts_folders])


def _not_sampled_out(draft: Draft, items: list[Item], bare: list[Item]) -> list[Item]:
    """Only a sample's clusters were ever drawn, so the others lack a picture through no fault, and need none."""
    skipped = {_key(item.cluster) for item in bare} & set(draft.origin.dispensable)
    keys = (_key(item.cluster) for item in items if skipped.isdisjoint(map(_key, _shown(item))))
    needed = skipped | draw_sample(keys, draft.protocol)[0]
    return [item for item in bare if _key(item.cluster) in needed]


def _refuse_new_pictures(draft: Draft, bare: list[Item], of_runs: Mapping[str, str]) -> None:
    """A study from a file has its pictures but not their data. Its clusters are not at fault, and must not go."""
    pictured = set()
    if draft.study.pk:
        pictured = set(draft.study.items.exclude(picture="").values_list("cluster__method", "cluster__name"))
    keys = {_key(item.cluster) for item in bare} - set(draft.origin.dispensable)
    if count := sum(key in pictured or key[0] in of_runs for key in keys):
        raise InputError(
            f"These settings need new pictures of {count:,} of the clusters, and this study has its pictures but not "
            "the data behind them. Keep the tags shown, the methods and the questions as they were, use the text "
            "arm alone, or set the study up from its run with a file of these settings."
        )


def _shown(item: Item) -> list[Cluster]:
    return list(filter(None, [item.cluster, item.other_cluster]))


def _id(item: Item) -> int | None:
    return item.cluster.pk if item.cluster else None


def _key(cluster: Cluster | None) -> tuple[str, str]:
    assert cluster
    return cluster.method, cluster.name
