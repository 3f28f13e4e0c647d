import pytest

from evaluation.judging.steering.inclusion import leave_out
from evaluation.judging.steering.lifecycle import close
from evaluation.judging.work.batches import take_batch
from evaluation.stats.inputs.facts import ArmFlow
from evaluation.studies.drafting import launch, problems
from evaluation.studies.results import evaluate_study, snapshot
from tagstudy.common.errors import InputError
from tests.support.judging import judge_everything, make_study, new_judge, send
from tests.support.studies import text_draft

pytestmark = pytest.mark.django_db


def test_the_flow_tells_who_had_a_draw_who_left_and_who_was_left_out():
    study = make_study(judges=1, arms=["text", "visual"])
    first = judge_everything(study)
    new_judge(study)
    second = judge_everything(study)
    leave_out(first)
    close(study)
    assert snapshot(study).facts.flow == {
        first.arm: ArmFlow(joined=1, randomised=1, left_out=1),
        second.arm: ArmFlow(joined=2, only_open_arm=2, dropped_out=1),
    }
    assert "Of 3 people who consented, 1 got an arm at random" in evaluate_study(study).methods_paragraph


def test_a_main_comparison_that_cannot_be_made_holds_up_the_launch():
    study = text_draft(main_comparisons=["geo: visual vs text"])
    assert "Name two of the arms (text)" in problems(study)[0]
    with pytest.raises(InputError, match="main comparison"):
        launch(study)


def test_the_findings_on_one_arm_keep_its_own_panels_when_the_other_arm_loses_a_judge():
    study = make_study(judges=2, agreement=50, arms=["text", "visual"])
    judges = [new_judge(study) for _ in range(4)]
    for arm in study.protocol.arms:
        for judge, choice in zip([each for each in judges if each.arm == arm], ("specific", "none"), strict=True):
            send(take_batch(judge), choice)
    close(study), leave_out(next(judge for judge in judges if judge.arm == "visual"))
    result = evaluate_study(study)
    assert set(result.shares.filter(arm="text").select("share", "common_share").rows()) == {(1, 0.5)}
    assert "Judges in the text arm found relevant 100%" in str(result.findings)
