"""What a study promises before its first vote. Launching stores the text, so its hash never changes."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from evaluation.protocol import Protocol
from tagstudy.common.words import how_many

FILE_NAME = "analysis_plan.txt"
STOPPING = {
    "none": "No item is stopped early.",
    "exact": "An item is stopped once no remaining vote could change its label.",
    "predictive": "An item is stopped once a model of the items and judges makes its label nearly sure.",
}


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def plan_text(protocol: Protocol, items: Sequence[Any], frozen_at: datetime | None) -> str:
    """`items` describes each real item in plain data, in any order."""
    listing = sorted(json.dumps(item, sort_keys=True) for item in items)
    labelled = f"A cluster is relevant in an arm when at least {protocol.agreement}% of its judges say yes"
    measures = {
        labelled: protocol.labelled,
        "A cluster's score is the mean of its counted votes": [each.key for each in protocol.asked if each.has_scores],
    }
    sections = {
        "Design": [
            f"Questions: {', '.join(f'{question.key} ({question.kind})' for question in protocol.asked)}.",
            f"Arms: {', '.join(protocol.arms)}.",
            f"{how_many(len(items), 'item')}, with {how_many(protocol.judges, 'judge')} each in each arm.",
            f"SHA-256 of the settings and wording: {sha256(protocol.model_dump_json())}",
            f"SHA-256 of the items: {sha256(''.join(listing))}",
        ],
        "Measures": [f"{measure} ({', '.join(keys)})." for measure, keys in measures.items() if keys],
        "Main comparisons": [
            *protocol.main_comparisons,
            "Tests are two-sided at 5%, with Holm's adjustment among these. All other comparisons are exploratory."
            if protocol.main_comparisons
            else "None is named, so every comparison is exploratory.",
        ],
        "Exclusions": _exclusions(protocol),
        "Stopping": [STOPPING[protocol.stop], "The study ends when every item is full or stopped."],
    }
    dated = f"Frozen at launch, {frozen_at:%Y-%m-%d %H:%M:%S} UTC" if frozen_at else "A draft, to be frozen at launch"
    parts = ["\n".join([heading, *(f"- {line}" for line in lines)]) for heading, lines in sections.items() if lines]
    return "\n\n".join([f"{dated}\nAnalysis plan of “{protocol.title}”", *parts]) + "\n"


def _exclusions(protocol: Protocol) -> list[str]:
    rules = [
        f"Whoever answers “{'” or “'.join(question.screening_texts)}” to “{question.prompt}” {fate}."
        for stage, fate in (("before", "does not take part"), ("after", "is left out"))
        for question in protocol.design.survey(stage)
        if question.screen_out
    ]
    if protocol.failed_checks:
        rules.append(f"Whoever fails {how_many(protocol.failed_checks, 'attention check')} or more is left out.")
    if protocol.screen_judges:
        rules.append("The analysis screens out judges who seem to answer at random or always alike.")
    if protocol.exclusions:
        rules.append(f"The researchers' own rule: {' '.join(protocol.exclusions.split())}")
    return [*rules, "The answers of those who withdraw are deleted. No one else is left out."]
