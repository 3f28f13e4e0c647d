"""What judges do. Each step is taken by several of them, one after another."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import PAGE_SECONDS, Sheet, Timing, typical
from benchmarks.interfaces.site.forms import forms_in
from benchmarks.interfaces.site.visitor import REPEATS, Visitor
from benchmarks.judging.crowd import CLOCK, SAVE
from evaluation.judging.admission.entrances import public_link
from evaluation.models import Study
from evaluation.studies.drafting import clone_study, launch

FORMS_TO_A_BATCH = 4


class Judge(Visitor):
    page = ""

    def open(self, address: str) -> None:
        self.address, self.page = address, self.send(f"GET {address}").text

    def press(self, **more: str) -> None:
        """Answer everything in the page's first form, send it, and open the page that follows."""
        form = forms_in(self.page)[0]
        self.open(self.send(f"POST {form.action or self.address}", form.values | form.unanswered | more).url)

    def find_answers_to_give(self) -> None:
        for _ in range(FORMS_TO_A_BATCH):
            self.press()
            if SAVE.search(self.page):
                return
        raise RuntimeError("No batch was offered.")

    def save(self) -> None:
        name, value = next(iter(forms_in(self.page)[0].unanswered.items()))
        self.send(f"POST {SAVE.findall(self.page)[0]}", {name: value, f"at-{name}": CLOCK.findall(self.page)[0]})

    def show_no_scripts(self) -> None:
        self.send("GET " + re.findall(r'<noscript><link [^>]*href="([^"]+)"', self.page)[0])

    def load_picture(self) -> None:
        self.send("GET " + re.findall(r'<img[^>]* src="(/j/[^"]+)"', self.page)[0])


def time_all(inputs: Inputs, scratch: Path, sheet: Sheet) -> None:
    def take(study: Study, steps: dict[str, Callable[[Judge], object]], name: str) -> None:
        link, judges = public_link(study).path, [Judge(inputs, sheet) for _ in range(1 + REPEATS)]
        for feature, step in ({"open the link": lambda judge: judge.open(link)} | steps).items():
            first, *later = (judge.counted(partial(step, judge)) for judge in judges)
            sheet.add(
                Timing("judges' pages", f"{name}: {feature}", first, typical(later), PAGE_SECONDS, judges[0].used)
            )

    studies = {name: Study.objects.get(pk=inputs.names()[name]) for name in ("paper_open", "taught", "kinds")}
    batches: dict[str, Callable[[Judge], object]] = {
        "from consent to a batch": Judge.find_answers_to_give,
        "save an answer": Judge.save,
        "send a batch, get the next": Judge.press,
    }
    take(studies["paper_open"], batches, "the paper's design")
    taught: dict[str, Callable[[Judge], object]] = {
        "consent": Judge.press,
        "answer about oneself": Judge.press,
        "a worked example's picture": Judge.load_picture,
        "begin the practice": Judge.press,
        "a practice item's picture": Judge.load_picture,
        "save a practice answer": Judge.save,
        "send the practice": Judge.press,
        "begin a batch": Judge.press,
        "keep it without scripts": Judge.show_no_scripts,
        "an item's picture": Judge.load_picture,
        "send it and finish": lambda judge: judge.press(then="finish"),
        "answer the last questions": Judge.press,
        "leave a comment": lambda judge: judge.press(comment="Thank you."),
    }
    take(studies["taught"], taught, "with practice and a survey")
    kinds = studies["kinds"]
    for question in kinds.protocol.questions:
        study = clone_study(kinds, protocol=kinds.protocol.changed({"questions": [question], "batch_size": 10}))
        take(launch(study).study, batches, f"{question} in Spanish")
