"""Questions about the judge, asked once, before or after the task. They are the usual kinds, without a cluster."""

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from evaluation.design.kinds.choice import Choice
from evaluation.design.kinds.name import Name
from evaluation.design.kinds.rating import Rating
from evaluation.design.parts import Key
from evaluation.design.question import Question

STAGES = ("before", "after")
JUDGE_COLUMNS = ("judge", "arm", "standing", "source")  # each question's key names a column beside these


class SurveyQuestion(Question):
    screen_out: tuple[Key, ...] = Field(
        (),
        max_length=20,
        title="Answers that screen out",
        description="Before the task they end the visit. After it they leave the judge's votes out, with full pay.",
    )

    @model_validator(mode="after")
    def _about_the_judge(self) -> Self:
        for name in ("methods", "except_methods", "picture", "follow_up"):
            if getattr(self, name):
                raise ValueError(f"A question about the judge shows no cluster. Remove its {name.replace('_', ' ')}")
        if self.key in JUDGE_COLUMNS:
            raise ValueError(f"The exported answers already have a column “{self.key}”. Give the question another key")
        if self.screen_out and not self.choices:
            raise ValueError(
                "A typed answer cannot screen anyone out. Give the question options, or let no answer screen out"
            )
        if unknown := [choice for choice in self.screen_out if choice not in self.choices]:
            raise ValueError(
                f"“{unknown[0]}” cannot screen anyone out, since it is no answer to this question. "
                f"Use {', '.join(self.choices)}"
            )
        if self.choices and set(self.screen_out) == set(self.choices):
            raise ValueError("Every answer screens out, so nobody could take part. Let at least one answer through")
        return self

    @property
    def screening_texts(self) -> list[str]:
        return [offer.text or offer.choice for offer in self.offers("") if offer.choice in self.screen_out]


class SurveyChoice(Choice, SurveyQuestion):
    ordered: bool = Field(True, title="Options have a natural order", description="Otherwise they are shuffled.")


class SurveyRating(Rating, SurveyQuestion):
    pass


class SurveyName(Name, SurveyQuestion):
    pass


SURVEY_KINDS: dict[str, type[SurveyQuestion]] = {"choice": SurveyChoice, "rating": SurveyRating, "name": SurveyName}

if TYPE_CHECKING:
    AnySurveyQuestion = SurveyQuestion
else:
    AnySurveyQuestion = Annotated[SurveyChoice | SurveyRating | SurveyName, Field(discriminator="kind")]
