from typing import Any

from django.apps import AppConfig
from django.dispatch import receiver

from tagstudy.forgotten import restored


class EvaluationConfig(AppConfig):
    name = "evaluation"


@receiver(restored)
def _on_restored(entries: list[dict[str, str]], **signal: Any) -> list[str]:
    from evaluation.judging.steering.restoring import forget_again  # it needs the models

    return list(forget_again(entries))
