"""The evaluation's figures. Margins are fixed, since automatic layout would double the time to draw."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clustering.core.figures import style
from clustering.core.methods import method_name
from evaluation.stats.analysis import Group
from evaluation.stats.results import Results
from evaluation.stats.tables import reasons
from evaluation.stats.tables.catalogue import FIGURES
from evaluation.stats.tables.correlations import values_of
from evaluation.stats.tables.reliability import SWEEP
from tagstudy.common.errors import InputError

WIDTH = 7.2
MOST_QUESTIONS, MOST_METHODS, MOST_RANKS = 6, 8, 50
PERCENT: dict[str, Any] = {"ticks": [0, 0.25, 0.5, 0.75, 1], "labels": ["0", "25", "50", "75", "100%"]}
# One of each for every arm that a design can have. A pattern is the lengths of its dashes and gaps, in turn.
PATTERNS = [(8, 2), (3, 1, 1, 1, 1, 1), (1, 4), (8, 1.5, 3, 1.5), (3, 4), (1, 1, 1, 4)]
DASHES, MARKERS = ("-", (0, (3, 1.5)), ":", "-.", *((0, each) for each in PATTERNS)), "os^Dv<>p*X"
KEY_ROW = 0.17  # inches
MOST_DOTS, BAND = 100, 0.13
CHANCE: dict[str, Any] = {"color": style.MUTED, "linewidth": 0.7}


class Page:
    """A plot per question, or per question and `by`, two to a row. Colour is the method; line and marker, the arm."""

    def __init__(self, rows: pl.DataFrame, plot_height: float, left: float = 0.6, *, by: str = "") -> None:
        self.by = ["question", by] if by else ["question"]
        self.methods = rows["method"].unique(maintain_order=True).to_list()[:MOST_METHODS]
        self.arms = sorted(set(rows["arm"]))
        self.rows = rows.filter(pl.col("method").is_in(self.methods))
        subjects = self.rows.select(self.by).unique(maintain_order=True).rows()
        shown = subjects[: MOST_QUESTIONS * len(self.by)]
        taken = [style.METHOD_COLOURS.get(method) for method in self.methods]
        spare = (colour for colour in style.PALETTE if colour not in taken)
        self.colours = {method: colour or next(spare) for method, colour in zip(self.methods, taken, strict=True)}
        across, down = min(len(shown), 2), (len(shown) + 1) // 2
        key_height = 0.5 + KEY_ROW * ((len(self.arms) - 1) // 3)
        width, height = WIDTH if across == 2 else 4.8, down * (plot_height + 0.8) + key_height
        self.figure = style.new_figure(width, height, layout="none")
        self.plots: dict[tuple[str, ...], Axes] = {}
        for index, subject in enumerate(shown):
            row, column = divmod(index, 2)
            x, y = column * width / across + left, height - (row + 1) * (plot_height + 0.8) + 0.45
            box = (x / width, y / height, (width / across - left - 0.2) / width, plot_height / height)
            self.plots[subject] = axes = style.tidy(self.figure.add_axes(box))
            question = f"{subject[0]} question"
            title = f"{method_name(subject[1])} clusters, {question}" if by == "method" else question.capitalize()
            axes.set_title(style.plain_text(title, 44), size=9, weight="bold", color=style.INK, loc="left", y=1)
        if len(shown) < len(subjects) or self.rows.height < rows.height:
            self.figure.text(0.005, 0.995, "Not all are drawn: see the tables.", size=6, va="top", color=style.MUTED)

    def series(self) -> list[tuple[Axes, str, str, pl.DataFrame]]:
        parts = self.rows.partition_by(*dict.fromkeys([*self.by, "method", "arm"]), as_dict=True)
        found = [(self.plots.get(key[: len(self.by)]), key[-2], key[-1], part) for key, part in parts.items()]
        return [(axes, method, arm, part) for axes, method, arm, part in found if axes]

    def line(self, method: str | None, arm: str) -> dict[str, Any]:
        colour = self.colours[method] if method else style.INK
        return {"color": colour, "linestyle": DASHES[self.arms.index(arm)], "linewidth": 1.3}

    def dot(self, method: str | None, arm: str) -> dict[str, Any]:
        colour, place = self.colours[method] if method else style.INK, self.arms.index(arm)
        return {"color": colour, "marker": MARKERS[place], "ms": 4.5, "mfc": "white" if place else colour, "ls": ""}

    def key(self, entries: dict[str, dict[str, Any]]) -> Figure:
        handles = [Line2D([], [], label=style.plain_text(label, 28), **look) for label, look in entries.items()]
        columns = 4 if len(self.plots) > 1 else 3
        self.figure.legend(
            handles=handles,
            loc="lower center",
            ncols=5 if len(handles) == 5 else columns,
            handlelength=4 if len(self.arms) > 4 else 2,  # a whole turn of the longer patterns
            fontsize=7.5,
            frameon=False,
        )
        return self.figure

    def method_key(self) -> dict[str, dict[str, Any]]:
        return {method_name(method): {"color": colour, "lw": 4} for method, colour in self.colours.items()}

    def arm_key(self, look: Callable[[None, str], dict[str, Any]]) -> dict[str, dict[str, Any]]:
        return {f"{arm.capitalize()} arm": look(None, arm) for arm in self.arms if len(self.arms) > 1}

    def dot_key(self, more: dict[str, dict[str, Any]] | None = None) -> Figure:
        interval = {"95%, new clusters and judges": {"color": style.INK, "linewidth": 1.1}}
        return self.key(self.arm_key(self.dot) | interval | (more or {}))


def _percent_axes(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up, ylim=(0, 1.04))
    axes.set_yticks(**PERCENT)
    axes.grid(color=style.GRID, linewidth=0.5)


def _curves(evaluation: Results) -> Figure | str:
    rows = evaluation.curves.drop_nulls("recall")
    if rows.is_empty():
        return evaluation.table("curves").empty or "No cluster is relevant, so recall is undefined."
    page = Page(rows, 2.0, by="method")
    band = BAND * min(1, 3 / len(page.arms))  # the arms' bands lie on one another
    for axes, method, arm, curve in page.series():
        # A step holds each precision over the recall that its threshold adds, so the area under it is their average.
        recall, precision = np.append(0, curve["recall"]), curve["precision"].to_numpy()
        look = page.line(method, arm)
        axes.step(recall, np.append(precision[0], precision), where="pre", clip_on=False, **look)
        if curve.height <= MOST_DOTS:
            dots: dict[str, Any] = page.dot(method, arm) | {"ms": 2.2, "mew": 0.6}
            axes.plot(recall[1:], precision, clip_on=False, **dots)
        low, high = (curve[f"precision_clusters_{end}"].to_numpy() for end in ("low", "high"))
        low, high = (np.append(ends[0], ends) for ends in (low, high))
        axes.fill_between(recall, low, high, step="pre", color=look["color"], alpha=band, linewidth=0)
        drawn = evaluation.analysis.curves[Group(arm, curve["question"][0], method)]
        axes.axhline(drawn.relevant / len(drawn.rows), **look | CHANCE, zorder=1)
    for axes in page.plots.values():
        name = style.plain_text(reasons.statistic_name(evaluation.analysis), 30)
        _percent_axes(axes, f"Recall, as the {name} threshold falls", "Precision")
        axes.set_xticks(**PERCENT)
        axes.set_xlim(0, 1.02)
    arms = page.arm_key(page.line)
    return page.key(arms | {"95% band": {"color": style.INK, "alpha": BAND, "lw": 7}, "Chance": CHANCE})


def _shares(evaluation: Results) -> Figure | str:
    rows, judges = evaluation.shares.drop_nulls("share"), ""
    if rows.is_empty():
        return reasons.no_figures(evaluation.analysis)
    if "common_share" in rows.columns:  # the eye compares them
        names = ("share", "share_clusters_low", "share_clusters_high")
        rows, judges = rows.with_columns(pl.col(f"common_{name}").alias(name) for name in names), " by equal panels"
    page = _dots(rows.rename({"share": "mean", "share_clusters_low": "low", "share_clusters_high": "high"}))
    for axes in page.plots.values():
        axes.set_xticks(**PERCENT)
        axes.set(xlim=(0, 1), xlabel=f"Judged relevant{judges}")
    return page.dot_key()


def _mean_scores(evaluation: Results) -> Figure | str:
    rows = evaluation.mean_scores.drop_nulls("mean")
    if rows.is_empty():
        return evaluation.table("mean_scores").empty or reasons.withheld(evaluation.analysis) or "No score yet."
    page = _dots(rows)
    for (question,), axes in page.plots.items():
        scale = evaluation.analysis.scale(question)
        if scale.is_share:
            axes.set_xticks(**PERCENT)
        if scale.chance is not None:
            axes.axvline(scale.chance, **CHANCE)
        axes.set(xlim=(scale.lowest, scale.lowest + scale.span), xlabel=scale.measure.capitalize())
    guessing = evaluation.analysis.asks(lambda scale: scale.chance is not None)
    return page.dot_key({"Guessing": CHANCE} if guessing else {})


def _dots(rows: pl.DataFrame) -> Page:
    """Each method's `mean`, with a line from `low` to `high`."""
    most = rows.group_by("question").agg(pl.col("method").n_unique())["method"].to_numpy().max()
    height = 0.16 + 0.1 * max(rows["arm"].n_unique(), 2)
    page = Page(rows, 0.25 + height * min(most, MOST_METHODS), left=1.2)
    for (question,), axes in page.plots.items():
        own = page.rows.filter(question=question)
        methods = own["method"].unique(maintain_order=True).to_list()
        for row in own.iter_rows(named=True):
            shift = 0.05 / height * (2 * page.arms.index(row["arm"]) + 1 - len(page.arms))
            level = methods.index(row["method"]) + shift
            if row["low"] is not None:
                axes.plot([row["low"], row["high"]], [level, level], color=page.colours[row["method"]], linewidth=1.1)
            axes.plot(row["mean"], level, clip_on=False, **page.dot(row["method"], row["arm"]))
        axes.set_yticks(range(len(methods)), [style.plain_text(method_name(name), 19) for name in methods])
        axes.set_ylim(max(len(methods), 1) - 0.5, -0.5)
        axes.grid(axis="x", color=style.GRID, linewidth=0.5)
    return page


