"""Every setting of a study. The defaults are the protocol of Zhang et al., WSDM 2012, section 4.3.2."""

import hashlib
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from evaluation.comparisons import HELP, Comparisons
from evaluation.design import PRESETS, Arm, Design, Question, design_from, preset, upgraded
from evaluation.design.parts import Label, Line, Passage, require_storable
from evaluation.design.question import PICTURES
from evaluation.design.upgrade import SHARED, design_of
from evaluation.languages import MOST_LANGUAGES, SHIPPED, Language, OwnSentences, is_english
from tagstudy.common.options import as_input_error

ARMS = preset("paper").arm_keys
CHOICES = preset("paper").questions[0].choices

MAX_JUDGES = 100_000
DAYS_TO_WITHDRAW = 30
ETHICS, PLANNED = "Debriefing, contact and withdrawal", "Planned exclusions"


def _from_design(title: str, description: str, **rules: Any) -> Any:
    """A setting that takes the design's value unless it is given."""
    return Field(default_factory=lambda: None, title=title, description=description, **rules)


class Protocol(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    design: Design = Field(
        default_factory=lambda: preset("paper"), description="The questions and arms, or the name of a preset."
    )
    questions: tuple[str, ...] = _from_design("Questions", "Which of the design's are asked.", min_length=1)
    methods: tuple[str, ...] = Field(
        (), title="Methods", description="Whose clusters are judged. Leave empty for every method."
    )
    clusters_per_method: int | None = Field(
        None,
        ge=1,
        title="Clusters per method",
        description="Judge a random sample of this many of each method's. Leave empty to judge all.",
    )
    sample_seed: int = Field(0, ge=0, lt=2**32, title="Seed of the sample", description="It decides which are drawn.")
    cross_questions: bool = Field(
        False,
        title="Ask every question of every method",
        description="Ignore the design's exceptions, and so ask the geo question of temporal clusters too.",
    )
    arms: tuple[str, ...] = _from_design(
        "Arms", "Which of the design's have judges, such as the paper's text and visual.", min_length=1
    )
    tags_shown: int = _from_design("Tags shown", "How many of a cluster's top tags.", ge=1, le=50)
    batch_size: int = Field(
        25, ge=1, le=200, title="Batch size", description="Items in a batch, before any checks and repeats."
    )
    judges: int = Field(20, ge=1, le=MAX_JUDGES, title="Judges per item", description="In each arm.")
    agreement: int = Field(
        80, ge=1, le=100, title="Agreement (%)", description="The share of judges who must call an item relevant."
    )
    main_comparisons: Comparisons = Field((), title="Main comparisons", description=HELP)
    lease_minutes: float = Field(
        30, gt=0, le=7 * 24 * 60, title="Lease (minutes)", description="How long a batch keeps its places."
    )
    batches_per_judge: int | None = Field(
        None, ge=1, title="Batches per judge", description="Leave empty to let a judge take every item of their arm."
    )
    stop: Literal["none", "exact", "predictive"] = Field(
        "none",
        title="Early stopping",
        description="Stop asking about an item once its label cannot change (exact) or is nearly sure (predictive).",
    )

    worked_examples: int = Field(
        0, ge=0, le=6, title="Worked examples", description="Shown with the instructions, for each question."
    )
    practice_items: int = Field(
        0,
        ge=0,
        le=10,
        title="Practice items",
        description="A round with feedback before the first batch, per question.",
    )
    checks_per_batch: int = Field(
        0, ge=0, le=5, title="Attention checks per batch", description="Extra items with a known answer."
    )
    repeats_per_batch: int = Field(
        0, ge=0, le=5, title="Repeats per batch", description="Extra items that the judge has seen before."
    )
    joins_per_minute: int = Field(
        3000, ge=600, title="Joins a minute", description="How many people may join from one address in a minute."
    )

    language: Language = Field(
        "en",
        title="Judges' language",
        description=f"{', '.join(SHIPPED)}, or any other with your own wording. The translations are model-made.",
        json_schema_extra={"metavar": "CODE"},
    )
    wording: dict[Language, OwnSentences] = Field(
        default_factory=dict,
        max_length=MOST_LANGUAGES,
        description="By language: English sentences of the judges' pages, each with your wording for it.",
    )
    title: Line = _from_design("Title for judges", "Judges never see the study's own name.")
    consent: Passage = _from_design(
        "Consent text", "What judges agree to. A blank line starts a paragraph.", json_schema_extra={"multiline": True}
    )
    instructions: Passage = _from_design(
        "Instructions", "Shown after consent, and with every batch.", json_schema_extra={"multiline": True}
    )

    debriefing: Passage = _from_design(
        "Debriefing",
        "Shown on every way out. Whoever has read it cannot judge more. Leave empty for a few general words.",
        json_schema_extra={"multiline": True, "group": ETHICS},
    )
    contact: Label = Field(
        "",
        title="Contact details",
        description="Whom judges can ask, or complain to. Shown at consent and on every way out.",
        json_schema_extra={"multiline": True, "group": ETHICS},
    )
    approval: Label = Field(
        "",
        title="Ethics approval",
        description="The board and its reference. Shown with the contact details.",
        json_schema_extra={"group": ETHICS},
    )
    withdraw_until: date | None = Field(
        None,
        title="Last day to withdraw",
        description=f"Such as 2031-06-30. Leave empty to give each judge {DAYS_TO_WITHDRAW} days from their consent.",
        json_schema_extra={"metavar": "DATE", "group": ETHICS},
    )

    failed_checks: int | None = Field(
        None,
        ge=1,
        title="Failed checks",
        description="Plan to leave out whoever fails this many attention checks. The report says if you did not.",
        json_schema_extra={"group": PLANNED},
    )
    screen_judges: bool = Field(
        False,
        title="Plan to screen judges",
        description="Plan to analyse without judges who seem to answer at random or always alike.",
        json_schema_extra={"group": PLANNED},
    )
    exclusions: Passage = Field(
        "",
        title="Other exclusions",
        description="Any other rule for leaving judges out, in your own words, for the analysis plan.",
        json_schema_extra={"multiline": True, "group": PLANNED},
    )

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, settings: Any) -> Any:
        return upgraded(settings) if isinstance(settings, dict) else settings

    @field_validator("design", mode="before", json_schema_input_type=Design | Literal[PRESETS])
    @classmethod
    def _named(cls, design: Any) -> Any:
        return design_of(design)

    @field_validator("questions", "methods", "arms")
    @classmethod
    def _once_each(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        require_storable("".join(values))
        return tuple(dict.fromkeys(values))

    @field_validator("questions", "arms")
    @classmethod
    def _in_design(cls, keys: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if design := info.data.get("design"):
            known = design.arm_keys if info.field_name == "arms" else design.question_keys
            if unknown := [key for key in keys if key not in known]:
                raise ValueError(f"The design has no “{unknown[0][:40]}”. Choose from: {', '.join(known)}")
        return keys

    @model_validator(mode="after")
    def _one_with_its_design(self) -> Self:
        values, design = vars(self), self.design
        if own := {name: values[name] for name in SHARED if values[name] not in (None, getattr(design, name))}:
            values["design"] = design = design_from(design.model_dump() | own)
        values |= {name: getattr(design, name) for name in SHARED}
        values |= {"questions": self.questions or design.question_keys, "arms": self.arms or design.arm_keys}
        if self.stop != "none" and not self.labelled:
            raise ValueError(
                "Early stopping ends an item once its label is sure, and no question here gives a label "
                f"({', '.join(self.questions)}). A mean that stopped on its own votes would be biased. "
                "Turn early stopping off, or ask fewer judges"
            )
        return self

    def changed(self, changes: Mapping[str, Any]) -> "Protocol":
        """A new design brings its own questions, arms and texts. Questions and arms stay unset if all are used."""
        unset = {*SHARED, "questions", "arms"} if "design" in changes else set()
        unset |= {"questions"} if self.questions == self.design.question_keys else set()
        unset |= {"arms"} if self.arms == self.design.arm_keys else set()
        with as_input_error():
            return Protocol.model_validate({name: value for name, value in self if name not in unset} | dict(changes))

    def with_design(self, design: Design | str) -> "Protocol":
        return self.changed({"design": design})

    def question(self, key: str) -> Question:
        return self.design.question(key)

    def arm(self, key: str) -> Arm:
        """With the general instructions and number of tags, where it has none of its own."""
        arm = self.design.arm(key)
        general = {"instructions": arm.instructions or self.instructions, "tags_shown": self.tags_in(key)}
        return arm.model_copy(update=general)

    def tags_in(self, arm: str) -> int:
        return self.design.arm(arm).tags_shown or self.tags_shown

    @property
    def most_tags(self) -> int:
        return max(map(self.tags_in, self.arms))

    @property
    def asked(self) -> list[Question]:
        return list(map(self.question, self.questions))

    @property
    def labelled(self) -> list[str]:
        """The questions that give labels."""
        return [question.key for question in self.asked if question.has_labels]

    @property
    def plain_arms(self) -> tuple[str, ...]:
        """Those without pictures."""
        return tuple(arm for arm in self.arms if not self.design.arm(arm).pictures)

    @property
    def pictured(self) -> dict[str, str]:
        """The questions whose items need a picture, each with the vectors that it is drawn from."""
        shown = self.plain_arms != self.arms
        return {question.key: PICTURES[question.picture] for question in self.asked if shown and question.picture}

    def asks(self, question: str, method: str, like: str = "") -> bool:
        """Whether a method's clusters get this question. A second run's method is asked `like` the first run's."""
        if question not in self.questions or (self.methods and method not in self.methods):
            return False
        return self.question(question).is_asked_of(method, like, crossed=self.cross_questions)

    def last_day_to_withdraw(self, consented: date) -> date:
        """Someone who consents after the stated day still gets their time."""
        if self.withdraw_until and self.withdraw_until >= consented:
            return self.withdraw_until
        return consented + timedelta(days=DAYS_TO_WITHDRAW)

    @property
    def own_sentences(self) -> dict[str, str]:
        """The researcher's wording in the judges' language."""
        return self.wording.get(self.language, {})

    @property
    def consent_version(self) -> str:
        """Changes whenever the consent text, its wording or its language does."""
        language = "" if is_english(self.language) else self.language
        return hashlib.sha256((language + self.own_sentences.get(self.consent, self.consent)).encode()).hexdigest()[:8]
