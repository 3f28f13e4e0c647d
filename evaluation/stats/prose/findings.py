"""What was found, in a few sentences. Each is read from a table, so the two cannot disagree."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from evaluation.stats.analysis import Analysis
from evaluation.stats.estimating.intervals import LEVEL
from evaluation.stats.prose import score_findings
from evaluation.stats.prose.phrases import Row, Tables, falling, gap, name, percent
from evaluation.stats.tables import reasons
from evaluation.stats.tables.comparisons import ALL_METHODS, is_by_score
from evaluation.stats.tables.measures import SCORE, SHARE
from tagstudy.common.words import how_many

MOST_QUESTIONS, MOST_COMPARISONS = 6, 6


def findings(table: Tables, analysis: Analysis) -> dict[str, list[str]]:
    """Sentences under headings: the main comparisons, then each question."""
    found = {"Main comparisons": list(_main(table("main_comparisons").frame, analysis))}
    for question in analysis.questions[:MOST_QUESTIONS]:
        found[f"{question.capitalize()} question"] = list(_Question(table, analysis, question).sentences())
    return {heading: sentences for heading, sentences in found.items() if sentences}


@dataclass(frozen=True)
class _Question:
    table: Tables
    analysis: Analysis
    key: str

    def rows(self, table: str, **equal: str) -> pl.DataFrame:
        return self.table(table).frame.filter(question=self.key, **equal)

    def first_arm(self, rows: pl.DataFrame) -> tuple[str, str]:
        """The arm that the sentences speak of, and the words that say so."""
        arm = next(arm for arm in (*self.analysis.design.arm_keys, *self.analysis.arms) if arm in rows["arm"])
        return arm, f" in the {arm} arm" * (len(self.analysis.arms) > 1)

    def sentences(self) -> Iterator[str]:
        scale = self.analysis.scale(self.key)
        if scale.labelled:
            yield from self.of_labels()
        if scale.scored:
            yield from self.of_scores()
        elif not scale.labelled and (rows := self.rows("choices" if scale.choices else "names")).height:
            arm, where = self.first_arm(rows)
            if scale.choices:
                yield from score_findings.commonest(rows.filter(arm=arm), where)
            else:
                yield from score_findings.names(rows.filter(arm=arm), self.rows("agreement", arm=arm), where)

    def of_labels(self) -> Iterator[str]:
        known = self.rows("shares").drop_nulls("share")
        if known.is_empty():
            yield from _bounds(self.rows("shares"))
            return
        arm, where = self.first_arm(known)
        yield _shares(known.filter(arm=arm), where, levelled=self.has_unequal_panels(arm))
        yield from self.methods(SHARE, arm)
        yield from _ranking(self.rows("average_precision", arm=arm), reasons.statistic_name(self.analysis))
        yield from self.arms(SHARE)

    def has_unequal_panels(self, arm: str) -> bool:
        """Methods are compared within an arm, so another arm's smaller panels must not change its sentences."""
        analysis = self.analysis
        own = [rows for group, rows in analysis.covered.items() if (group.question, group.arm) == (self.key, arm)]
        return len(np.unique(analysis.panels[np.concatenate(own)])) > 1

    def of_scores(self) -> Iterator[str]:
        scale, known = self.analysis.scale(self.key), self.rows("mean_scores").drop_nulls("mean")
        if known.is_empty():
            return
        arm, where = self.first_arm(known)
        if scale.paired:
            yield from score_findings.preferences(self.rows("preferences", arm=arm), where)
        else:
            yield from score_findings.means(known.filter(arm=arm), scale, where)
            yield from self.methods(SCORE, arm)
            yield from score_findings.correlation(self.rows("correlations", arm=arm))
        differences = self.rows("method_differences", arm=arm)
        yield from score_findings.familiar(self.rows("without_unfamiliar", arm=arm), differences, scale)
        yield from self.arms(SCORE)

    def is_main(self, measure: str, sides: set[str], within: str) -> bool:
        """It has its sentence then, with its own adjustment, which a second could contradict."""
        return any(
            (each.question, {each.first, each.second}) == (self.key, sides)
            and each.within in (within, "")
            and is_by_score(self.analysis, each) == (measure == SCORE)
            for each in self.analysis.main_comparisons
        )

    def methods(self, measure: str, arm: str) -> Iterator[str]:
        tested = self.rows("method_differences", measure=measure, arm=arm).drop_nulls("p_clusters_holm")
        main = [self.is_main(measure, {row["method"], row["against"]}, arm) for row in tested.to_dicts()]
        tested, other = tested.filter(~pl.Series(main, dtype=pl.Boolean)), "other " * any(main)
        if tested.is_empty():
            return
        row, clear = (
            tested.sort("p_clusters", maintain_order=True).row(0, named=True),
            tested["p_clusters_holm"] < LEVEL,
        )
        size = gap(row, "difference_clusters", "p_clusters_holm", self.analysis.scale(self.key))
        widest = f"{name(row)} less {name(row, 'against')} is {size}"
        if tested.height == 1 and not other:
            yield f"The methods {'differ' if clear.any() else 'do not differ'} clearly: {widest}."
        elif clear.any():
            pairs = how_many(tested.height, f"{other}pair")
            yield f"Methods differ clearly in {clear.sum()} of {pairs}; in the clearest, {widest}."
        else:
            yield f"No {other}pair of methods differs clearly; in the nearest case, {widest}."

    def arms(self, measure: str) -> Iterator[str]:
        """Over all methods, where that has a row: each pair of arms that differs clearly, or else the nearest."""
        scale, pictures = self.analysis.scale(self.key), self.analysis.tests_pictures
        if pictures:
            rows = self.rows("picture_effect").with_columns(arm=pl.lit("visual"), against=pl.lit("text"))
        else:
            rows = self.rows("arm_differences")
        rows = rows.filter(measure=measure).drop_nulls("p_judges_holm")
        rows = rows.filter(method=ALL_METHODS) if ALL_METHODS in rows["method"] else rows
        ranked = rows.sort("p_judges", maintain_order=True).unique(
            ["arm", "against"], keep="first", maintain_order=True
        )
        tested = [
            row for row in ranked.to_dicts() if not self.is_main(measure, {row["arm"], row["against"]}, row["method"])
        ]
        clear = [row for row in tested if row["p_judges_holm"] < LEVEL]
        for row in clear[:MOST_COMPARISONS] or tested[:1]:
            verdict = ("raised" if row["difference"] > 0 else "lowered") if clear else "made no clear difference to"
            which = "all these" if row["method"] == ALL_METHODS else f"these {name(row)}"
            what = (
                f"share of {which} clusters found relevant"
                if measure == SHARE
                else f"{scale.measure} of {which} clusters"
            )
            size = gap(row, "difference_judges", "p_judges_holm", scale)
            if clear or len(tested) == 1:
                cause = "Pictures" if pictures else f"Against {row['against']}, the {row['arm']} arm"
                yield f"{cause} {verdict} the {what}: {size}."
            else:
                arms = f"{'other ' * (len(tested) < ranked.height)}pair of arms"
                nearest = f"{row['arm']} less {row['against']} is {size}"
                yield f"No {arms} differs clearly in the {what}; in the nearest case, {nearest}."


