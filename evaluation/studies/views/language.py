"""Every sentence that judges read, beside its English, to check and to change."""

import hashlib
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from clustering.views.refusals import errors_on
from evaluation.design.files import LARGEST_FILE
from evaluation.judging.wording import wording_of
from evaluation.protocol import Protocol
from evaluation.studies import drafting
from evaluation.studies.tasks import draw_ahead
from evaluation.studies.views.frame import study_page
from evaluation.studies.views.setup import form_page, posted, study_for
from evaluation.studies.wording import in_use, in_use_by, read_wording, reworded, wording_file, wording_notes
from tagstudy.common.errors import InputError
from tagstudy.web.downloads import attachment

LETTERS_A_ROW = 60


class WordingForm(forms.Form):
    language = forms.CharField(widget=forms.HiddenInput)
    file = forms.FileField(label="A file of wording", required=False, help_text="It overrides the sentences below.")

    def __init__(self, *args: Any, protocol: Protocol) -> None:
        super().__init__(*args)
        self.initial["language"], self.label_suffix = protocol.language, ""
        self.protocol, self.english = protocol, {}
        written = {"lang": protocol.language, "dir": wording_of(protocol).direction}
        for english, said in in_use(protocol).items():
            name = "s" + hashlib.sha256(english.encode()).hexdigest()[:12]
            widget = forms.Textarea({"rows": 1 + len(english) // LETTERS_A_ROW + english.count("\n"), **written})
            self.fields[name] = forms.CharField(label=english, initial=said, required=False, widget=widget)
            self.english[name] = english

    def revised(self) -> Protocol:
        if self.cleaned_data["language"] != self.protocol.language:
            raise InputError("The study's language was changed after this page was opened. Open the page again.")
        typed = {english: self.cleaned_data[name] for name, english in self.english.items() if name in self.data}
        file = self.cleaned_data["file"]
        return reworded(self.protocol, typed | (read_wording(file.read(LARGEST_FILE + 1), file.name) if file else {}))


@form_page
def language(request: HttpRequest, pk: int) -> HttpResponse:
    study = study_for(request, pk)
    protocol = study.protocol
    if "file" in request.GET:
        return attachment(wording_file(in_use_by(study)), f"wording-{protocol.language}.toml", "application/toml")
    form = WordingForm(*posted(request), protocol=protocol)
    if form.is_valid():
        with errors_on(form):
            drafting.revise(study, form.revised())
            draw_ahead(study)
            messages.success(request, "The wording is saved.")
            return redirect("studies:language", pk)
        study.refresh_from_db()
    context = {"form": form, "sentences": in_use_by(study).items(), "notes": wording_notes(protocol)}
    return study_page(request, study, "language", "language", **context)
