"""After a restore, repeating the withdrawals, erasures and purges that came later than the backup."""

from collections.abc import Iterator

from evaluation.judging.steering.privacy import erase_judge, purge_external_ids
from evaluation.judging.steering.withdrawal import take_back_answers
from evaluation.models import Study
from tagstudy.common.errors import InputError


def forget_again(entries: list[dict[str, str]]) -> Iterator[str]:
    """A line on each entry of `history.record` that the restored database had not seen."""
    for entry in entries:
        study = Study.objects.filter(pk=entry["study"], created_at=entry["created_at"]).first()
        if study is None:
            continue
        try:
            if done := _repeat(study, entry["kind"], entry["judge"]):
                yield f"Study {study.pk}: {done}."
        except InputError as refusal:
            left = f"Erase {entry['judge']}" if entry["judge"] else "Purge the judges' ids"
            yield f"Study {study.pk} has ids again that you had removed. {refusal} {left} again after that."


def _repeat(study: Study, kind: str, pseudonym: str) -> str:
    if kind == "purge":
        if study.events.filter(kind="purge").exists():
            return ""
        purge_external_ids(study)
        return "the judges' ids are purged again"
    judge = study.judges.filter(pseudonym=pseudonym, erased=False).first()
    if judge is None or (kind == "withdraw" and judge.withdrawn):
        return ""
    if kind == "withdraw":
        take_back_answers(judge)
        return f"the answers that {pseudonym} withdrew are deleted again"
    try:
        erase_judge(judge)
    except InputError:
        take_back_answers(judge)  # their id must wait for their pay, but their answers need not
        raise
    return f"{pseudonym} is erased again"
