"""Generated topics, a map layer, and a design with every kind of question."""

from itertools import product
from typing import Any

import numpy as np
import polars as pl

import tagstudy

WORDS_A_TOPIC = 100
SOUTH, NORTH, WEST, EAST = 22, 56, -125, -65  # of the generated records


def _options(*keys: str) -> list[dict[str, Any]]:
    return [{"key": key, "text": key.capitalize()} for key in keys]


SURVEY = {
    "debriefing": "The groups of words came from two programs.",
    "before": [{"key": "age", "kind": "choice", "prompt": "How old are you?", "options": _options("young", "old")}],
    "after": [{"key": "tool", "kind": "choice", "prompt": "Did you use a tool?", "options": _options("no", "yes")}],
}
EVERY_KIND = {
    "questions": [
        {
            "key": "intrusion",
            "kind": "intrusion",
            "prompt": "Which word does not belong?",
            "follow_up": {"key": "familiar", "prompt": "These are new to me", "ticked": "no", "doubtful": "no"},
        },
        {"key": "rating", "kind": "rating", "prompt": "How related are they?", "scale": ["Not", "Somewhat", "Very"]},
        {
            "key": "choice",
            "kind": "choice",
            "prompt": "Is it a theme?",
            "options": [{"key": "theme", "text": "Yes", "yes": True}, {"key": "junk", "text": "No"}],
        },
        {"key": "pair", "kind": "pair", "prompt": "Which is better?"},
        {"key": "name", "kind": "name", "prompt": "Name it."},
    ],
    "arms": [{"key": "long"}, {"key": "short", "tags_shown": 5}],
    **SURVEY,
}


def models(count: int, words: int, seed: int, *names: str) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each model's weights of topics by words, and the words. The models found much the same topics."""
    rng = np.random.default_rng(seed)
    shared = rng.gamma(0.05, size=(count, words))
    weights = {name: shared * rng.lognormal(0, 0.5, shared.shape) for name in names}
    return weights, [f"word{number}" for number in range(words)]


def topics(count: int, seed: int, *names: str) -> pl.DataFrame:
    rng, fitted = np.random.default_rng(seed), models(count, WORDS_A_TOPIC * count, seed, *names)
    return tagstudy.topics(*fitted, statistics={"npmi": {n: rng.random(count) for n in names}})


def layer(areas: int) -> dict[str, Any]:
    """Named ovals of 200 corners each, in five rows over the records."""
    columns, turn = areas // 5, np.linspace(0, 2 * np.pi, 200, endpoint=False)
    size = np.array([(EAST - WEST) / columns, (NORTH - SOUTH) / 5])
    features: list[dict[str, Any]] = []
    for place in product(range(columns), range(5)):
        ring = ([WEST, SOUTH] + size * (np.column_stack([np.cos(turn), np.sin(turn)]) / 2 + 0.5 + place)).tolist()
        geometry = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
        features.append({"type": "Feature", "properties": {"name": f"Area {len(features)}"}, "geometry": geometry})
    return {"type": "FeatureCollection", "features": features}
