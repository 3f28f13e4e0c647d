"""Forms for a design's questions and arms. They follow from the models, so a new kind of question needs none."""

from collections.abc import Iterator
from itertools import count
from typing import Any, get_args, get_origin

from django import forms
from django.utils.text import slugify

from evaluation.design import KINDS, Arm, Design, Question, parse_design
from evaluation.design.files import LARGEST_FILE
from evaluation.design.parts import LONGEST_KEY, Part
from tagstudy.common.errors import InputError
from tagstudy.web.forms import SettingsForm

MOST_ROWS = 25  # more than any list may hold, so that the model's own limit is the one that is met
PRESET_SUMMARIES = {
    "paper": "Places and times: does a cluster stand for one? With and without pictures, as in Zhang et al. (2012)",
    "topics": "Topics: word intrusion and ratings, as in Hoyle et al. (2021)",
}


class DesignFileField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> Design | None:
        upload = super().clean(data, initial)
        try:
            return upload and parse_design(upload.read(LARGEST_FILE + 1), upload.name)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class UploadDesignForm(forms.Form):
    design_file = DesignFileField(label="A design in a TOML file")


class PresetForm(forms.Form):
    preset = forms.ChoiceField(
        label="What is asked",
        help_text="A start: add questions of your own, or upload a design, on the draft's Design page.",
        choices=PRESET_SUMMARIES,
        widget=forms.RadioSelect,
        required=False,
    )


class LinesField(forms.CharField):
    """A list with an entry on each line. An empty entry is shown as its number, since an empty line could be lost."""

    widget = forms.Textarea({"rows": 5})

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return "\n".join(line or str(number) for number, line in enumerate(value, 1))
        return value

    def clean(self, value: Any) -> list[str]:
        return super().clean(value).splitlines()


class PartForm(SettingsForm):
    """A part of a design. Each part inside it, such as an option or the follow-up, has a form in `inner`."""

    template_name = "studies/parts/design_form.html"
    use_required_attribute = False

    def __init__(self, data: Any, model: type[Part], start: Part | None, prefix: str | None = None) -> None:
        self.model = model  # type: ignore[misc]
        super().__init__(data, settings=start, prefix=prefix)
        self.inner = {name: Inner(self, name) for name in model.model_fields if name not in self.options}
        for name, option in self.options.items():
            field = self.fields[name]
            if option.many:
                help_text = f"{option.description} One on each line."
                self.fields[name] = LinesField(label=option.title, help_text=help_text, required=option.required)
                self.initial[name] = getattr(start, name, ())
            elif isinstance(field, forms.ChoiceField) and option.optional:
                field.choices = [("", "none"), *((choice, choice) for choice in option.choices)]
            elif name == "instructions":
                field.widget = forms.Textarea({"rows": 4})

    def drop(self, *names: str) -> None:
        """These keep the values that the form started from."""
        for name in names:
            del self.fields[name], self.options[name]

    def values(self) -> dict[str, Any]:
        return super().values() | {name: inner.value() for name, inner in self.inner.items()}

    def clean(self) -> None:
        if any(form.errors for inner in self.inner.values() for form in inner.filled):
            raise forms.ValidationError(
                "Nothing was saved. Correct the fields below that show a message, and save again."
            )
        super().clean()

    def problems(self) -> Iterator[str]:
        """What is wrong here and inside, each with its place."""
        inside = [
            f"{form.title}: {problem}"
            for inner in self.inner.values()
            for form in inner.filled
            for problem in form.problems()
        ]
        for name, errors in self.errors.items():
            if name in self.fields or not inside:
                yield from (f"{self[name].label}: {error}" if name in self.fields else str(error) for error in errors)
        yield from inside


