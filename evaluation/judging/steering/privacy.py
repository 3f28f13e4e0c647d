"""Forgetting who a judge is."""

from collections.abc import Callable
from typing import Any

from django.db.models import Q, QuerySet

from evaluation.judging.history import record
from evaluation.judging.locking import changing_judge, changing_study
from evaluation.judging.steering.inclusion import delete_answers
from evaluation.judging.steering.mentions import Mentions
from evaluation.judging.steering.signals import forgetting
from evaluation.judging.steering.withdrawal import keep_codes_working
from evaluation.models import Entrance, Event, Judge, Judgment, Study
from evaluation.models.people import new_key
from tagstudy.common.errors import InputError
from tagstudy.database import IDS_PER_QUERY, change
from tagstudy.scrubbing import scrub_after_commit


def erase_judge(judge: Judge, user: Any = None) -> None:
    """Delete the judge's answers, comment and ids, and reopen their places.

    A blank row stays for the ledger, with the fingerprint that keeps an import from bringing them back.
    """
    with changing_judge(judge):
        if judge.erased:
            return
        judge.refresh_from_db(fields=["entrance", "context"])
        forgetting.send(Study, study=judge.study, judge=judge)
        _remove_mentions(judge)
        delete_answers(judge)
        Entrance.objects.filter(pk=judge.entrance_id, personal=True).update(label="", key=new_key(), active=False)
        _delete_reasons(judge.study.events.filter(details__judge=judge.pseudonym))
        change(judge, erased=True, key=new_key(), code_hash="", **_nameless())
        record(judge.study, "erase", user, judge=judge.pseudonym)
        scrub_after_commit()


def purge_external_ids(study: Study, user: Any = None) -> int:
    """Cut the tie between a closed study's pseudonyms and its people. Returns how many judges had one."""
    with changing_study(study):
        if study.state != Study.State.CLOSED:
            raise InputError(
                "The study still needs its ids, to keep people from joining twice. "
                "Close the study before you purge them."
            )
        forgetting.send(Study, study=study, judge=None)
        named = ~Q(external_id="") | Q(user__isnull=False) | Q(entrance__personal=True, entrance__label__gt="")
        purged = study.judges.filter(named).count()
        keep_codes_working(study)
        _rewrite_typed_answers(study, lambda text: "")
        _remove_from_names(study, Mentions(*study.judges.select_related("user", "entrance")))
        study.judges.update(fingerprint="", **_nameless())
        _void_addresses(study)
        _delete_reasons(study.events.all())
        scrub_after_commit()
        record(study, "purge", user, judges=purged)
        return purged


def without_reason(event: Event) -> dict[str, Any]:
    """Its details but for the researcher's own words, which may name a person."""
    return {name: value for name, value in event.details.items() if name != "reason"}


def _delete_reasons(events: QuerySet[Event]) -> None:
    for event in events.filter(details__has_key="reason"):
        change(event, details=without_reason(event))


def _nameless() -> dict[str, Any]:
    """A judge's fields that could say who they are, emptied. Free text goes whole, since it may name anyone."""
    texts = ["external_id", "address_hash", "code", "comment", "left_out_reason"]
    return {"user": None, "context": {}, **dict.fromkeys(texts, "")}


def _remove_mentions(judge: Judge) -> None:
    mentions = Mentions(judge)
    mentions.remove(judge.study.judges.all(), "comment", "left_out_reason")
    _rewrite_typed_answers(judge.study, mentions.removed_from)
    _remove_from_names(judge.study, mentions)
    for event in judge.study.events.filter(details__has_key="reason"):
        if (reason := mentions.removed_from(event.details["reason"])) != event.details["reason"]:
            change(event, details=event.details | {"reason": reason})


def _rewrite_typed_answers(study: Study, rewrite: Callable[[str], str]) -> None:
    """What judges typed about themselves may name anyone."""
    typed = {question.key for question in study.protocol.design.survey() if not question.choices}
    for judge in study.judges.only("study", "survey") if typed else ():
        survey = {
            stage: {key: rewrite(text) if key in typed else text for key, text in answers.items()}
            for stage, answers in judge.survey.items()
        }
        if survey != judge.survey:
            change(judge, survey=survey)


def _remove_from_names(study: Study, mentions: Mentions) -> None:
    """The names that judges gave to clusters are results, so they lose only the ids in them.

    A word among the item's own tags names no one: a judge called Rose takes nothing from a cluster of flowers.
    """
    typed = [question.key for question in study.protocol.asked if not question.choices]
    if not typed:
        return
    tags = dict(study.items.filter(question__in=typed).values_list("pk", "tags"))
    changed = [
        Judgment(pk=pk, choice=text)
        for pk, item_id, name in study.judgments.filter(item__question__in=typed).values_list("pk", "item", "choice")
        if mentions.removed_from(name) != name and (text := mentions.removed_from(name, spared=tags[item_id])) != name
    ]
    Judgment.objects.bulk_update(changed, ["choice"], batch_size=IDS_PER_QUERY // 3)

    def without_mentions(saved: dict[str, str]) -> dict[str, str]:
        """An unsent answer goes whole, since with the id replaced it could be too long to send."""
        return {slot: text for slot, text in saved.items() if mentions.removed_from(text) == text}

    for batch in study.assignments.filter(question__in=typed, submitted_at__isnull=True):
        if (kept := without_mentions(batch.answers)) != batch.answers:
            change(batch, answers=kept)
    for judge in study.judges.filter(practised=False).only("study", "practice_answers"):
        if (kept := without_mentions(judge.practice_answers)) != judge.practice_answers:
            change(judge, practice_answers=kept)


def _void_addresses(study: Study) -> None:
    """A judge's own address, their cookie and the personal link in a researcher's list each lead to a pseudonym."""
    judges = [Judge(pk=pk, key=new_key()) for pk in study.judges.values_list("pk", flat=True)]
    Judge.objects.bulk_update(judges, ["key"], batch_size=IDS_PER_QUERY // 3)
    study.entrances.filter(personal=True).update(label="")
    if (by_link := study.judges.filter(entrance__personal=True)).exists():
        by_link.update(entrance=study.entrances.create(label="Purged personal links", active=False))
