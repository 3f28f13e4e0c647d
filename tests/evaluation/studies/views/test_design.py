import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from evaluation.design import KINDS, parse_design, preset
from evaluation.protocol import Protocol
from evaluation.studies.drafting import create_study, launch, problems, revise
from evaluation.studies.extras import Extra, add_extra, extras_of
from tests.support.studies import small_protocol, stored_run
from tests.support.topics import topic_file


class Pages:
    """A researcher without scripts, who posts forms as they were shown."""

    def __init__(self, client, study):
        self.client, self.study = client, study

    def url(self, name, *args):
        return reverse(f"studies:{name}", args=[self.study.pk, *args])

    def open(self, *place):
        return as_shown(self.client.get(self.url(*place)).context["form"])

    def post(self, *place, data):
        page = self.client.post(self.url(*place), data, follow=True)
        self.study.refresh_from_db()
        return page

    def edit(self, *place, button="save", **changes):
        return self.post(*place, data=self.open(*place) | changes | {button: ""})

    @property
    def design(self):
        return self.study.protocol.design


def as_shown(form):
    values = {field.html_name: field.value() for field in form if field.value() is not False}
    for inner in form.inner.values():
        for each in inner.forms:
            values |= as_shown(each)
    return {name: "" if value is None else value for name, value in values.items()}


@pytest.fixture
def pages(researcher_client, researcher):
    return Pages(researcher_client, create_study("Topics", topic_file(), Protocol(design="topics"), researcher))


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_starts_as_a_question_that_shows_and_saves(pages, kind):
    assert 'id="item-2"' in pages.client.get(pages.url("new_question", kind)).text
    pages.edit("new_question", kind)
    added = pages.design.questions[2]
    assert (added.kind, added.prompt) == (kind, KINDS[kind].example["prompt"])
    assert pages.study.items.filter(question=added.key).exists()


def test_saving_a_form_as_it_is_changes_nothing(researcher_client, researcher, pages):
    paper = Pages(researcher_client, create_study("Trips", stored_run(researcher), small_protocol(), researcher))
    for each in (pages, paper):
        before = each.study.protocol
        for place in [*(("question", key) for key in before.questions), *(("arm", key) for key in before.arms)]:
            assert "is saved" in each.edit(*place).text
        assert each.study.protocol == before


def test_the_preview_follows_the_form_and_stores_nothing(pages):
    page = pages.edit("question", "rating", button="preview", prompt="<b>Tidy?</b>", scale="Messy\r\n\r\nNeat")
    items = page.context["items"]
    assert "&lt;b&gt;Tidy?" in items and "Neat" in items and items.count('type="radio"') == 2 * 3
    assert pages.design == preset("topics")


def test_options_are_added_and_removed_and_get_keys_from_their_text(pages):
    more = pages.post("new_question", "choice", data=pages.open("new_question", "choice") | {"more": "options"})
    typed = {"options-1-text": " ", "options-2-text": "Can't tell", "follow_up-prompt": "難しい"}
    pages.post("new_question", "choice", data=as_shown(more.context["form"]) | typed | {"save": ""})
    question = pages.design.question("choice")
    assert [(each.key, each.score, each.yes) for each in question.options] == [
        ("yes", 1, True),
        ("cant_tell", None, False),
    ]
    assert (question.follow_up.key, question.follow_up.prompt) == ("follow_up", "難しい")


def test_a_follow_up_gets_options_or_goes_with_its_prompt(pages):
    rows = {f"follow_up-options-{n}-{name}": text for n, text in enumerate(["yes", "no"]) for name in ("key", "text")}
    pages.edit("question", "rating", **rows)
    pages.edit("question", "intrusion", **{"follow_up-prompt": ""})
    assert [each.follow_up and len(each.follow_up.options) for each in pages.design.questions] == [None, 2]


@pytest.mark.parametrize("button", ["save", "preview"])
@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        ("name", {"key": "rating"}, "Two questions have the key “rating”"),
        ("name", {"key": "My Key"}, "Key: “My Key” cannot be a key"),
        ("name", {"prompt": ""}, "Prompt: This field is required"),
        ("choice", {"options-1-score": "high"}, "Option 2: Score: Enter a number"),
        ("choice", {"options-1-text": ""}, "needs two options"),
        ("rating", {"yes_from": 7}, "the scale ends at 3"),
        ("rating", {"follow_up-prompt": "Sure?", "follow_up-doubtful": "maybe"}, "The doubtful answer “maybe”"),
        ("pair", {"methods": ["lda"]}, "compares two methods"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(pages, button, kind, changes, message):
    assert message in " ".join(pages.edit("new_question", kind, button=button, **changes).context["problems"])
    assert pages.design == preset("topics")


def test_two_tabs_keep_each_others_changes_and_a_second_click_adds_nothing(pages):
    rating, arm = pages.open("question", "rating"), pages.open("new_arm")
    for _ in range(2):
        pages.post("new_arm", data=arm | {"tags_shown": 4, "save": ""})
    pages.post("question", "rating", data=rating | {"prompt": "Good?", "save": ""})
    assert (pages.study.protocol.arms, pages.design.question("rating").prompt) == (("text", "arm_2"), "Good?")
    pages.edit("question", "rating", button="remove")
    assert "no “rating” any more" in pages.post("question", "rating", data=rating | {"save": ""}).text
    assert "needs one question" in pages.edit("question", "intrusion", button="remove").text


def test_examples_follow_their_question(pages):
    add_extra(pages.study, Extra(kind="example", question="rating", tags=["x", "y"], expected=["3"]))
    pages.edit("question", "rating", key="related")
    pages.post("question", "related", data={"up": ""})
    assert (pages.study.protocol.questions, extras_of(pages.study).get().question) == (
        ("related", "intrusion"),
        "related",
    )
    pages.edit("question", "related", button="remove")
    assert not extras_of(pages.study).exists()


def test_a_preset_is_fitted_to_the_data_and_keeps_the_researchers_consent(pages):
    revise(pages.study, pages.study.protocol.changed({"consent": "Approved by our board.", "judges": 7}))
    pages.post("use_preset", data={"preset": "paper"})
    pages.edit("question", "geo", prompt="A place?")
    protocol = pages.study.protocol
    assert (protocol.consent, protocol.judges, protocol.title) == ("Approved by our board.", 7, preset("paper").title)
    assert (protocol.questions, protocol.arms, problems(pages.study)) == (("geo", "temporal"), ("text",), [])


def test_a_design_goes_to_a_file_and_back(pages):
    pages.edit("new_question", "name")
    built, saved = pages.design, pages.client.get(pages.url("design_file")).content
    assert parse_design(saved) == built
    pages.post("use_preset", data={"preset": "topics"})
    bad = pages.post("design", data={"design_file": SimpleUploadedFile("d.toml", saved.replace(b"scale", b"scael"))})
    assert "d.toml, question 2 (“rating”), scael" in bad.text and pages.design == preset("topics")
    pages.post("design", data={"design_file": SimpleUploadedFile("d.toml", saved)})
    assert pages.design == built


def test_a_launched_design_is_shown_and_cannot_change(pages):
    form = pages.open("question", "rating")
    launch(pages.study)
    assert "froze" in pages.post("question", "rating", data=form | {"prompt": "New", "save": ""}).text
    page = pages.post("use_preset", data={"preset": "paper"})
    assert "Which word does not belong?" in page.text and "Add a question" not in page.text
    assert pages.design == preset("topics")
