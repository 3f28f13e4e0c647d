from typing import Any

from django import forms

from clustering.core.reading import ReadOptions
from clustering.core.settings import RunSettings
from clustering.datasets import NAME_LENGTH
from tagstudy.web.forms import SettingsForm


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(forms.Form):
    """Only drawn: `create_dataset` does the checking, as it does for the REST API."""

    files = forms.FileField(  # type: ignore[assignment]
        widget=SeveralFiles, label="Files", help_text="Choose one file, or several that together make one dataset."
    )
    name = forms.CharField(max_length=NAME_LENGTH, required=False, help_text="Leave empty to use the file's name.")


class NameForm(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH)


class ReadingForm(SettingsForm):
    model = ReadOptions

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            if name.endswith("_column"):
                field.widget.attrs.update(list="file-columns", placeholder="automatic", autocomplete="off")


class RunForm(SettingsForm):
    model = RunSettings

    name = forms.CharField(max_length=NAME_LENGTH, required=False, help_text="Leave empty to have it numbered.")
