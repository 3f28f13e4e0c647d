"""A study, and what it asks."""

from copy import deepcopy
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from evaluation.design.parts import LONGEST_KEY
from evaluation.protocol import Protocol
from tagstudy.accounts.models import Owned
from tagstudy.common.errors import InputError

# Each study's settings as last stored and as parsed. Every request of every judge asks for them a dozen times.
_protocols: dict[int | None, tuple[dict[str, Any], Protocol]] = {}


def default_protocol() -> dict[str, Any]:
    return Protocol().model_dump(mode="json")


class Study(Owned):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    run = models.ForeignKey("clustering.Run", null=True, blank=True, on_delete=models.PROTECT, related_name="studies")
    protocol_json = models.JSONField(default=default_protocol)
    state = models.CharField(max_length=8, choices=State, default=State.DRAFT)
    generated = models.BooleanField(default=False, help_text="Its clusters come from generated data.")
    simulated = models.BooleanField(default=False, help_text="Some of its judges are simulated.")
    source = models.JSONField(default=dict, blank=True, help_text="Where the clusters came from, for reports.")
    launched_at = models.DateTimeField(null=True, blank=True)
    analysis_plan = models.TextField(blank=True, help_text="As launching froze it.")
    frozen_wording = models.JSONField(default=dict, blank=True, help_text="The translations as launching froze them.")
    closed_at = models.DateTimeField(null=True, blank=True)
    revision = models.PositiveBigIntegerField(default=0, help_text="Rises with every transition: a key for caches.")
    busy_until = models.DateTimeField(null=True, blank=True, help_text="The lease of whoever is changing the draft.")

    class Meta(Owned.Meta):
        verbose_name_plural = "studies"

    def save(self, *args: Any, **kwargs: Any) -> None:
        fields = kwargs.get("update_fields")
        if self.pk and (fields is None or "protocol_json" in fields):
            launched = Study.objects.filter(pk=self.pk).exclude(state=Study.State.DRAFT).first()
            if launched and launched.protocol != self.protocol:
                raise InputError("Launching froze this study's settings. Clone the study to change them.")
        super().save(*args, **kwargs)

    def set_panel_size(self, judges: int) -> None:
        """Store the number of judges per item: the one setting that launching does not freeze."""
        self.protocol_json = self.protocol_json | {"judges": judges}
        super().save(update_fields=["protocol_json"])

    def get_absolute_url(self) -> str:
        return reverse("studies:detail", args=[self.pk])

    @property
    def protocol(self) -> Protocol:
        parsed = _protocols.get(self.pk)
        if parsed is None or parsed[0] != self.protocol_json:
            parsed = _protocols[self.pk] = deepcopy(self.protocol_json), Protocol.model_validate(self.protocol_json)
        return parsed[1]

    @protocol.setter
    def protocol(self, protocol: Protocol) -> None:
        self.protocol_json = protocol.model_dump(mode="json")


class Event(models.Model):
    """One decision in a study's history, such as launch, add_judges, undo_raise, leave_out or close."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="events")
    kind = models.CharField(max_length=16)
    details = models.JSONField(default=dict)
    stops = models.JSONField(default=list, help_text="Predicted labels from just before it, for undoing it.")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.kind


class StoppingFit(models.Model):
    """What predictive stopping has learnt from the study's votes so far."""

    study = models.OneToOneField(Study, on_delete=models.CASCADE, related_name="stopping_fit")
    votes = models.PositiveIntegerField()
    predictor = models.TextField()

    def __str__(self) -> str:
        return f"fitted on {self.votes} votes"


class Cluster(models.Model):
    """The study's own copy of a cluster, which outlives the run."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="clusters", db_index=False)
    method = models.TextField()
    name = models.TextField()
    second_moment = models.FloatField(null=True, blank=True)
    tags = models.JSONField(help_text="Every member, best first.")
    statistics = models.JSONField(default=dict, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "method", "name"], name="cluster_named_once")]

    def __str__(self) -> str:
        return f"{self.method} {self.name}"


class Item(models.Model):
    """One question about one group of tags. Only real items have a cluster, and only the others an expected answer."""

    class Kind(models.TextChoices):
        REAL = "real"
        CHECK = "check"
        PRACTICE = "practice"
        EXAMPLE = "example"

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="items", db_index=False)
    question = models.CharField(max_length=LONGEST_KEY)
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.REAL)
    cluster = models.ForeignKey(Cluster, null=True, blank=True, on_delete=models.CASCADE, related_name="items")
    other_cluster = models.ForeignKey(
        Cluster, null=True, blank=True, on_delete=models.CASCADE, related_name="+", help_text="Shown beside it."
    )
    tags = models.JSONField(help_text="The tags shown, in order. An arm may show the first few alone.")
    content = models.JSONField(default=dict, blank=True, help_text="What else its kind of question needs.")
    picture = models.CharField(max_length=255, blank=True, help_text="Its name in the default storage.")
    expected = models.JSONField(default=list, blank=True, help_text="The choices that are right, best first.")
    explanation = models.TextField(blank=True, help_text="Feedback for a worked example or a practice item.")

    class Meta:
        indexes = [models.Index(fields=["study", "kind", "question"], name="items_by_kind")]
        constraints = [
            models.UniqueConstraint(fields=["cluster", "question"], name="cluster_asked_once"),
            models.CheckConstraint(
                condition=Q(kind="real", cluster__isnull=False) | (~Q(kind="real") & Q(cluster__isnull=True)),
                name="only_real_items_have_clusters",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.question}: {', '.join(self.tags)}"


class Panel(models.Model):
    """One real item's judges in one arm: their places, and their label. Launching makes them in serving order."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="panels")
    item = models.ForeignKey(Item, on_delete=models.CASCADE, related_name="panels", db_index=False)
    arm = models.CharField(max_length=LONGEST_KEY)
    question = models.CharField(max_length=LONGEST_KEY)
    size = models.PositiveIntegerField()
    taken = models.PositiveIntegerField(default=0, help_text="Counted votes, provisional votes and leases.")
    counted = models.PositiveIntegerField(default=0)
    yes = models.PositiveIntegerField(default=0)
    # Of a question that gives no labels, False says only that the item is settled.
    relevant = models.BooleanField(null=True, help_text="Empty until the item is full or stopped, or the study closes.")
    stopped = models.BooleanField(default=False, help_text="The stopping rule gave the label.")

    class Meta:
        indexes = [
            models.Index(
                fields=["study", "arm", "question", "taken", "id"],
                condition=Q(relevant__isnull=True, taken__lt=F("size")),
                name="open_panels",
            )
        ]
        constraints = [
            models.UniqueConstraint(fields=["item", "arm"], name="one_panel_per_item_and_arm"),
            models.CheckConstraint(
                condition=Q(yes__lte=F("counted"), counted__lte=F("taken"), taken__lte=F("size")),
                name="never_overfilled",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.counted} of {self.size} ({self.arm})"

    @property
    def has_room(self) -> bool:
        return self.taken < self.size

    @property
    def wants_votes(self) -> bool:
        return self.has_room and self.relevant is None
