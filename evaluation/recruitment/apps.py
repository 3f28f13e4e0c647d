from typing import Any

from django.apps import AppConfig
from django.dispatch import receiver

from evaluation.judging.steering.signals import describing, forgetting


class RecruitmentConfig(AppConfig):
    name = "evaluation.recruitment"
    label = "recruitment"


@receiver(forgetting)
def _on_forgetting(study: Any, judge: Any, **signal: Any) -> None:
    # Loaded late: it needs the models, and starting Django needs no Celery.
    from evaluation.recruitment.privacy import forget_judge, forget_study

    if judge is None:
        forget_study(study)
    else:
        forget_judge(judge)


@receiver(describing)
def _on_describing(study: Any, **signal: Any) -> list[str]:
    from evaluation.recruitment.describing import offers_made

    return offers_made(study)
