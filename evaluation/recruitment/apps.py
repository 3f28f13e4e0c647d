from typing import Any

from django.apps import AppConfig
from django.dispatch import receiver

from evaluation.judging.signals import judge_erased


class RecruitmentConfig(AppConfig):
    name = "evaluation.recruitment"
    label = "recruitment"

    def ready(self) -> None:
        from evaluation.studies.privacy import forgetting

        forgetting.connect(_on_forgetting)


# Both load their work late, so that starting Django needs no Celery.
@receiver(judge_erased)
def _on_erasing(judge: Any, **signal: Any) -> None:
    from evaluation.recruitment.privacy import forget_judge

    forget_judge(judge)


def _on_forgetting(study: Any, judge: Any, **signal: Any) -> None:
    from evaluation.recruitment.privacy import forget_study

    if judge is None:
        forget_study(study)
