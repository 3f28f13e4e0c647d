"""A methods paragraph, from the data to the tests, with the real settings and counts."""

import numpy as np

from clustering.core.choosing.wording import subset_in_words, vocabulary_in_words
from evaluation.stats.analysis import Analysis
from evaluation.stats.estimating.agreement import krippendorff_alpha
from evaluation.stats.labelling import screening
from evaluation.stats.prose.notices import in_words, unsettled_items
from evaluation.stats.prose.questions import how_scores_were_made, what_was_asked
from evaluation.stats.tables import reasons
from evaluation.stats.tables.agreement import yes_and_no
from evaluation.stats.tables.departures import plan_sentences
from evaluation.stats.tables.flow import flow_of
from evaluation.stats.tables.progress import total_savings
from tagstudy.common.words import how_many


def methods_paragraph(analysis: Analysis) -> str:
    sentences = [f"These results come from {analysis.provenance.lower()}."] if analysis.provenance else []
    sentences += [
        *_clustering(analysis),
        *what_was_asked(analysis),
        *(analysis.facts.protocol_notes if analysis.facts else ()),
    ]
    for part in (_people, _exclusions, _stopping, _labels, how_scores_were_made, _tests, plan_sentences):
        sentences += part(analysis)
    return " ".join(sentences)


def _clustering(analysis: Analysis) -> list[str]:
    run, sentences = analysis.run, []
    if {"rows_read", "rows_used", "users"} <= set(run):
        records = f"{run['rows_used']:,} of {how_many(run['rows_read'], 'record')}"
        sentences.append(f"We used {records}, by {how_many(run['users'], 'user')}.")
    if settings := run.get("settings"):
        sentences += [*subset_in_words(settings), *vocabulary_in_words(settings)]
        cells = "equal-area cells of about" if settings.get("grid") == "equal-area" else "cells of"
        phrases = {
            "tags": "a vocabulary of {} tags",
            "region": "the region {}",
            "cell_size": f"{cells} {{}}°",
            "algorithm": "the “{}” algorithm",
            "clusters": "at most {} clusters a method",
            "moment": "second moments {}",
            "seed": "seed {}",
        }
        known = {name: value for name in phrases if (value := settings.get(name)) is not None}
        parts = (phrases[name].format(_plain(value)) for name, value in known.items())
        sentences.append(f"Tags were clustered with {in_words(parts)}.")
    return sentences


