import pytest
from pydantic import ValidationError

from evaluation.protocol import Protocol

PAPER_METHODS = ["geo", "temporal", "motion", "cooccurrence", "mutual_information"]


def test_the_default_gives_the_papers_640_assignments():
    protocol = Protocol()
    items = 50 * sum(protocol.asks(question, method) for question in protocol.questions for method in PAPER_METHODS)
    assert items == 400
    assert items / protocol.batch_size * protocol.judges * len(protocol.arms) == 640
    assert not protocol.asks("geo", "temporal")


def test_methods_and_questions_can_be_chosen():
    assert Protocol().asks("temporal", "lda")
    assert not Protocol(methods=["geo"]).asks("geo", "lda")
    assert not Protocol(questions=["geo"]).asks("temporal", "motion")
    assert Protocol(cross_questions=True).asks("geo", "temporal")


def test_the_consent_version_follows_the_words_and_not_the_line_ends():
    assert Protocol(consent="a\r\nb").consent_version == Protocol(consent="a\nb").consent_version
    assert Protocol(consent="a\nc").consent_version != Protocol(consent="a\nb").consent_version


@pytest.mark.parametrize(
    "bad",
    [
        {"arms": []},
        {"judges": 0},
        {"joins_per_minute": 599},
        {"geo_none": " "},
        {"x": 1},
        {"title": "a\0"},
        {"methods": ["a\0"]},
    ],
)
def test_impossible_settings_are_refused(bad):
    with pytest.raises(ValidationError):
        Protocol(**bad)
