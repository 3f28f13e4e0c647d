"""A design: the questions, the arms, and what judges are told."""

from typing import TYPE_CHECKING, Annotated, Any, Self, Union

from pydantic import Field, field_validator, model_validator

from evaluation.design.kinds import KINDS
from evaluation.design.parts import Key, Line, Part, Passage, require_distinct
from evaluation.design.question import Question
from evaluation.design.survey import AnySurveyQuestion, SurveyQuestion
from tagstudy.common.errors import require_format

FORMAT = 2
MOST_QUESTIONS, MOST_ARMS = 20, 10

TITLE = "Judge groups of words"

CONSENT = """\
You are invited to take part in a research study. You will see small groups of words that a computer program put \
together, and answer a short question about each group.

We store your answers, how long they took, any comment that you leave, and the id that your account or recruitment \
service gives us. Answers may be published under a pseudonym, without that id.

Taking part is voluntary, and you may stop at any time."""

INSTRUCTIONS = """\
Each group holds words that a computer program put together. Read the words, then answer the question.

Go by what you know. There is no need to look anything up."""

if TYPE_CHECKING:
    AnyQuestion = Question
else:
    AnyQuestion = Annotated[Union[*KINDS.values()], Field(discriminator="kind")]


class Arm(Part):
    """Each judge is drawn into one arm, and stays there."""

    key: Key = Field(title="Key", description="What the results call it. Judges never see it.")
    instructions: Passage = Field("", title="Instructions", description="In place of the general ones.")
    tags_shown: int | None = Field(None, ge=1, le=50, title="Tags shown", description="In place of the general number.")
    pictures: bool = Field(False, title="Pictures", description="Show the picture of each question that has one.")


class Design(Part):
    format: int = Field(FORMAT, ge=1)
    title: Line = Field(TITLE, title="Title for judges")
    consent: Passage = Field(CONSENT, min_length=1, title="Consent text")
    instructions: Passage = Field(INSTRUCTIONS, min_length=1, title="Instructions")
    debriefing: Passage = Field("", title="Debriefing", description="Shown on every way out.")
    tags_shown: int = Field(10, ge=1, le=50, title="Tags shown", description="How many of a cluster's top tags.")
    questions: tuple[AnyQuestion, ...] = Field(max_length=MOST_QUESTIONS)
    arms: tuple[Arm, ...] = Field((Arm(key="text"),), max_length=MOST_ARMS)
    before: tuple[AnySurveyQuestion, ...] = Field((), max_length=MOST_QUESTIONS, description="About the judge.")
    after: tuple[AnySurveyQuestion, ...] = Field((), max_length=MOST_QUESTIONS, description="About the judge.")

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, data: Any) -> Any:
        if isinstance(data, dict):
            require_format("The design", data.get("format"), FORMAT)
        return data

    @field_validator("questions", "arms")
    @classmethod
    def _distinct(cls, parts: tuple[Any, ...], info: Any) -> tuple[Any, ...]:
        if not parts:
            raise ValueError(f"A design needs one or more {info.field_name}. Give at least one")
        require_distinct((part.key for part in parts), info.field_name)
        return parts

    @model_validator(mode="after")
    def _pictures_fit(self) -> Self:
        pictured = [arm for arm in self.arms if arm.pictures]
        if pictured and not any(question.picture for question in self.questions):
            raise ValueError(
                f"The arm “{pictured[0].key}” has pictures, but no question has one. "
                "Set a question's picture to “map” or “year”, or turn the arm's pictures off"
            )
        if len({arm.tags_shown or self.tags_shown for arm in pictured}) > 1:
            raise ValueError(
                "The arms with pictures show different numbers of tags, but they share the same pictures. "
                "Show as many tags in each of those arms"
            )
        return self

    @model_validator(mode="after")
    def _survey_keys(self) -> Self:
        require_distinct((question.key for question in self.survey()), "questions about the judge")
        return self

    def survey(self, stage: str = "") -> tuple[SurveyQuestion, ...]:
        """The questions about the judge: those "before" the task, those "after" it, or all."""
        return {"before": self.before, "after": self.after, "": self.before + self.after}[stage]

    @property
    def screens(self) -> bool:
        """Whether an answer can end a judge's visit before the task."""
        return any(question.screen_out for question in self.before)

    def question(self, key: str) -> Question:
        return next(question for question in self.questions if question.key == key)

    def arm(self, key: str) -> Arm:
        return next(arm for arm in self.arms if arm.key == key)

    @property
    def question_keys(self) -> tuple[str, ...]:
        return tuple(question.key for question in self.questions)

    @property
    def arm_keys(self) -> tuple[str, ...]:
        return tuple(arm.key for arm in self.arms)

    @property
    def columns(self) -> tuple[str, ...]:
        """What its votes have besides the usual columns: the follow-ups, and then the kinds' details."""
        follow_ups = [question.follow_up.key for question in self.questions if question.follow_up]
        return tuple(dict.fromkeys([*follow_ups, *(name for question in self.questions for name in question.columns)]))
