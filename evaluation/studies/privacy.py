"""Forgetting judges, with a say for whoever still owes them pay or holds a copy of their ids."""

from typing import Any

from evaluation.judging import privacy
from evaluation.judging.locking import changing_study
from evaluation.models import Judge, Study
from evaluation.studies.signals import forgetting


def erase_judge(judge: Judge, user: Any = None) -> None:
    with changing_study(judge.study):
        forgetting.send(Study, study=judge.study, judge=judge)
        privacy.erase_judge(judge, user)


def purge_ids(study: Study, user: Any = None) -> int:
    with changing_study(study):
        forgetting.send(Study, study=study, judge=None)
        return privacy.purge_external_ids(study, user)
