"""When to stop asking about an item."""

from collections.abc import Sequence

import polars as pl
from pydantic import BaseModel

from evaluation.stats.labels import yes_needed


class Predictor(BaseModel):
    """What the predictive rule has learned from a study's votes."""

    format: int = 1


def exact_label(yes: int, judges: int, panel: int, agreement: int = 80) -> bool | None:
    """The label if no remaining vote could change it, else None."""
    panel = max(panel, judges)
    needed = yes_needed(panel, agreement)
    if yes >= needed:
        return True
    return False if yes + panel - judges < needed else None


def settled_label(
    rule: str | None, votes: Sequence[tuple[str, bool]], panel: int, agreement: int = 80, predictor: Predictor | None = None
) -> bool | None:
    if rule not in ("exact", "predictive") and len(votes) < panel:
        return None
    return exact_label(sum(yes for _, yes in votes), len(votes), panel, agreement)


def fit_predictor(judgments: pl.DataFrame, panel: int, agreement: int = 80) -> Predictor:
    return Predictor()


def refit_is_due(votes_now: int, votes_at_last_fit: int) -> bool:
    """Whether enough votes have come since the last fit to learn something new."""
    return votes_now >= max(votes_at_last_fit * 1.2, votes_at_last_fit + 100)
