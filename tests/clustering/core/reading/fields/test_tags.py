import json
from itertools import pairwise, product

import polars as pl
import pytest

from tagstudy.common.errors import InputError
from tests.support.reading import read, refusal, with_columns, write


def tags(frame, **options):
    return read(frame, **options)[0]["tags"].to_list()


@pytest.mark.parametrize(
    "cell",
    [
        "new york,café",
        " new york , café,",
        "new york;café",
        "new york、café",
        "new\u00a0york|café\x00",
        '"new york" café',
        "new+york,caf%C3%A9",
        '["new york", "caf\\u00e9"]',
        "['new york', 'café']",
        "[u'new york', u'caf\\xe9']",
        "[new york, café]",
        "['new york' 'café']",
        '{"new york",café}',
        'c("new york", "café")',
        "[{'text': 'new york', 'indices': [0, 9]}, {'text': 'café'}]",
        "{'tag': [{'id': '1', 'raw': 'New York', '_content': 'new york'}, {'_content': 'café'}]}",
        "<new york><café>",
        "new york:0.91,café:1",
        "new york: 12; café: 3",
        "new york (0.91)|café (85%)",
        "[('new york', 0.91), ('café', 0.5)]",
        "((0.91, 'new york'), (0.5, 'café'))",
        '[["new york", 0.91], ["café", 0.5]]',
        "{'new york': 0.91, 'café': 0.5}",
        "Counter({'new york': 3, 'café': 1})",
        "[{'label': 'new york', 'score': 0.91}, {'label': 'café', 'score': 0.5}]",
        "[{'description': 'new york', 'mid': '/m/1'}, {'description': 'café'}]",
        "[{'name': 'new york', 'description': 'a city'}, {'name': 'café', 'description': 'a place'}]",
        "dict_keys(['new york', 'café'])",
        "array(['new york', 'café'], dtype='<U8')",
        "frozenset({'new york', 'café'})",
        "WrappedArray(new york, café)",
        'list("new york", "café")',
        repr([b"new york", "café".encode()]),
        "[Tag('new york'), Tag('café')]",
        "[Tag(id='1', text='new york'), Tag(id='2', text='café')]",
        "Tag(name='new york'), Tag(name='café')",
        "[<Tag: new york>, <Tag: café>]",
        "<QuerySet [<Tag: new york>, <Tag: café>]>",
        "'new york', 'café'",
        '"new york";"café"',
        repr("new york,café".encode()),
        ["#new york", None, " café"],
    ],
    ids=str,
)
def test_tags_as_people_write_them(cell):
    assert tags(with_columns(tags=[cell, None])) == [["new york", "café"], []]


def test_python_lists_keep_their_apostrophes_and_commas():
    assert tags(with_columns(tags=[repr(["it's", "a, b", 'say "x"']), "[]"])) == [["it's", "a, b", 'say "x"'], []]


def test_a_number_is_a_weight_only_where_nearly_every_tag_has_one():
    found, records = read(with_columns(tags=["fog:0.9 sea:0.25"] * 9 + ["john3:16 sea"]))
    assert found["tags"].to_list()[8:] == [["fog", "sea"], ["john3:16", "sea"]]
    assert "Tags: 'tags' (split at spaces; the number after each is left off)" in records.describe()
    assert tags(with_columns(tags=["john3:16", "fog sea"])) == [["john3:16"], ["fog", "sea"]]
    assert tags(with_columns(tags=["Heat (1995)|year:1995"])) == [["Heat (1995)", "year:1995"]]


@pytest.mark.parametrize("name", ["photos.json", "photos.jsonl"])
def test_json_pairs_of_tag_and_weight_give_their_tags(tmp_path, name):
    record = json.dumps({"user": "ann", "tags": [["fog", 0.9], ["sea", 0.5]]})
    assert tags(write(tmp_path, record if name.endswith("l") else f"[{record}]", name)) == [["fog", "sea"]]


