"""The researcher's forms. They read what was typed or uploaded; the other modules act on it."""

from typing import Any

from django import forms
from django.conf import settings

from clustering.core.reading.options import TableOptions
from clustering.models import Run
from evaluation import comparisons
from evaluation.languages import SHIPPED, is_shipped
from evaluation.models import Study
from evaluation.protocol import Protocol
from evaluation.stats.inputs.settings import EvaluationSettings
from evaluation.studies.clusters import methods_of
from evaluation.studies.drafting import LONGEST_NAME, Source
from evaluation.studies.extras import Extra
from evaluation.studies.uploads import read_uploaded_clusters
from tagstudy.web.forms import SettingsForm

RUNS_OFFERED = 200
CLUSTERS_HELP = "A table with a row per member: method, cluster, rank, tag and, for curves, second_moment."
EXTRA_COUNTS = ("worked_examples", "practice_items", "checks_per_batch", "repeats_per_batch")


def _languages(chosen: str) -> list[Any]:
    others = {code: name for code, name in [(chosen, chosen), *settings.LANGUAGES] if code not in SHIPPED}
    regional = [(code, name) for code, name in others.items() if is_shipped(code)]
    added = [(code, name) for code, name in others.items() if not is_shipped(code)]
    return [*SHIPPED.items(), ("Regional forms of those", regional), ("With your own translation", added)]


class ProtocolForm(SettingsForm):
    model = Protocol
    folded = {
        "What is judged": ("methods", "clusters_per_method", "sample_seed", "cross_questions", "tags_shown"),
        "Labels and early stopping": ("agreement", "stop"),
        "Batches": ("batch_size", "lease_minutes", "batches_per_judge", "joins_per_minute"),
        "Examples, practice, checks and repeats": EXTRA_COUNTS,
        "Consent and instructions": ("title", "consent", "instructions"),
    }
    name = forms.CharField(max_length=LONGEST_NAME, help_text="Judges never see it.")

    def __init__(self, *args: Any, study: Study) -> None:
        super().__init__(*args, settings=study.protocol, initial={"name": study.name})
        self.methods = methods_of(study)
        self.initial["methods"] = list(study.protocol.methods) or self.methods
        self.fields["methods"] = forms.MultipleChoiceField(
            choices=[(method, method) for method in self.methods],
            widget=forms.CheckboxSelectMultiple,
            help_text="Whose clusters are judged.",
        )
        design = study.protocol.design
        for name, keys in (("questions", design.question_keys), ("arms", design.arm_keys)):
            self.initial[name] = list(getattr(study.protocol, name))
            self.fields[name] = forms.MultipleChoiceField(
                choices=[(key, key) for key in keys],
                widget=forms.CheckboxSelectMultiple,
                help_text=self.fields[name].help_text,
            )
        for name in ("consent", "instructions"):
            self.fields[name].widget = forms.Textarea({"rows": 9})
        self.fields["language"] = forms.ChoiceField(
            label=self.fields["language"].label,
            choices=_languages(study.protocol.language),
            help_text="The presets' texts are shown in it too. Check the model-made translations on the Language page.",
        )
        self.fields["main_comparisons"].help_text = comparisons.help_with(self._example(study.protocol))
        self.order_fields(["name", "judges", "language"])
        if not any(question.has_labels for question in design.questions):
            self.drop("agreement", "stop")
        if not any(question.except_methods for question in design.questions):
            self.drop("cross_questions")

    def _example(self, protocol: Protocol) -> str:
        """Comparisons that this study can make."""
        found = []
        for question in [each.key for each in protocol.asked if each.has_labels or each.has_scores][:1]:
            methods, arms = [name for name in self.methods if protocol.asks(question, name)], protocol.arms
            if len(methods) > 1:
                found.append(comparisons.Comparison(question, methods[0], methods[1], arms[0] * (len(arms) > 1)))
            if methods and len(arms) > 1:
                found.append(comparisons.Comparison(question, arms[1], arms[0], methods[0]))
        return ", ".join(map(str, found)) or comparisons.EXAMPLE

    def clean_methods(self) -> list[str]:
        chosen = self.cleaned_data["methods"]
        return [] if set(chosen) == set(self.methods) else chosen


class ExtraCountsForm(SettingsForm):
    model = Protocol
    exclude = [name for name in Protocol.model_fields if name not in EXTRA_COUNTS]


class ExtraForm(SettingsForm):
    model = Extra


class RunField(forms.ModelChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(Run.objects.none(), required=False, widget=forms.Select({"class": "wide"}), **options)

    def label_from_instance(self, run: Any) -> str:
        return run.name if run.dataset.name in run.name else f"{run.name} ({run.dataset.name})"


class ClustersForm(SettingsForm):
    model = TableOptions
    folded = {"How to read the file of clusters": tuple(TableOptions.model_fields)}
    clusters = forms.FileField(label="File of clusters", required=False, help_text=CLUSTERS_HELP)
    second_run = RunField(
        label="A second run (optional)",
        empty_label="None",
        help_text="Such as the same data by the other algorithm. Judges cannot tell the two runs apart.",
    )

    def __init__(self, *args: Any, user: Any, run: Run | None = None) -> None:
        super().__init__(*args)
        finished = Run.objects.visible_to(user).filter(state=Run.State.DONE).select_related("dataset")
        latest = list(finished.values_list("pk", flat=True)[:RUNS_OFFERED])
        self.initial["run"] = run.pk if run else next(iter(latest), None)
        for field in (field for field in self.fields.values() if isinstance(field, RunField)):
            field.queryset = finished.filter(pk__in=[*latest, self.initial["run"]])
        self.order_fields(["name", "run", "second_run", "clusters"])

    def added(self) -> list[Source]:
        run, upload = self.cleaned_data["second_run"], self.cleaned_data["clusters"]
        return [*([run] if run else []), *([read_uploaded_clusters(upload, self.settings)] if upload else [])]


class NewStudyForm(ClustersForm):
    folded = {**ClustersForm.folded, "Start from a saved study": ("setup",)}
    name = forms.CharField(max_length=LONGEST_NAME, required=False, help_text="Judges never see it.")
    run = RunField(
        empty_label="None: my file's clusters alone",
        help_text="Its clusters are judged, and its data give the pictures.",
    )
    clusters = forms.FileField(
        label="Clusters of your own (optional)",
        required=False,
        help_text=f"From any other method, judged blind beside the run's. {CLUSTERS_HELP}",
    )
    setup = forms.FileField(
        label="Study file",
        required=False,
        help_text="A whole study is set up again as it was. A file of settings alone applies to the clusters above.",
    )


class AnalysisForm(SettingsForm):
    """Other ways to look at the same votes. Nothing is stored."""

    model = EvaluationSettings
    exclude = ("questions", "stop", "threshold", "main_comparisons")

    def __init__(self, *args: Any, statistics: list[str], labels: bool) -> None:
        super().__init__(*args)
        self.fields["statistic"] = forms.ChoiceField(
            choices=[(name, name.replace("_", " ")) for name in dict.fromkeys(["second_moment", *statistics])],
            required=False,
            help_text="What ranks the clusters for the curves and the threshold.",
        )
        if not labels:
            self.drop("agreement", "statistic")

    def clean_statistic(self) -> str:
        return self.cleaned_data["statistic"] or "second_moment"
