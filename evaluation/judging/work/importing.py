"""Votes that were collected elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.utils import timezone

from evaluation.design import Question
from evaluation.judging.admission.identity import known_judge, was_erased
from evaluation.judging.admission.joining import LONGEST_ID
from evaluation.judging.history import record
from evaluation.judging.locking import changing_study
from evaluation.judging.steering.drafts import yielding
from evaluation.judging.tally.bulk import Row, store_answers, store_panels
from evaluation.judging.tally.leases import batch_in_hand
from evaluation.judging.tally.places import load_panels
from evaluation.judging.tally.stopping import label
from evaluation.judging.tally.votes import COUNTED, take_place
from evaluation.models import Entrance, Judge, Study
from evaluation.models.people import id_fingerprint
from tagstudy.common.errors import InputError


class ImportedVote(NamedTuple):
    external_id: str
    arm: str
    item_id: int
    choice: str
    seconds: float | None = None


def import_votes(entrance: Entrance, votes: Iterable[ImportedVote], user: Any = None) -> Counter[str]:
    """Check all the votes, then store them under the rules for live ones. Returns how many got each status.

    A vote that is stored already is a "duplicate" and changes nothing, so a file can be imported twice. An
    erased judge's votes are skipped, as "erased". These judges send no batch here, and so are owed nothing here.
    They are stored a piece at a time, so that no one waits long. Importing again completes what was cut short.
    """
    study = entrance.study
    by_judge = defaultdict(list)
    for vote in votes:
        by_judge[vote.external_id].append(vote)
    _require_open(Study.objects.get(pk=study.pk))
    outcomes = Counter(erased=sum(len(by_judge.pop(each)) for each in list(by_judge) if was_erased(entrance, each)))
    _check(entrance, by_judge)
    for external_id, theirs in by_judge.items():
        for piece in yielding(theirs):
            with changing_study(study):
                _require_open(study)
                if was_erased(entrance, external_id):
                    outcomes["erased"] += len(piece)
                    continue
                outcomes += _store_votes(study, _judge(entrance, external_id, piece[0].arm), piece)
    with changing_study(study):
        record(study, "import", user, votes=dict(+outcomes))
    return +outcomes


def require_importable(question: Question) -> None:
    if question.reads_item or question.follow_up or not question.choices:
        raise InputError(
            f"The {question.key} question needs more than a choice, and takes no imported votes. Only choices and "
            "ratings without a follow-up do. Give such votes to `tagstudy evaluate` with their design instead."
        )


def _require_open(study: Study) -> None:
    if study.state not in (Study.State.OPEN, Study.State.PAUSED):
        raise InputError(
            "Votes can be imported only into a study that is open or paused. "
            "Launch this one if it is a draft, or clone it if it is closed."
        )


def _check(entrance: Entrance, by_judge: dict[str, list[ImportedVote]]) -> None:
    protocol, rows = entrance.study.protocol, entrance.study.panels.values_list("item", "arm", "question")
    panels = {(item_id, arm): protocol.question(question) for item_id, arm, question in rows}
    arms: dict[str, set[str]] = defaultdict(set)
    for external_id, votes in by_judge.items():
        if not 0 < len(external_id) <= LONGEST_ID:
            raise InputError(f"A vote's judge id must have 1 to {LONGEST_ID} characters. Check the column of ids.")
        known = known_judge(entrance, external_id=external_id)
        theirs = arms[id_fingerprint(entrance.study_id, entrance.issuer, external_id)]
        theirs.update([known.arm] if known else [], (vote.arm for vote in votes))
        if len(theirs) > 1:
            raise InputError(f"Judge {external_id} would be in two arms. Remove their votes from one arm.")
        for vote in votes:
            if (vote.item_id, vote.arm) not in panels:
                raise InputError(f"The study has no item {vote.item_id} in a {vote.arm} arm. Check the mapping.")
            question = panels[vote.item_id, vote.arm]
            require_importable(question)
            if vote.choice not in question.choices:
                raise InputError(f"{vote.choice!r} is not a choice. Map it to one of {', '.join(question.choices)}.")


def _judge(entrance: Entrance, external_id: str, arm: str) -> Judge:
    judge = known_judge(entrance, external_id=external_id)
    if judge and judge.arm != arm:
        raise InputError(f"Judge {external_id} has just joined another arm. Remove their votes, and import again.")
    return judge or Judge.objects.create(
        study=entrance.study,
        entrance=entrance,
        arm=arm,
        issuer=entrance.issuer,
        external_id=external_id,
        fingerprint=id_fingerprint(entrance.study_id, entrance.issuer, external_id),
        finished_at=timezone.now(),
    )


def _store_votes(study: Study, judge: Judge, votes: Sequence[ImportedVote]) -> Counter[str]:
    panels = load_panels(judge.arm, {vote.item_id for vote in votes})
    answered = set(judge.judgments.filter(showing=0).values_list("item_id", flat=True))
    if unsent := batch_in_hand(judge):
        answered.update(unsent.vote_ids)
    rows = []
    for vote in votes:
        panel = panels[vote.item_id]
        if vote.item_id not in answered:
            answered.add(vote.item_id)
            status = take_place(judge, panel, vote.choice, has_place=panel.has_room)
            rows.append(Row(vote.item_id, vote.choice, status, 0, vote.seconds))
    store_answers(judge, None, rows)
    label(study, judge.arm, [panels[row.item_id] for row in rows if row.status == COUNTED])
    store_panels(panels.values())
    return Counter(row.status for row in rows) + Counter(duplicate=len(votes) - len(rows))