def test_any_white_space_parts_tags():
    assert tags(with_columns(tags=["a  b\tc\nd\u3000e ", "c++ 50%25"])) == [list("abcde"), ["c++", "50%25"]]


def test_one_spelling_holds_for_the_whole_file():
    assert tags(with_columns(tags=["a,b", "c,d", "golden gate"]))[2] == ["golden gate"]
    assert tags(with_columns(tags=["a b c d"] * 9 + ["geo:lat=3,5 e"]))[9] == ["geo:lat=3,5", "e"]


@pytest.mark.parametrize(
    ("columns", "flag", "first"),
    [
        ({"tags": ["a, b; c", "d, e; f"]}, "semicolon", ["a, b", "c"]),
        ({"tags": ["a b c d"] * 3 + ["a, b"] * 2}, "space", list("abcd")),
        ({"tag": ["golden gate", "fog"]}, "whole", ["golden gate"]),
        ({"tags": ["golden gate/fog", "a/b/c", "d"]}, "slash", ["golden gate", "fog"]),
        ({"tags": ["places/usa", "nature/fog"]}, "whole", ["places/usa"]),
    ],
)
def test_tags_that_split_two_ways_need_the_flag(columns, flag, first):
    frame = pl.DataFrame(columns).with_columns(user=pl.lit("ann"))
    assert f"--tag-separator {flag}" in refusal(frame)
    assert tags(frame, tag_separator=flag)[0] == first


def test_numbered_columns_hold_one_tag_each():
    frame = pl.DataFrame({"user": ["a", "b"], "Tag 1": ["old town", "x"], "Tag 2": ["river", "NA"]})
    assert tags(frame) == [["old town", "river"], ["x"]]


def test_hashtags_come_out_of_text_in_any_script():
    frame = pl.DataFrame({"user": ["a", "b"], "caption": ["Up #early#नमस्ते, it&#39;s ＃雪! # no", "nothing"]})
    assert tags(frame) == [["early", "नमस्ते", "雪"], []]


def test_na_means_no_tags_only_where_no_cell_is_empty():
    assert tags(with_columns(tags=["a b", "NA", "null"])) == [["a", "b"], [], ["null"]]
    assert tags(with_columns(tags=["a b", "NA", ""])) == [["a", "b"], ["NA"], []]


def test_na_is_a_tag_where_it_also_stands_beside_others():
    assert tags(with_columns(tags=["a NA", "NA", "None"])) == [["a", "NA"], ["NA"], []]


@pytest.mark.parametrize("mark", ["NA", "nan"])
def test_a_mark_that_fills_many_cells_alone_means_no_tags_and_is_named(mark):
    found, records = read(with_columns(tags=["a b", mark] * 20 + [""]))
    assert found["tags"].to_list() == [["a", "b"], []] * 20 + [[]]
    assert f"Tags: 'tags' (split at spaces; '{mark}' means no tags)" in records.describe()


def test_hashtags_come_out_of_text_saved_as_bytes():
    frame = pl.DataFrame({"user": ["a", "b"], "text": [repr("it's #café\n#雪…".encode()), "b''"]})
    assert tags(frame) == [["café", "雪"], []]


def test_a_place_in_a_web_page_is_no_hashtag():
    assert tags(pl.DataFrame({"user": ["a"], "text": ["#fog at https://example.org/bay#map #sea"]})) == [["fog", "sea"]]


def test_a_hashtag_is_the_same_with_and_without_its_sign():
    assert tags(pl.DataFrame({"user": ["a", "b"], "hashtags": ["#fog, #sea", "fog"]})) == [["fog", "sea"], ["fog"]]


def test_a_venue_category_is_one_tag():
    frame = pl.DataFrame({"userId": [1], "venueCategoryId": ["4bf5"], "venueCategory": ["Arts & Crafts Store"]})
    assert tags(frame) == [["Arts & Crafts Store"]]


