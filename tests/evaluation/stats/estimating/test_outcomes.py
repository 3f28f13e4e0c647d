import numpy as np
import polars as pl
import pytest
from scipy.stats import binom

from evaluation.stats.estimating.outcomes import label_outcome
from evaluation.stats.inputs.votes import Votes


def test_judges_who_guess_at_clear_items_show_the_influence_that_they_have():
    random, items, people, guessers, panel, needed = np.random.default_rng(0), 4000, 30, 6, 5, 4
    judge = np.argsort(random.random((items, people)), axis=1)[:, :panel]
    careful = random.choice([0.05, 0.95], (items, 1))
    chance = np.where(judge < guessers, 0.5, careful)
    choice = np.where(random.random(judge.shape) < chance, "specific", "none")
    frame = pl.DataFrame({"cluster": np.arange(items).repeat(panel), "judge": 100 + judge.ravel()})
    votes = Votes.of(
        frame.with_columns(choice=choice.ravel(), arm=pl.lit("text"), question=pl.lit("geo"), method=pl.lit("geo"))
    )
    outcome = label_outcome(votes, (votes.yes_per_item >= needed).astype(float), votes.judges_per_item, 80)

    rate = careful + (0.5 - careful) * guessers / people
    true = (binom.pmf(needed - 1, panel - 1, rate) * (chance - rate))[judge < guessers].sum()
    assert outcome.influence[:, :guessers].sum() == pytest.approx(true, rel=0.15)  # a posterior mean shows two thirds