def _correlations(evaluation: Results) -> Figure | str:
    analysis, table = evaluation.analysis, evaluation.table("correlations")
    if table.empty:
        return table.empty
    parts, scores = [], analysis.scores
    for question, statistic in table.frame.select("question", "statistic").unique(maintain_order=True).rows():
        items = scores.rows.filter(pl.col("index") < len(scores.value), question=question)
        columns = {"value": values_of(analysis, items, statistic), "score": scores.value[items["index"].to_numpy()]}
        parts.append(items.with_columns(**columns, statistic=pl.lit(statistic)))
    page = Page(pl.concat(parts), 2.0, by="statistic")
    for axes, method, arm, part in page.series():
        look: dict[str, Any] = page.dot(method, arm) | {"ms": 2.8, "mew": 0.5, "alpha": 0.8}
        axes.plot(part["value"], part["score"], rasterized=part.height > 10 * MOST_DOTS, **look)
    for (question, statistic), axes in page.plots.items():
        scale = analysis.scale(question)
        across = statistic.replace("_", " ") + ", less the other cluster's" * scale.paired
        axes.set(xlabel=style.plain_text(across, 50), ylabel=scale.measure.capitalize())
        axes.grid(color=style.GRID, linewidth=0.5)
    return page.key(page.method_key() | page.arm_key(page.dot))