@pytest.mark.parametrize(
    "mark", [" - ", "::", " / ", " > ", " + ", "•", " · ", "~", "--", "\\", "+", ":", " & ", "__", "^"]
)
def test_an_unknown_mark_between_tags_stops_the_reading_until_it_is_named(mark):
    lists = [["fog", "sea"], ["pier", "dune", "well-lit"], ["gull"]]
    frame = with_columns(tags=[mark.join(each) for each in lists])
    assert f"--tag-separator '{mark}'" in refusal(frame)
    assert tags(frame, tag_separator=mark) == lists


@pytest.mark.parametrize("mark", ["] [", "][", ") (", "}{"])
def test_tags_in_brackets_of_their_own_need_the_flag(mark):
    frame = with_columns(tags=[f"{mark[-1]}old town{mark}fog{mark[0]}"] * 2 + [f"{mark[-1]}sea{mark[0]}"])
    assert f"--tag-separator '{mark}'" in refusal(frame)
    assert tags(frame, tag_separator=mark)[1:] == [["old town", "fog"], ["sea"]]


@pytest.mark.parametrize("cell", ["geo:lat=3 uploaded:by=me", "new-york", "it's o.k. b&w", "tag_1_2", "c++ java"])
def test_marks_inside_tags_join_nothing(cell):
    assert tags(with_columns(tags=[cell] * 3)) == [cell.split()] * 3


def test_hashtags_come_out_of_html():
    link = '<a href="https://social.example/tags/{0}#top" class="mention hashtag">#<span>{0}</span></a>'
    posts = [f"<p>I <3 {link.format('fog')}<br>and</p><p>{link.format('雪')}</p>", '<p style="color: #fff">#sea</p>']
    assert tags(pl.DataFrame({"account_id": [1, 2], "content": posts})) == [["fog", "雪"], ["sea"]]


def test_too_many_tags_are_refused():
    assert "row 2: this record has more than the limit of 1,000 tags" in refusal(with_columns(tags=["a", "b " * 1001]))


def test_records_without_any_tag_are_refused():
    assert "no record has a tag" in refusal(with_columns(tags=["", ""]))


WORDS = ["".join(letters) for letters in product("bcdfg", "aeiou", "lm")]


def test_names_of_two_words_stay_whole_under_any_heading():
    species = [f"{WORDS[number % 8]}us {word}ensis" for number, word in enumerate(WORDS)]
    cells = [*species, "Vulpes vulpes", "macropus", "canis lupus dingo"] * 3
    found, records = read(with_columns(tags=cells))
    assert found["tags"].to_list() == [[cell] for cell in cells]
    assert "Tags: 'tags' (one tag in each cell)" in records.describe()


@pytest.mark.parametrize(
    "pairs",
    [pairwise(WORDS), product(WORDS[:8], WORDS[8:]), product(["zion"], WORDS)],
    ids=["in either order", "each place with each theme", "one place"],
)
def test_two_tags_in_every_cell_are_still_two(pairs):
    lists = list(map(list, pairs)) * 3
    assert tags(with_columns(tags=list(map(" ".join, lists)))) == lists


def test_cells_that_are_only_much_like_names_need_a_choice():
    places = [f"{WORDS[number % 8]}land {word}" for number, word in enumerate(WORDS)]
    cells = places + [cell.replace(" ", " park ") for cell in places[:20]]
    with pytest.raises(InputError, match="--tag-separator space or --tag-separator whole"):
        read(with_columns(tags=cells * 3))


@pytest.mark.parametrize(("mark", "word"), [("; ", "semicolon"), ("|", "bar")])
def test_a_few_lists_among_names_are_not_taken_for_names(mark, word):
    species = [f"{WORDS[number % 8]}us {each}ensis" for number, each in enumerate(WORDS)]
    with pytest.raises(InputError, match=f"--tag-separator {word} or --tag-separator whole"):
        read(with_columns(tags=species * 3 + [mark.join(pair) for pair in pairwise(species[:9])]))
