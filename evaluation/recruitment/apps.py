from typing import Any

from django.apps import AppConfig
from django.dispatch import receiver

from evaluation.judging.signals import judge_erased
from evaluation.studies.signals import forgetting


class RecruitmentConfig(AppConfig):
    name = "evaluation.recruitment"
    label = "recruitment"


# Both load their work late, so that starting Django needs no Celery.
@receiver(judge_erased)
def _on_erasing(judge: Any, **signal: Any) -> None:
    from evaluation.recruitment.privacy import forget_judge

    forget_judge(judge)


@receiver(forgetting)
def _on_forgetting(study: Any, judge: Any, **signal: Any) -> None:
    from evaluation.recruitment.privacy import forget_study

    if judge is None:
        forget_study(study)