def _sweep(evaluation: Results) -> Figure | str:
    table = evaluation.table("sweep")
    if table.empty:
        return table.empty
    page = Page(table.frame.filter(measure="share relevant"), 2.0)
    for axes, method, arm, row in page.series():
        axes.plot(SWEEP, [row[f"at_{at}"].item() for at in SWEEP], clip_on=False, **page.line(method, arm))
    for axes in page.plots.values():
        _percent_axes(axes, "Judges who must say yes", "Clusters relevant")
        axes.set_xticks([50, 60, 70, 80, 90, 100], ["50", "60", "70", "80", "90", "100%"])
        axes.set_xlim(50, 100)
        axes.axvline(evaluation.analysis.agreement, color=style.MUTED, linewidth=0.7, zorder=1)
    return page.key(page.method_key() | page.arm_key(page.line))


def _top_clusters(evaluation: Results) -> Figure | str:
    analysis = evaluation.analysis
    parts = [analysis.items[analysis.labelled[group]] for group in analysis.curves]
    rows = pl.concat(parts).filter(pl.col("rank") <= MOST_RANKS) if parts else pl.DataFrame()
    if rows.is_empty():
        return reasons.no_clusters(analysis) or "No top cluster has its label yet."
    most = rows.group_by("question").agg(pl.struct("method", "arm").n_unique())["method"].to_numpy().max()
    page = Page(rows, 0.1 + 0.2 * min(most, rows["arm"].n_unique() * MOST_METHODS), left=1.0)
    names: dict[Axes, list[str]] = {axes: [] for axes in page.plots.values()}
    for axes, method, arm, part in page.series():
        ranks, level = part["rank"].to_numpy().astype(float), len(names[axes])
        relevant = part["relevant"].to_numpy() == 1
        for which, colour, height in ((relevant, style.BLUE, 0.75), (~relevant, style.PALETTE[4], 0.2)):
            bars = np.column_stack([ranks[which] - 0.42, np.full(which.sum(), 0.84)]).tolist()
            axes.broken_barh(bars, (level - height / 2, height), facecolor=colour, linewidth=0)
        names[axes].append(style.plain_text(f"{method_name(method)}, {arm}", 18))
    last = int(rows["rank"].to_numpy().max())
    for axes, labels in names.items():
        axes.set_yticks(range(len(labels)), labels)
        axes.set_xticks(sorted({1, last, *range(10, last - 3, 10)}))
        name = style.plain_text(reasons.statistic_name(analysis), 30)
        axes.set(xlim=(0.3, last + 0.7), ylim=(max(len(labels), 1) - 0.4, -0.6), xlabel=f"Rank by {name}")
    return page.key(
        {
            "Relevant": {"color": style.BLUE, "marker": "|", "ms": 9, "mew": 3, "ls": ""},
            "Not relevant": {"color": style.PALETTE[4], "marker": "s", "ms": 2.5, "ls": ""},
        }
    )


