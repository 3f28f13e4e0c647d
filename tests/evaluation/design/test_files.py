from pathlib import Path

import pytest

import tagstudy
from evaluation.design import PRESETS, load_design, parse_design, preset, to_toml
from tagstudy.common.errors import InputError

RATING = '[[questions]]\nkey = "good"\nkind = "rating"\nprompt = "Good?"\nscale = ["No", "Yes"]\n'
CHOICE = '[[questions]]\nkey = "what"\nkind = "choice"\nprompt = "What?"\n'


@pytest.mark.parametrize("name", PRESETS)
def test_a_design_is_read_back_as_it_was_written(name):
    assert parse_design(to_toml(preset(name))) == preset(name)


def test_a_file_from_notepad_is_read(tmp_path):
    (tmp_path / "d.toml").write_text(RATING, encoding="utf-8-sig", newline="\r\n")
    design = load_design(tmp_path / "d.toml")
    assert (design.question_keys, design.arm_keys, design.questions[0].choices) == (("good",), ("text",), ("1", "2"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "d.toml, questions: It is missing"),
        (RATING.replace("prompt", "promt"), r"question 1 \(“good”\), promt: .* Did you mean prompt\?"),
        (RATING.replace('"rating"', '"likert"'), "question 1 .* Choose from: choice, intrusion, name, pair, rating"),
        (RATING.replace("[[questions]]", "[questions]"), "in double brackets"),
        (RATING.replace('"Good?"', "“Good?”"), "line 4, .* straight quotes"),
        (RATING.replace('"good"', '"Is good"'), "key: “Is good” cannot be a key"),
        (RATING * 2, "Two questions have the key “good”"),
        (RATING + "yes_from = 3", "the scale ends at 2"),
        (RATING + 'methods = "lda"', "methods: This is a list"),
        (RATING + 'follow_up = { key = "judge", prompt = "?" }', "already have a column “judge”"),
        (RATING + '[[arms]]\nkey = "a"\npictures = true', "no question has one"),
        (RATING + '[[arms]]\nkey = "a"\ntags = 3', r"arm 1 \(“a”\), tags: .* tags_shown"),
        (CHOICE + 'options = [{ key = "a", text = "A", scor = 1 }]', r"option 1 \(“a”\), scor: .* score\?"),
        (CHOICE + 'options = ["a", "b"]', "option 1: This has settings of its own"),
        (CHOICE + 'options = [{ key = "a", text = "A" }]', "two options or more"),
        (CHOICE.replace("choice", "intrusion") + 'picture = "map"', "can have no picture"),
        ("format = 99\nnew = 1", "^d.toml: format 99 comes from a newer tagstudy"),
        ("a = " + "[" * 5000, "not TOML"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_design_is_told_the_place_and_the_cure(text, message):
    with pytest.raises(InputError, match=message):
        parse_design(text, "d.toml")


def test_an_unknown_name_lists_the_presets():
    with pytest.raises(InputError, match="a preset: paper, topics"):
        load_design("topic")


def test_python_saves_a_file_for_the_command_line(tmp_path):
    given = {"questions": [{"key": "name", "kind": "name", "prompt": 'Say "what",\nin 東京?'}]}
    tagstudy.save_design(given, tmp_path / "d.toml")
    assert tagstudy.load_design(tmp_path / "d.toml") == tagstudy.load_design(given)


def test_the_example_in_the_docs_is_a_design():
    page = (Path(__file__).parents[3] / "docs/designs.md").read_text(encoding="utf-8")
    assert parse_design(page.split("```toml\n")[1].split("```")[0]).arm_keys == ("short", "long")