def _percent(row: Row, key: str) -> str:
    return percent(row[key], row[f"{key}_clusters_low"], row[f"{key}_clusters_high"])


def _main(rows: pl.DataFrame, analysis: Analysis) -> Iterator[str]:
    for row, each in zip(rows.head(MOST_COMPARISONS).to_dicts(), analysis.main_comparisons, strict=False):
        scale = analysis.scale(each.question)
        if row["p_holm"] is None:
            yield f"“{row['comparison']}” has no test. {row['note']}"
        else:
            verdict = "a clear difference" if row["p_holm"] < LEVEL else "no clear difference"
            yield f"“{row['comparison']}” shows {verdict}: {gap(row, 'difference', 'p_holm', scale)}."


def _bounds(shares: pl.DataFrame) -> Iterator[str]:
    if "share_bounds_low" in shares.columns and shares["share_bounds_low"].count():
        row = shares.drop_nulls("share_bounds_low").row(0, named=True)
        yield (
            f"Too many labels are unsettled to give shares. Of {name(row)} clusters in the {row['arm']} arm, for one, "
            f"at least {row['share_bounds_low']:.0%} and at most {row['share_bounds_high']:.0%} are relevant."
        )


def _shares(shares: pl.DataFrame, where: str, *, levelled: bool) -> str:
    key = "common_share" if levelled and "common_share" in shares.columns else "share"
    rows = shares.sort(key, descending=True, maintain_order=True).to_dicts()
    judges = f"Panels of {rows[0]['common_panel']}" if key == "common_share" else "Judges"
    return (
        f"{judges}{where} found relevant {falling([f'{_percent(row, key)} of {name(row)} clusters' for row in rows])}."
    )


def _ranking(precisions: pl.DataFrame, statistic: str) -> Iterator[str]:
    for row in precisions.drop_nulls("average_precision").head(1).iter_rows(named=True):
        yield (
            f"Ranking {name(row)} clusters by {statistic} gives an average precision of "
            f"{_percent(row, 'average_precision')}, where a random order gives {row['chance']:.0%}."
        )
