"""Forms from a settings model, and the one way in which all forms are drawn."""

from collections.abc import Collection
from decimal import Decimal
from typing import Any, ClassVar

from django import forms
from django.forms.renderers import TemplatesSetting
from django.utils.text import capfirst
from pydantic import BaseModel, ValidationError

from tagstudy.common.options import Option, options_of, problems_in

NUMBER_FIELDS = {int: forms.IntegerField, float: forms.FloatField, Decimal: forms.DecimalField}


class Renderer(TemplatesSetting):
    form_template_name = "parts/form.html"
    field_template_name = "parts/field.html"


class SettingsForm(forms.Form):
    """A field for each setting of `model`; once valid, `settings` is the model.

    Pass `settings=` to start from other values than the defaults; those that have no field are kept.
    Fields declared on a subclass come first, and one named like a setting replaces the generated field.
    So that a newcomer meets only the first few fields, the others are folded away under headings: those listed in
    `folded`, and settings whose hints name a `group`.
    """

    model: ClassVar[type[BaseModel]]
    exclude: ClassVar[Collection[str]] = ()
    folded: ClassVar[dict[str, tuple[str, ...]]] = {}
    settings: Any

    def __init__(self, *args: Any, settings: BaseModel | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.start = settings
        self.options = {option.name: option for option in options_of(self.model) if option.name not in self.exclude}
        for name, option in self.options.items():
            self.fields.setdefault(name, _field(option))
            self.initial.setdefault(name, _shown(option, getattr(settings, name) if settings else option.default))

    def drop(self, *names: str) -> None:
        """Take away the fields of settings that have no effect here. The settings keep their values."""
        for name in names:
            del self.fields[name], self.options[name]

    def groups(self) -> list[dict[str, Any]]:
        headings = {"": (), **self.folded}.items()
        grouped = {title: [self[name] for name in names if name in self.fields] for title, names in headings}
        listed = {name for names in self.folded.values() for name in names}
        for field in self.visible_fields():
            if field.name not in listed:
                option = self.options.get(field.name)
                grouped.setdefault(option.hints.get("group", "") if option else "", []).append(field)
        said = " ".join(map(str, self.non_field_errors()))  # a refusal may name the field that would cure it
        return [
            {"title": title, "fields": fields, "open": any(each.errors or f"“{each.label}”" in said for each in fields)}
            for title, fields in grouped.items()
            if fields
        ]

    def values(self) -> dict[str, Any]:
        """What the model is made from, once each field is clean."""
        values = self.start.model_dump(exclude_unset=True, exclude=set(self.options)) if self.start else {}
        for name, option in self.options.items():
            value = self.cleaned_data.get(name)
            left_blank = value in (None, "") and (option.optional or option.kind is not str)
            if not left_blank and value != option.default:
                values[name] = option.typed(value.replace("\r\n", "\n") if isinstance(value, str) else value)
        return values

    def clean(self) -> None:
        if self.errors:
            return
        try:
            self.settings = self.model.model_validate(self.values())
        except ValidationError as error:
            for field, reason in problems_in(error):
                self.add_error(field if field in self.fields else None, capfirst(reason))


def _field(option: Option) -> forms.Field:
    common: dict[str, Any] = {"label": option.title, "help_text": option.description, "required": option.required}
    labels = option.hints.get("labels", {})
    choices = [(choice, labels.get(choice, choice.replace("_", " "))) for choice in option.choices]
    if option.kind is bool:
        return (forms.NullBooleanField if option.optional else forms.BooleanField)(**common)
    if choices and option.many:
        return forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple, **common)
    if choices:
        blank = [("", labels.get("", "automatic"))] if option.optional else []
        return forms.ChoiceField(choices=blank + choices, **common)
    if option.kind in NUMBER_FIELDS and not option.many:
        return NUMBER_FIELDS[option.kind](**common)
    widget = forms.Textarea({"rows": 5}) if option.hints.get("multiline") else None
    return forms.CharField(widget=widget, **common)


def _shown(option: Option, value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if value is None or not option.many:
        return value
    if option.choices:
        return [str(part) for part in value]
    return ("\n" if option.hints.get("multiline") else ", ").join(map(str, value))
