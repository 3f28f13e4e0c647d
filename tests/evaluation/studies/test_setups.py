import io
import json
from base64 import b64encode

import pytest
from PIL import Image

from evaluation.languages import SHIPPED
from evaluation.models import Item
from evaluation.protocol import Protocol
from evaluation.studies.clusters import cluster_frame
from evaluation.studies.drafting import create_study, launch
from evaluation.studies.extras import Extra, add_extra
from evaluation.studies.origin import has_counts
from evaluation.studies.pictures import picture_key, read_picture
from evaluation.studies.setups import read_setup, setup_json, study_from_setup
from tagstudy.common.errors import InputError
from tests.support.studies import clustering, clusters, small_protocol

pytestmark = pytest.mark.django_db

FORMAT_1 = """{"format": 1, "name": "Kept", "protocol": {"judges": 3, "arms": ["text"], "worked_examples": 1},
"extras": [{"kind": "example", "question": "geo", "tags": ["a", "b"], "expected": ["none"]}],
"origin": {"counts_folder": "runs/another"},
"clusters": [{"method": "geo", "cluster": 1, "second_moment": 0.5, "tags": ["x", "y"]}]}"""


def read(text, encoding="utf-8"):
    return read_setup(io.BytesIO(text.encode(encoding)), "study.json")


def seen(study):
    return {(item.kind, item.question, tuple(item.tags), read_picture(item.picture)) for item in study.items.all()}


def test_a_saved_study_launches_again_as_it_was():
    study = create_study("Trips", clustering(), small_protocol(questions=["geo"], worked_examples=1, geo_none="Nein"))
    add_extra(study, Extra(kind="example", question="geo", tags=["paris1", "rome1"], expected=["none"]))
    link = launch(study)
    text = setup_json(study)
    again = study_from_setup(read(text))
    launch(again)
    assert (again.protocol, seen(again)) == (study.protocol, seen(study))
    assert cluster_frame(again.clusters.order_by("pk")).equals(cluster_frame(study.clusters.order_by("pk")))
    assert link.key not in text and "study-counts" not in text


def test_settings_alone_apply_to_other_clusters():
    setup = read(setup_json(create_study("Trips", clustering(), small_protocol(methods=[], judges=9)), whole=False))
    study = study_from_setup(setup, clusters())
    assert (study.protocol.judges, study.protocol.arms, study.items.count()) == (9, ("text",), 6)
    with pytest.raises(InputError, match="no clusters"):
        study_from_setup(setup)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_format_1_opens_and_cannot_name_a_stored_folder(encoding):
    study = study_from_setup(read(FORMAT_1, encoding))
    launch(study)
    assert (study.name, study.panels.get().size, has_counts(study)) == ("Kept", 3, False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"format": 99, "novelty": 1}, "newer tagstudy"),
        ({"format": 1, "protocol": {"judges": 0}}, "key protocol.judges"),
        ({"format": 1, "pictures": {"a": "PHN2Zz4="}}, "no intact PNG"),
        ({"format": 1, "panel": 20, "stopped": []}, "key panel"),
        ([1], "should be an object"),
    ],
)
def test_a_bad_file_gets_its_place_and_cause(content, message):
    with pytest.raises(InputError, match=f"study.json.*{message}"):
        read(json.dumps(content))


# Release 0.2.0 named the picture of these tags so, in a study in Brazilian Portuguese with one caption of its own.
FORMAT_3 = {
    "format": 3,
    "protocol": {"language": "pt-br", "wording": {"pt-br": {"Jan": "I"}}, "questions": ["temporal"]},
    "origin": {"run_methods": ["temporal"]},
    "clusters": [{"method": "temporal", "cluster": 1, "tags": ["x", "y"]}],
}
ITS_PICTURE = "100779cf711c25856300b846"


def test_a_file_keeps_its_pictures_when_a_later_release_rewords_their_captions(monkeypatch):
    monkeypatch.setattr("evaluation.judging.wording.shipped", lambda language, english: "REWORDED")
    Image.new("1", (1, 1)).save(picture := io.BytesIO(), "PNG")
    study = study_from_setup(
        read(json.dumps(FORMAT_3 | {"pictures": {ITS_PICTURE: b64encode(picture.getvalue()).decode()}}))
    )
    assert read_picture(study.items.get().picture) == picture.getvalue()


def test_each_shipped_language_has_pictures_of_its_own():
    item = Item(question="geo", tags=["x"])
    assert len({picture_key(Protocol(language=language), item) for language in SHIPPED}) == len(SHIPPED)
