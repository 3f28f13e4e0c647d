"""The evaluation that a request asks for: the study's own, unless its query string varies the analysis."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse

from evaluation.models import Study
from evaluation.stats.evaluation import Evaluation
from evaluation.stats.tables.catalogue import FIGURES
from evaluation.studies.forms import AnalysisForm
from evaluation.studies.results import snapshot
from evaluation.studies.views.frame import study_page
from evaluation.studies.views.tables import shown_table

ROWS_SHOWN = 40
IN_SUMMARY = ("Relevance", "Retrieval")


@dataclass(frozen=True)
class Asked:
    request: HttpRequest
    study: Study
    form: AnalysisForm
    evaluation: Evaluation

    @classmethod
    def of(cls, request: HttpRequest, study: Study) -> "Asked":
        now = snapshot(study)
        labels = bool(study.protocol.labelled)
        form = AnalysisForm(request.GET, statistics=now.statistics, labels=labels)
        return cls(request, study, form, now.evaluate(form.settings if form.is_valid() else None))

    @property
    def varied(self) -> dict[str, Any]:
        return self.evaluation.settings.model_dump(exclude_defaults=True)

    @property
    def query(self) -> str:
        return urlencode(self.varied)

    def table(self, name: str, start: int = 0, stop: int = ROWS_SHOWN) -> dict[str, Any]:
        return shown_table(self.evaluation.table(name), self.study.pk, start=start, stop=stop, query=self.query)

    def section(self, heading: str, tables: list[str], figures: list[str]) -> dict[str, Any]:
        drawn = [(name, FIGURES[name]) for name in figures if not self.evaluation.table(name).empty]
        return {"heading": heading, "figures": drawn, "tables": [self.table(name) for name in tables]}

    def summary(self) -> list[dict[str, Any]]:
        first = (section for section in self.evaluation.details if section.heading in IN_SUMMARY)
        return [self.section(*section) for section in (*self.evaluation.opening, *first)]

    @property
    def context(self) -> dict[str, Any]:
        query = f"?{self.query}" if self.varied else ""
        return {"study": self.study, "evaluation": self.evaluation, "varied": self.varied, "query": query}

    def page(self, template: str, tab: str, **context: Any) -> HttpResponse:
        context = {"analysis_form": self.form, **self.context, **context}
        del context["study"]
        return study_page(self.request, self.study, template, tab, **context)
