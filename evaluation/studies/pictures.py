"""Items' pictures: drawn once, and stored under names that tell nothing. Clones share them."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from clustering.core import figures
from clustering.core.bins.tags import fold
from clustering.core.counting.counts import Counts
from clustering.core.figures.captions import CAPTIONS
from clustering.storage import store_file
from evaluation.design.question import PICTURES
from evaluation.judging.wording import wording_of
from evaluation.judging.work.answers import tags_shown
from evaluation.models import Item, Study
from evaluation.protocol import Protocol
from evaluation.studies.origin import counts_of
from tagstudy.common.chunks import in_groups
from tagstudy.database import IDS_PER_QUERY, writing

# Study files name their pictures by keys that hash these captions. Add a new language, but never reword one.
CAPTIONS_IN_KEYS = json.loads(Path(__file__).with_name("captions_in_keys.json").read_bytes())


def members_of(item: Item) -> list[str]:
    return item.cluster.tags if item.cluster else item.tags


def _subject(protocol: Protocol, item: Item) -> tuple[str, list[str], list[str]]:
    """Which vectors are drawn, of which tags, and which of those are shown. No vectors if it has no picture."""
    design = protocol.design
    picture = next((question.picture for question in design.questions if question.key == item.question), None)
    arm = next((arm.key for arm in design.arms if arm.pictures), protocol.arms[0])
    return PICTURES.get(picture or "", ""), members_of(item), item.tags[: tags_shown(protocol, arm, item)]


def captions_in(protocol: Protocol, vectors: str) -> list[tuple[str, str]]:
    """Each caption that is not written as in English, with what is written."""
    said = wording_of(protocol).text
    return [(english, said(english)) for english in CAPTIONS.get(vectors, ()) if said(english) != english]


def picture_key(protocol: Protocol, item: Item) -> str:
    """Equal for two items of one dataset that would get the same picture, however a release draws or words it."""
    subject = _subject(protocol, item)
    return hashlib.sha256(json.dumps([*subject, *_captions_in_key(protocol, subject[0])]).encode()).hexdigest()[:24]


def _captions_in_key(protocol: Protocol, vectors: str) -> Iterator[tuple[str, str]]:
    first, language = CAPTIONS_IN_KEYS.get(vectors, {}), protocol.language
    for english in dict.fromkeys([*first, *CAPTIONS.get(vectors, ())]):
        translations = first.get(english, {})
        translated = translations.get(language) or translations.get(language.partition("-")[0], english)
        if (said := protocol.own_sentences.get(english) or translated) != english:
            yield english, said


def pictured_items(study: Study) -> QuerySet[Item]:
    return study.items.exclude(picture="").select_related("cluster")


def pictures_of(study: Study) -> dict[str, str]:
    """Storage names by `picture_key`."""
    protocol = study.protocol
    return {picture_key(protocol, item): item.picture for item in pictured_items(study)}


def can_draw(counts: Sequence[Counts], protocol: Protocol, item: Item) -> bool:
    vectors, members, _ = _subject(protocol, item)
    tries = members[:1], members  # a cluster may have hundreds of tags, and its first nearly always settles it
    return bool(vectors) and any(figures.can_picture(each, vectors, _folded(tags)) for tags in tries for each in counts)


def same_map(one: Counts, other: Counts) -> bool:
    return one.frame == other.frame and one.cells.equals(other.cells)


def _best(counts: Sequence[Counts], vectors: str, item: Item) -> Counts:
    """Whichever run has most of the item's tags. Another map would tell judges the run, so it is the last resort."""
    members = _folded(members_of(item))
    able = [each for each in counts if figures.can_picture(each, vectors, members)]

    def merit(each: Counts) -> tuple[bool, int]:
        has_most = 2 * sum(tag in each for tag in item.tags) >= len(item.tags)
        return has_most and same_map(each, counts[0]), sum(tag in each for tag in members)

    return max(able, key=merit) if len(able) > 1 else able[0]


def undrawn(study: Study) -> QuerySet[Item]:
    """The items that still need a picture."""
    return study.items.filter(picture="", question__in=study.protocol.pictured)


def draw_pictures(study: Study, *, backwards: bool = False, progress: Callable[[int, int], None] | None = None) -> None:
    """Draw what is missing and can be drawn. Two callers share the work if they start from opposite ends."""
    items = list(undrawn(study).select_related("cluster").order_by("-pk" if backwards else "pk"))
    counts = counts_of(study) if items else []
    for done, item in enumerate(items, 1):
        if Item.objects.filter(pk=item.pk, picture="").exists():
            draw_picture(counts, item)
        if progress:
            progress(done, len(items))


def draw_picture(counts: Sequence[Counts], item: Item) -> None:
    """Give the item its picture, unless it cannot have one or someone else was quicker."""
    protocol = item.study.protocol
    if not can_draw(counts, protocol, item):
        return
    vectors, members, shown = _subject(protocol, item)
    best, captions = _best(counts, vectors, item), captions_in(protocol, vectors)
    name = store_picture(figures.question_picture(best, vectors, _folded(members), _folded(shown), captions))
    with writing():
        draft = Study.objects.filter(pk=item.study_id, state=Study.State.DRAFT).first()
        # Its design or language may have changed meanwhile.
        fits = draft and picture_key(draft.protocol, item) == picture_key(protocol, item)
        won = fits and Item.objects.filter(pk=item.pk, picture="", study__state=Study.State.DRAFT).update(picture=name)
    if not won:
        default_storage.delete(name)


def store_picture(content: bytes) -> str:
    name = f"pictures/{secrets.token_hex(16)}.png"
    store_file(name, ContentFile(content))
    return name


def read_picture(name: str) -> bytes:
    with default_storage.open(name) as file:
        return file.read()


def discard_pictures(names: Iterable[str]) -> None:
    """Delete those that no item uses."""
    for piece in in_groups([name for name in set(names) if name], IDS_PER_QUERY):
        for name in set(piece) - set(Item.objects.filter(picture__in=piece).values_list("picture", flat=True)):
            default_storage.delete(name)


def _folded(tags: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(fold, tags)))
