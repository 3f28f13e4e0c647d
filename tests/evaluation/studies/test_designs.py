"""Drafts under other designs than the paper's."""

import io

import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluation.design import design_from, preset, to_toml
from evaluation.judging.admission.entrances import public_link
from evaluation.protocol import Protocol
from evaluation.studies.drafting import clone_study, create_study, launch, notes, problems, revise
from evaluation.studies.extras import Extra, add_extra, extras_of
from evaluation.studies.pictures import draw_pictures, read_picture
from evaluation.studies.setups import read_setup, setup_json, study_from_setup
from tagstudy.common.errors import InputError
from tests.support.api import Api
from tests.support.designs import EVERY_KIND, SIX, TEN, topic_study, topics
from tests.support.forms import Browser
from tests.support.studies import clustering

pytestmark = pytest.mark.django_db
RATING = {"key": "good", "kind": "rating", "prompt": "Good?", "scale": ["No", "Yes"], "methods": ["Geo"]}


def pictured(*questions):
    return Protocol(design={"questions": list(questions), "arms": [{"key": "shown", "pictures": True}]})


def test_a_clone_and_a_study_file_have_the_same_items():
    study = topic_study()
    saved = study_from_setup(read_setup(io.BytesIO(setup_json(study).encode()), "s.json"))
    fields = ("question", "kind", "tags", "content", "expected", "cluster__name", "other_cluster__name")
    first, *copies = (sorted(map(str, each.items.values_list(*fields))) for each in (study, saved, clone_study(study)))
    assert copies == [first, first]


def test_a_picture_follows_its_question_through_a_change_of_design(django_capture_on_commit_callbacks):
    study = create_study("Pictured", clustering(), pictured(RATING | {"picture": "map"}))
    draw_pictures(study)
    maps = {name: read_picture(name) for name in study.items.values_list("picture", flat=True)}
    with django_capture_on_commit_callbacks(execute=True):
        revise(study, pictured(RATING | {"picture": "map", "key": "renamed"}))
    assert {item.picture: read_picture(item.picture) for item in study.items.all()} == maps
    revise(study, pictured(RATING | {"picture": "year", "key": "renamed"}, RATING))
    assert not study.items.exclude(picture="").exists()
    launch(study)
    browser, shown = Browser(public_link(study).path).press().press(), []
    for _ in range(2):
        shown.append((len(browser.pictures), browser.client.get(browser.form()[0] + "1/").status_code))
        browser.press(**{f"answer-{position}": "1" for position in (1, 2, 3)})
    assert sorted(shown) == [(0, 404), (3, 200)]


def test_a_cluster_too_short_for_intrusion_is_reported_and_still_rated():
    short = topics().filter((pl.col("cluster") != "0") | (pl.col("rank") < 4))
    study = create_study("Short", short, Protocol(design="topics"))
    assert "The intrusion question can make no item of 2 clusters" in " ".join(notes(study))
    assert [study.items.filter(question=key).count() for key in ("intrusion", "rating")] == [4, 6]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"design": {"questions": [RATING]}}, "names the method “Geo”.* Choose from: lda, nmf"),
        ({"design": EVERY_KIND, "methods": ["lda"]}, "compares two methods"),
    ],
)
def test_a_question_that_the_clusters_cannot_answer_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        create_study("Refused", topics(), Protocol(**given))


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"question": "intrusion", "tags": TEN, "expected": ["knowna"]}, "has 6 different tags"),
        ({"question": "intrusion", "tags": SIX, "expected": ["right"]}, "its one right answer"),
        ({"question": "rating", "tags": TEN, "expected": ["4"]}, "Use 1, 2, 3"),
        ({"question": "pair", "tags": TEN, "expected": ["this"]}, "shows two groups"),
        ({"question": "pair", "tags": ["a", "b"], "other_tags": ["t0r2", "t0r3"], "expected": ["this"]}, "would sway"),
    ],
)
def test_a_written_item_must_fit_its_kind(item, message):
    study = create_study("Draft", topics(), Protocol(design=EVERY_KIND))
    with pytest.raises(InputError, match=message):
        add_extra(study, Extra(kind="practice", **item))


def test_a_written_item_that_a_new_design_has_spoilt_holds_up_the_launch():
    study = create_study("Draft", topics(), Protocol(design=EVERY_KIND))
    add_extra(study, Extra(kind="example", question="rating", tags=TEN, expected=["3"]))
    revise(study, study.protocol.with_design(design_from({"questions": [RATING | {"key": "rating", "methods": []}]})))
    assert "“3” is no answer" in problems(study)[0]
    revise(study, study.protocol.with_design("paper").changed({"arms": ["text"]}))
    launch(study)
    assert not extras_of(study).exists()


def test_the_api_takes_a_preset_a_file_and_data(researcher):
    api, clusters = Api(researcher), SimpleUploadedFile("c.csv", topics().write_csv().encode())
    study = api.upload("/studies/from-clusters", name="Mine", clusters=clusters, design="topics")
    assert study["protocol"]["design"] == api("GET", "/designs")["topics"] == preset("topics").model_dump(mode="json")
    path, file = f"/studies/{study['id']}", SimpleUploadedFile("d.toml", to_toml(design_from(EVERY_KIND)).encode())
    protocol = api.upload(f"{path}/design", file=file)["protocol"]
    assert len(protocol["questions"]) == 5
    assert api("PUT", f"{path}/protocol", protocol)["protocol"] == protocol
    assert api("PUT", f"{path}/protocol", {"design": "topics"})["protocol"] == study["protocol"]
    reworded = api("PUT", f"{path}/protocol", {"geo_question": "Where?", "arms": ["text"]})
    assert reworded["protocol"]["design"]["questions"][0]["prompt"] == "Where?"
    refused = api.send("PUT", f"{path}/protocol", {"design": {"questions": [{"key": "a", "kind": "name"}]}})
    assert refused.status_code == 422 and "prompt: It is missing" in refused.text