_DRAWINGS: dict[str, Callable[[Results], Figure | str]] = {
    "curves": _curves,
    "shares": _shares,
    "mean_scores": _mean_scores,
    "correlations": _correlations,
    "sweep": _sweep,
    "top_clusters": _top_clusters,
}


def draw(evaluation: Results, name: str) -> Figure:
    if name not in FIGURES:
        raise InputError(f"There is no figure {name!r}. Choose from: {', '.join(FIGURES)}.")
    figure = _DRAWINGS[name](evaluation)
    if isinstance(figure, str):
        reason, figure = figure, style.new_figure(4.8, 0.9, layout="none")
        lines = textwrap.fill(style.plain_text(reason, 400), 75)
        figure.text(0.5, 0.5, lines, ha="center", va="center", size=style.FONT_SIZE, color=style.MUTED)
    if evaluation.analysis.provenance:
        style.stamp(figure, evaluation.analysis.provenance)
    return figure


def figure_bytes(evaluation: Results, name: str, format: str = "svg") -> bytes:
    """Each figure is drawn once, and saved once in each format."""
    if (name, format) not in evaluation.figure_files:
        if name not in evaluation.drawn:
            evaluation.drawn[name] = draw(evaluation, name)
        evaluation.figure_files[name, format] = style.to_bytes(evaluation.drawn[name], format)
    return evaluation.figure_files[name, format]
