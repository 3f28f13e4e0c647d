"""What every kind of question has, and what a kind must do. A kind is a subclass of `Question` in `kinds/`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from evaluation.design.parts import Key, Label, Line, Part, Passage, require_distinct
from tagstudy.common.errors import InputError
from tagstudy.common.words import caseless

PICTURES = {"map": "geo", "year": "temporal"}  # the vectors that each is drawn from
# A follow-up's key names a column beside these.
VOTE_COLUMNS = ("arm", "question", "method", "cluster", "judge", "choice", "seconds")
EXPORT_COLUMNS = (*VOTE_COLUMNS, "item", "status", "reason", "source", "tags_digest", "score", "yes", "pk", "judge_id")


class Group(NamedTuple):
    """A cluster, with its tags as judges would see them, best first."""

    method: str
    name: str
    tags: Sequence[str]


class Planned(NamedTuple):
    """An item to be stored. `cluster` and `other` are places in the list of groups that it was made from."""

    cluster: int
    tags: Sequence[str]
    content: Mapping[str, Any]
    other: int | None = None


@dataclass(frozen=True)
class Material:
    """What an item is made of. A question about no cluster has none of it; only a written item has `expected`."""

    tags: Sequence[str] = ()
    content: Mapping[str, Any] = field(default_factory=dict)
    expected: Sequence[str] = ()

    def dice(self, judge: str) -> Random:
        """The same whenever this judge meets this item. What the judge cannot see is part of the seed."""
        return Random(json.dumps([judge, self.tags, self.content, self.expected], sort_keys=True))


class Offer(NamedTuple):
    """An option on the page. The form posts its `value`, which tells nothing; its `choice` is what is stored."""

    value: str
    text: str
    choice: str


@dataclass(frozen=True)
class View:
    """An item as one judge meets it. `groups` are the lists of tags shown; `details` are never shown."""

    groups: Sequence[Sequence[str]] = ()
    offers: Sequence[Offer] = ()
    details: Mapping[str, str] = field(default_factory=dict)


class Answer(NamedTuple):
    """As stored and exported. Each of the `details` has a column of its own."""

    choice: str
    details: Mapping[str, str]


class Reply(Part):
    key: Key = Field(title="Key", description="What the exports call it.")
    text: Line = Field(title="Text")


class FollowUp(Part):
    """A second, short question on every item: a box to tick or, given options, a choice."""

    key: Key = Field(title="Key", description="The name of its column in the exports.")
    prompt: Line = Field(title="Prompt")
    options: tuple[Reply, ...] = Field(
        (), max_length=10, title="Options", description="Shown in this order. With none, it is a box."
    )
    ticked: Literal["yes", "no"] = Field("yes", title="A tick means", description="An empty box means the opposite.")
    doubtful: Label = Field(
        "", title="Doubtful answer", description="Results are also given without the votes that have this answer."
    )

    @model_validator(mode="after")
    def _whole(self) -> Self:
        require_distinct(self.choices, "options")
        if len(self.options) == 1:
            raise ValueError(
                "With one option, judges have nothing to choose. Give two or more, or none for a box to tick"
            )
        if self.doubtful and self.doubtful not in self.choices:
            raise ValueError(
                f"The doubtful answer “{self.doubtful}” is not one of the follow-up's answers. "
                f"Use {' or '.join(self.choices)}"
            )
        return self

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(option.key for option in self.options) or ("yes", "no")

    @property
    def offers(self) -> list[tuple[str, str]]:
        return [(option.key, option.text) for option in self.options]

    def accepts(self, value: str) -> bool:
        return value in (self.choices if self.options else (self.ticked,))

    def parse(self, value: str) -> str:
        """Empty if it still needs an answer."""
        return value if value or self.options else {"yes": "no", "no": "yes"}[self.ticked]


class Question(Part):
    """The defaults suit a kind that shows a cluster's top tags above fixed options."""

    summary: ClassVar[str]  # what a judge does
    example: ClassVar[Mapping[str, Any]]  # the settings that a new question starts from on the pages
    right_answer: ClassVar[str] = ""  # what to write as that of an example or a check, if it is none of the offers
    columns: ClassVar[tuple[str, ...]] = ()  # the details that the kind adds to each answer
    comes_first: ClassVar[bool] = False  # having seen the cluster in another item would give the answer away
    reads_item: ClassVar[bool] = False  # what a posted value means depends on the item
    takes_picture: ClassVar[bool] = True
    depth: ClassVar[int] = 0  # how many of a cluster's tags `items` needs, if more than are shown

    key: Key = Field(title="Key", description="What the results call it. Judges never see it.")
    kind: str
    prompt: Line = Field(title="Prompt", description="Asked of each item.")
    instructions: Passage = Field("", title="Instructions", description="For this question, after the general ones.")
    methods: tuple[Line, ...] = Field(
        (), max_length=50, title="Methods", description="Whose clusters it is asked of. Leave empty for all."
    )
    except_methods: tuple[Line, ...] = Field(
        (), max_length=50, title="Except methods", description="Whose clusters it is not asked of."
    )
    picture: Literal["map", "year"] | None = Field(
        None, title="Picture", description="Where or when the tags are used. Only arms with pictures see it."
    )
    follow_up: FollowUp | None = Field(
        None, title="Follow-up", description="A second, short question on each item. Without a prompt there is none."
    )

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        if self.picture and not self.takes_picture:
            raise ValueError(f"A question of the kind {self.kind} can have no picture. Remove the picture")
        if self.follow_up and self.follow_up.key in (*EXPORT_COLUMNS, *self.columns):
            raise ValueError(
                f"The exported votes already have a column “{self.follow_up.key}”. Give the follow-up another key"
            )
        return self

    def is_asked_of(self, method: str, like: str = "", *, crossed: bool = False) -> bool:
        """A second run's method has a name of its own, and is asked `like` the first run's."""
        names = {caseless(method), caseless(like or method)}
        if self.methods and names.isdisjoint(map(caseless, self.methods)):
            return False
        return crossed or names.isdisjoint(map(caseless, self.except_methods))

    # Making items

    def items(self, groups: Sequence[Group], tags_shown: int) -> list[Planned]:
        """At most one for each group. Raises InputError if the kind cannot be asked of these."""
        return [Planned(index, group.tags[:tags_shown], {}) for index, group in enumerate(groups)]

    def check_written(self, material: Material) -> None:
        """Raise InputError unless this will do as an example, a practice item or a check."""
        if material.content:
            raise InputError(f"The {self.key} question shows one group of tags. Leave the other tags empty.")
        if self.choices and (unknown := [each for each in material.expected if each not in self.choices]):
            raise InputError(f"“{unknown[0]}” is no answer to the {self.key} question. Use {', '.join(self.choices)}.")

    @property
    def procedure(self) -> str:
        """How its items were made, for a report's methods paragraph."""
        return ""

    # Asking

    def view(self, material: Material, judge: str, tags_shown: int) -> View:
        """The same for the same judge, every time."""
        return View([material.tags[:tags_shown]] if material.tags else [], self.offers(judge))

    def offers(self, judge: str) -> Sequence[Offer]:
        """The options that all items share, in this judge's order."""
        return ()

    def accepts(self, value: str) -> bool:
        """Whether a form can have posted this. It needs no item, so that saving an answer reads none."""
        return value in self.choices

    def parse(self, value: str, view: View) -> Answer:
        """Of a value that the question accepts."""
        return Answer(next(offer.choice for offer in view.offers if offer.value == value), view.details)

    def in_words(self, answer: Answer, view: View) -> str:
        return next((offer.text for offer in view.offers if offer.choice == answer.choice), answer.choice)

    def best(self, view: View, expected: Sequence[str]) -> Offer:
        """The best answer to a written item."""
        typed = Offer(expected[0], expected[0], expected[0])
        return next((offer for offer in view.offers if self.is_expected(offer.choice, expected[:1])), typed)

    def simulate(self, view: View, good: bool, rng: Random) -> str:
        """What a simulated judge posts who finds the cluster good, or not."""
        fitting = [offer for offer in view.offers if self.has_labels and self.is_yes(offer.choice) == good]
        ranked = sorted(fitting or view.offers, key=lambda offer: self.score(offer.choice) or 0, reverse=good)
        return next((offer for offer in ranked[:-1] if rng.random() < 0.65), ranked[-1]).value

    # Scoring

    @property
    def choices(self) -> tuple[str, ...]:
        """Every choice that can be stored, in their own order. Empty for free text."""
        return ()

    def score(self, choice: str) -> float | None:
        return None

    def is_yes(self, choice: str) -> bool:
        return False

    def is_expected(self, choice: str, expected: Sequence[str]) -> bool:
        """Whether this is a right answer to a written item."""
        return choice in expected

    @property
    def chance(self) -> float | None:
        """The mean score of a judge who guesses, where that is the mark to beat."""
        return None

    @property
    def has_scores(self) -> bool:
        return any(self.score(choice) is not None for choice in self.choices)

    @property
    def has_labels(self) -> bool:
        return any(map(self.is_yes, self.choices))
