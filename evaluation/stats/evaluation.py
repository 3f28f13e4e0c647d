"""One evaluation: what the live page, the command line and Python all call."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from clustering.core.errors import InputError
from evaluation.stats import prose
from evaluation.stats.analysis import Analysis
from evaluation.stats.catalogue import BUILDERS, FIGURES, TABLES
from evaluation.stats.facts import StudyFacts
from evaluation.stats.settings import EvaluationSettings
from evaluation.stats.tables import retrieval
from evaluation.stats.tables.progress import total_savings
from evaluation.stats.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Picture = Callable[[str, str, str], bytes | None]  # question, method, cluster -> PNG


def evaluate(
    judgments: pl.DataFrame,
    clusters: pl.DataFrame | None = None,
    settings: EvaluationSettings | None = None,
    facts: StudyFacts | None = None,
    *,
    left_out: pl.DataFrame | None = None,
    picture: Picture | None = None,
    generated: bool = False,
) -> "Evaluation":
    """Evaluate checked frames in the contract's columns, with votes in order of arrival.

    `left_out` holds the votes of judges whom the researcher left out, so that results can show both ways.
    `generated` marks clusters of generated data, where there are no `facts` to say so.
    """
    analysis = Analysis(judgments, clusters, settings or EvaluationSettings(), facts, left_out, generated)
    return Evaluation(analysis, picture)


class Evaluation:
    """Everything is computed on first use. Drawing and writing load their libraries only then, too."""

    def __init__(self, analysis: Analysis, picture: Picture | None = None) -> None:
        self.analysis, self.picture = analysis, picture
        self.settings, self.facts, self.statistics = analysis.settings, analysis.facts, analysis.statistics
        self._tables: dict[str, Table] = {}
        self._figures: dict[str, Figure] = {}
        self._files: dict[tuple[str, str], bytes] = {}

    def table(self, name: str) -> Table:
        """One of `catalogue.TABLES`."""
        if name not in TABLES:
            raise InputError(f"There is no table {name!r}. Choose from: {', '.join(TABLES)}.")
        if name not in self._tables:
            self._tables[name] = self._named(name, BUILDERS[name](self.analysis))
        return self._tables[name]

    def _named(self, name: str, table: Table) -> Table:
        return replace(table, name=name, title=TABLES[name], provenance=self.analysis.provenance)

    @property
    def labels(self) -> pl.DataFrame:
        return self.table("labels").frame

    @property
    def curves(self) -> pl.DataFrame:
        return self.table("curves").frame

    @property
    def shares(self) -> pl.DataFrame:
        return self.table("shares").frame

    @property
    def judges(self) -> pl.DataFrame:
        return self.table("judges").frame

    @property
    def clusters_judged(self) -> pl.DataFrame:
        """The labels with each cluster's `value` of the statistic, its `rank` by it and its leading `tags`."""
        return self.analysis.items

    def votes_on(self, question: str, method: str, cluster: str | int) -> pl.DataFrame:
        """A cluster's votes in both arms; `used` is false for those left out, screened out or not asked in a replay."""
        keys = self.analysis.everyone.items.select(
            (pl.col("question") == question) & (pl.col("method") == method) & (pl.col("cluster") == str(cluster))
        )
        wanted = keys.to_series().to_numpy()
        given, used = (votes.where(wanted[votes.item]) for votes in (self.analysis.everyone, self.analysis.votes))
        return (
            given.frame()
            .with_columns(seconds=pl.Series(given.seconds, nan_to_null=True))
            .join(used.frame().with_columns(used=True), on=used.frame().columns, how="left", maintain_order="left")
            .with_columns(pl.col("used").fill_null(False))
        )

    def retrieved(
        self, threshold: float | None = None, question: str | None = None, method: str | None = None
    ) -> Table:
        """Precision and recall at any threshold, for one question and method or for all."""
        return self._named("retrieval", retrieval.retrieval(self.analysis, threshold, question, method))

    @cached_property
    def notices(self) -> list[str]:
        return prose.notices(self.analysis)

    @cached_property
    def methods_paragraph(self) -> str:
        return prose.methods_paragraph(self.analysis)

    @cached_property
    def summary(self) -> dict[str, Any]:
        analysis = self.analysis
        screened_out = (analysis.counted.by_judge() > 0) & (analysis.screened.by_judge() == 0)
        return {
            "format": 1,
            "judgments_read": analysis.judgments_read,
            "judgments_used": len(analysis.votes),
            "duplicate_votes": analysis.judgments_read - len(analysis.counted),
            "items": sum(analysis.expected.values()),
            "items_labelled": sum(map(len, analysis.labelled.values())),
            "judges": int((analysis.counted.by_judge() > 0).sum()),
            "judges_screened_out": analysis.everyone.judges.filter(screened_out).to_list(),
            "judges_in_both_arms": analysis.in_both_arms,
            "stopping": {"rule": analysis.stop_rule, **total_savings(analysis)} if analysis.stop_rule else None,
            "settings": self.settings.model_dump() | {"agreement": analysis.agreement},
            "generated": analysis.generated,
            "simulated": analysis.simulated,
            "notices": self.notices,
        }

    def figure(self, name: str = "curves") -> "Figure":
        """One of `catalogue.FIGURES`. With nothing to draw, the figure says why."""
        from evaluation.stats.output.figures import draw

        if name not in FIGURES:
            raise InputError(f"There is no figure {name!r}. Choose from: {', '.join(FIGURES)}.")
        return draw(self, name)

    def figure_bytes(self, name: str, format: str = "svg") -> bytes:
        from clustering.core.figures.style import to_bytes

        if (name, format) not in self._files:
            if name not in self._figures:
                self._figures[name] = self.figure(name)
            self._files[name, format] = to_bytes(self._figures[name], format)
        return self._files[name, format]

    def report_html(self) -> str:
        from evaluation.stats.output.report import report_html

        return report_html(self)

    def workbook(self) -> bytes:
        from evaluation.stats.output.workbook import workbook

        return workbook(self)

    def latex(self) -> str:
        from evaluation.stats.output.latex import latex

        return latex(self)

    def bundle(self) -> bytes:
        """A zip file from which `tagstudy reproduce` computes every number again."""
        from evaluation.stats.output.bundle import bundle

        return bundle(self)

    def write(self, out: str | Path) -> Path:
        """Write every table, figure and export into the folder `out`."""
        from evaluation.stats.output.folder import write_folder

        write_folder(self, Path(out))
        return Path(out)

    def __repr__(self) -> str:
        return f"<Evaluation of {self.summary['items']:,} items from {self.summary['judgments_used']:,} judgments>"

    def _repr_html_(self) -> str:
        from clustering.core.report.shell import data_uri

        parts = [f"<p>{escape(notice)}</p>" for notice in self.notices] + [self.table("shares")._repr_html_()]
        if self.curves.height:
            source = data_uri(self.figure_bytes("curves"), "image/svg+xml")
            parts += [f'<img src="{source}" alt="{FIGURES["curves"]}">', self.table("average_precision").to_html()]
        return "\n".join(parts)