def _plain(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return str(value).replace("-replacement", " replacement")


def _people(analysis: Analysis) -> list[str]:
    flow = flow_of(analysis)

    def total(key: str) -> int:
        return sum(row.get(key, 0) for row in flow.values())

    def told(key: str, what: str) -> list[str]:
        by_arm = ", ".join(f"{row.get(key, 0):,} {arm}" for arm, row in flow.items())
        return [f"{total(key):,} {what}" + f" ({by_arm})" * (len(flow) > 1)] if total(key) else []

    if not total("joined"):
        return []
    placed = [
        *told("randomised", "got an arm at random, in balanced blocks"),
        *told("only_open_arm", "got the only arm with a free place"),
        *told("draw_unknown", "got an arm with no record of whether it was drawn"),
    ]
    lost = [*told("dropped_out", "dropped out before sending a batch"), *told("no_vote", "more had no counted vote")]
    gone = [*told("ineligible", "did not pass the screening questions"), *told("withdrew", "withdrew their answers")]
    joined = how_many(total("joined"), "person", "people")
    return [
        f"Of {joined} who consented, {in_words(placed)}." if placed else f"{joined} consented.",
        f"In all, {in_words(lost)}." if total("dropped_out") else _none_lost(total("no_vote")),
        *[f"Besides, {in_words(gone)}."] * bool(gone),
    ]


def _none_lost(without_vote: int) -> str:
    return "No one dropped out" + f", though {without_vote:,} had no counted vote" * bool(without_vote) + "."


def _exclusions(analysis: Analysis) -> list[str]:
    counted = analysis.counted.by_judge() > 0
    told = sum(arm.left_out for arm in analysis.facts.flow.values()) if analysis.facts else 0
    left_out = max(told, (~counted).sum())
    sentences = [f"The researchers left out {how_many(left_out, 'judge')}."] if left_out else []
    if analysis.settings.screen:
        flagged = (analysis.screening.flagged & counted).sum()
        sentences.append(f"Screening removed {flagged:,} of {how_many(counted.sum(), 'judge')}: {screening.RULE}.")
    if analysis.repeated.any():
        sentences.append(f"We ignored {how_many(analysis.repeated.sum(), 'duplicate vote')}.")
    return sentences or ["No judge was left out."] * bool(analysis.facts)


def _stopping(analysis: Analysis) -> list[str]:
    saved, facts, sentences = total_savings(analysis), analysis.facts, []
    if analysis.stop_rule:
        rule = (
            "no remaining vote could change its label"
            if analysis.stop_rule == "exact"
            else "a model of the items and judges so far made its label nearly sure"
        )
        took = f", which took {saved['asked']:,} votes where full panels take {saved['full']:,}" * bool(saved["asked"])
        sentences.append(
            f"{'In a replay of the votes, an' if analysis.replay else 'An'} item was stopped once {rule}{took}."
        )
    if facts:
        done = (analysis.screened.judges_per_item >= facts.panel) | analysis.stopped
        if short := sum(analysis.expected.values()) - done.sum():
            state = "In the end the study had" if facts.closed else "The study was not yet closed, and had"
            sentences.append(
                f"{state} {how_many(short, 'item')} short of the planned {how_many(facts.panel, 'judge')}."
            )
    return sentences


def _labels(analysis: Analysis) -> list[str]:
    if not analysis.asks(lambda scale: scale.labelled):
        return []
    said = "found it specifically or generally so" if analysis.is_papers else f"chose {reasons.yes_choices(analysis)}"
    changed = analysis.facts and analysis.facts.agreement != analysis.agreement
    planned = f" (the study had planned {analysis.facts.agreement}%)" if analysis.facts and changed else ""
    sentences = [
        f"A cluster counted as relevant to a question, in an arm, when at least {analysis.agreement}% of its judges "
        f"{said}{planned}.",
        *unsettled_items(analysis),
    ]
    if missing := analysis.to_label - (analysis.verdicts.covered | ~np.isnan(analysis.labels)).sum():
        votes = how_many((~analysis.used).sum(), "vote")
        sentences.append(f"{how_many(missing, 'item')}, with {votes}, had too few for a label and took no part.")
    if analysis.curves:
        sentences.append(
            f"For precision and recall, a cluster was retrieved when its {reasons.statistic_name(analysis)} was at or "
            "above a threshold."
        )
    if not analysis.verdicts.cut_short:
        alpha = krippendorff_alpha(yes_and_no(analysis, ~np.isnan(analysis.labels)))
        if not np.isnan(alpha):
            sentences.append(f"Krippendorff's alpha for yes against no was {alpha:.2f} over all labelled items.")
    return sentences


def _tests(analysis: Analysis) -> list[str]:
    if not analysis.asks(lambda scale: scale.choices):
        return []
    sentences = [
        "Intervals are 95%, over new judges of the same clusters or over new clusters and judges, with a variance "
        "that allows for each judge rating many clusters; tests are two-sided, with Holm's adjustment."
    ]
    if len(np.unique(analysis.panels[analysis.verdicts.covered])) > 1:
        sentences.append(
            "Where panels differed in size, arms and methods were compared at the smaller, by the exact chance "
            "that so many of an item's votes would pass it."
        )
    if named := analysis.main_comparisons:
        when = "at the analysis" if analysis.settings.main_comparisons else "before the launch"
        listed = in_words((f"“{each}”" for each in named), len(named))
        sentences.append(f"The main comparisons were named {when}, and adjusted for each other alone: {listed}.")
    return sentences