class InnerForm(PartForm):
    """It is left out while its text is empty. Its key may be left to follow from that text."""

    def __init__(self, data: Any, model: type[Part], start: Part | None, prefix: str, title: str) -> None:
        super().__init__(data, model, start, prefix)
        self.title = title
        self.text = next(name for name, option in self.options.items() if option.required and name != "key")
        self.fields["key"].required = False
        self.fields["key"].widget.attrs["placeholder"] = "from the text"
        self.order_fields([self.text, "key"])
        self.is_blank = not (self[self.text].value() or "").strip()
        self.empty_permitted = self.is_blank

    def has_changed(self) -> bool:
        return not self.is_blank

    def values(self) -> dict[str, Any]:
        values = super().values()
        key = slugify(values[self.text]).replace("-", "_")[:LONGEST_KEY] or slugify(self.title).replace("-", "_")
        return values | {"key": values["key"] or key}


class Inner:
    """One field that holds parts: a row for each of a list, or a single form for one that is optional."""

    def __init__(self, outer: PartForm, name: str) -> None:
        field, held = outer.model.model_fields[name], getattr(outer.start, name, None)
        model, self.is_list = get_args(field.annotation)[0], get_origin(field.annotation) is tuple
        self.prefix, self.title, self.help = outer.add_prefix(name), field.title or name, field.description
        self.noun, data = self.title.lower().removesuffix("s"), outer.data if outer.is_bound else None
        if not self.is_list:
            self.forms = [InnerForm(data, model, held, self.prefix, self.title)]
            return
        starts = list(held or ())
        if data is not None:
            posted = next(row for row in count() if row == MOST_ROWS or f"{self.prefix}-{row}-key" not in data)
            starts = [None] * (posted + (data.get("more") == self.prefix))
        self.forms = [
            InnerForm(data, model, start, f"{self.prefix}-{row}", f"{self.noun.capitalize()} {row + 1}")
            for row, start in enumerate(starts)
        ]

    @property
    def filled(self) -> list[InnerForm]:
        return [form for form in self.forms if not form.is_blank]

    def value(self) -> Any:
        parts = [form.settings for form in self.filled]
        return parts if self.is_list else next(iter(parts), None)


class QuestionForm(PartForm):
    folded = {"Whose clusters it is asked of": ("methods", "except_methods")}

    def __init__(self, data: Any, question: Question, methods: list[str], *, can_picture: bool) -> None:
        super().__init__(data, type(question), question)
        self.drop("kind", *([] if question.takes_picture and (can_picture or question.picture) else ["picture"]))
        for name in ("methods", "except_methods"):
            self.initial[name], option = list(getattr(question, name)), self.options[name]
            self.fields[name] = forms.MultipleChoiceField(
                label=option.title,
                help_text=option.description,
                choices=[(method, method) for method in dict.fromkeys([*methods, *self.initial[name]])],
                widget=forms.CheckboxSelectMultiple,
                required=False,
            )
        self.order_fields(["prompt", *(name for name in self.fields if name not in Question.model_fields)])


class ArmForm(PartForm):
    def __init__(self, data: Any, arm: Arm, *, can_picture: bool) -> None:
        super().__init__(data, Arm, arm)
        if not (can_picture or arm.pictures):
            self.drop("pictures")


def new_question(design: Design, kind: str) -> Question:
    return KINDS[kind].model_validate({"kind": kind, "key": _free(kind, design.question_keys), **KINDS[kind].example})


def new_arm(design: Design) -> Arm:
    return Arm(key=_free("arm", ("arm", *design.arm_keys)))


def _free(key: str, taken: tuple[str, ...]) -> str:
    return key if key not in taken else next(f"{key}_{n}" for n in count(2) if f"{key}_{n}" not in taken)


def fit_to_questions(form: forms.Form, questions: list[Question]) -> None:
    """Have the form of an example or a check offer these questions, and say what answers each takes."""
    form.fields["question"] = forms.ChoiceField(choices=[(each.key, each.key) for each in questions])
    answers = (f"For {each.key}: {each.right_answer or ', '.join(each.choices) + '.'}" for each in questions)
    form.fields["expected"].help_text = " ".join(["Best first, separated by commas.", *answers])
    if not any("other_method" in each.columns for each in questions):
        form.fields["other_tags"].widget = forms.HiddenInput()
