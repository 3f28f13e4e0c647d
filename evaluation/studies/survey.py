"""A study's questions about the judge: adding them to a draft, and their answers by pseudonym."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from django.utils.text import slugify

from evaluation.design import design_from
from evaluation.design.parts import LONGEST_KEY
from evaluation.design.survey import STAGES
from evaluation.models import Judge, Study
from evaluation.studies.drafting import revise
from tagstudy.common.errors import InputError
from tagstudy.common.words import caseless


def add_question(
    study: Study, stage: str, key: str, kind: str, prompt: str, answers: Sequence[str], screen_out: Sequence[str]
) -> None:
    """`answers` are a choice's options or a scale's labels, and `screen_out` some of them, all as judges read them."""
    keys = _option_keys(answers) if kind == "choice" else [str(point) for point in range(1, len(answers) + 1)]
    by_text = dict(zip(map(caseless, answers), keys, strict=True))
    if unknown := [text for text in screen_out if caseless(text) not in by_text]:
        raise InputError(
            f"“{unknown[0]}” cannot screen anyone out, since it is none of the answers. "
            "Copy it exactly from the list of answers."
        )
    if kind == "name" and answers:
        raise InputError("Judges type their own answer to this kind of question. Leave the answers empty.")
    question: dict[str, Any] = {"key": key, "kind": kind, "prompt": prompt}
    question["screen_out"] = [by_text[caseless(text)] for text in screen_out]
    if kind == "choice":
        question["options"] = [{"key": each, "text": text} for each, text in zip(keys, answers, strict=True)]
    elif kind == "rating":
        question["scale"] = answers
    design = study.protocol.design.model_dump()
    _store(study, design | {stage: [*design[stage], question]})


def remove_question(study: Study, key: str) -> None:
    design = study.protocol.design.model_dump()
    _store(study, design | {stage: [each for each in design[stage] if each["key"] != key] for stage in STAGES})


def survey_frame(study: Study) -> pl.DataFrame:
    """A row for each judge who gave an answer, and a column for each question."""
    keys = [question.key for question in study.protocol.design.survey()]
    rows = [
        (judge.pseudonym, judge.arm, _standing(judge), *(judge.survey_answers.get(key) or None for key in keys))
        for judge in (study.judges.order_by("pseudonym") if keys else ())
        if judge.survey
    ]
    return pl.DataFrame(rows, dict.fromkeys(["judge", "arm", "standing", *keys], pl.String), orient="row")


def _standing(judge: Judge) -> str:
    if judge.ineligible:
        return "not eligible"
    return "left out" if judge.left_out else "judged" if judge.batches_sent else "no batch"


def _store(study: Study, design: dict) -> None:
    protocol = study.protocol
    kept = {"questions": protocol.questions, "arms": protocol.arms}
    revise(study, protocol.changed({"design": design_from(design, "The question")} | kept))


def _option_keys(texts: Sequence[str]) -> list[str]:
    """Made of their words where those tell them apart, and otherwise numbers."""
    keys = [slugify(text.replace("–", "-"))[:LONGEST_KEY] for text in texts]
    return keys if all(keys) and len(set(keys)) == len(keys) else [str(n) for n in range(1, len(texts) + 1)]
