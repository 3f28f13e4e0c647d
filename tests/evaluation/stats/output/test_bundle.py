import io
import json
import zipfile

import polars as pl
import pytest

from evaluation.stats.evaluation import evaluate
from evaluation.stats.inputs.facts import JudgeFacts, StudyFacts
from evaluation.stats.inputs.settings import EvaluationSettings
from evaluation.stats.reproducing import reproduce
from tagstudy.common.errors import InputError
from tests.support.votes import clusters, simulated, votes


def members(bundle):
    archive = zipfile.ZipFile(io.BytesIO(bundle))
    return {name: archive.read(name).decode() for name in archive.namelist()}


def pack(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize(
    "settings", [EvaluationSettings(), EvaluationSettings(screen=True, stop="predictive", agreement=70)]
)
def test_a_bundle_gives_every_number_again_and_names_no_judge(tmp_path, settings):
    judgments, listed = simulated(clusters=8)
    judgments = pl.concat([judgments, judgments.head(3)]).with_columns(judge="A2WORKER" + pl.col("judge"))
    files = members(evaluate(judgments, listed, settings).bundle())
    assert not any("A2WORKER" in text for text in files.values())
    result = reproduce(pack(tmp_path / "bundle.zip", files))
    assert (result.differences, result.tables) == ([], len(result.evaluation.tables))


def test_a_studys_bundle_keeps_its_rules_but_not_why_a_judge_was_left_out(tmp_path):
    facts = StudyFacts(panel=3, judges={"text3": JudgeFacts(left_out="my cousin Ann")})
    timed = votes("yyy", "yn").with_columns(seconds=2.5)
    files = members(evaluate(timed, clusters(None, None), facts=facts, left_out=votes("...n", "...y")).bundle())
    assert not any("Ann" in text for text in files.values())
    result = reproduce(pack(tmp_path / "bundle.zip", files))
    assert not result.differences and result.evaluation.labels["relevant"].to_list() == [1, None]


def test_a_changed_vote_is_found(tmp_path):
    files = members(evaluate(votes("yyyyn")).bundle())
    files["judgments.csv"] = files["judgments.csv"].replace("specific", "none", 1)
    differences = reproduce(pack(tmp_path / "bundle.zip", files)).differences
    assert "labels: row 1, yes: the bundle has 4, and now it is 3" in differences


@pytest.mark.parametrize(
    ("format", "column", "is_found"), [(3, "p_judges", 0), (3, "difference", 1), (4, "p_judges", 1)]
)
def test_an_earlier_bundle_may_differ_only_in_its_intervals_and_tests(tmp_path, format, column, is_found):
    files, name = members(evaluate(*simulated(clusters=3)).bundle()), "results/picture_effect.csv"
    files["manifest.json"] = json.dumps(json.loads(files["manifest.json"]) | {"format": format})
    files[name] = pl.read_csv(files[name].encode()).with_columns(**{column: 0.123}).write_csv()
    result = reproduce(pack(tmp_path / "bundle.zip", files))
    assert (len(result.differences), result.with_intervals) == (is_found, format == 4)


@pytest.mark.parametrize(("files", "cause"), [({}, "no intact bundle"), ({"manifest.json": '{"format": 9}'}, "newer")])
def test_other_zip_files_are_refused(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        reproduce(pack(tmp_path / "bundle.zip", files))
