import csv
import hashlib
import io
import re
import zipfile

import pytest
from django.urls import reverse
from django.utils.html import escape

import tagstudy
from evaluation.judging.steering import lifecycle
from evaluation.judging.steering.inclusion import bring_back, confirm_judge, leave_out
from evaluation.judging.steering.privacy import erase_judge
from evaluation.judging.steering.withdrawal import withdraw
from evaluation.judging.work.batches import finish, take_batch
from evaluation.judging.work.survey import answer_survey
from evaluation.stats.inputs.settings import EvaluationSettings
from evaluation.stats.reproducing import reproduce
from evaluation.studies import drafting
from evaluation.studies.board import board_html
from evaluation.studies.export import export_study
from evaluation.studies.live import progress
from evaluation.studies.results import evaluate_study
from evaluation.studies.setups import read_setup, setup_json, study_from_setup
from tests.support.api import Api
from tests.support.designs import EVERY_KIND
from tests.support.ethics import SURVEYED, surveyed_study
from tests.support.judging import judge_everything, make_draft, make_study, new_judge, send
from tests.support.studies import designed_study, text_draft

pytestmark = pytest.mark.django_db


def take_part(study, age, choice="specific", ai="no", language=""):
    answer_survey(judge := new_judge(study), "before", {"1": age, "2": language})
    while batch := take_batch(judge):
        send(batch, choice)
    finish(judge)
    answer_survey(judge, "after", {"1": ai})
    return judge


def departures(study, **settings):
    return evaluate_study(study, EvaluationSettings(**settings)).table("departures").frame["note"].to_list()


def test_the_export_holds_answers_by_pseudonym_the_plan_and_the_flow_and_evaluates_alike(tmp_path):
    study = surveyed_study(judges=4)
    young, minor = take_part(study, "young", language="=Català"), take_part(study, "minor")
    withdraw(study, (gone := take_part(study, "old")).code)
    take_part(study, "young", "none"), take_part(study, "old", "none"), take_part(study, "old", ai="yes")
    page = export_study(study, tmp_path)
    with (tmp_path / "survey.csv").open(encoding="utf-8-sig") as file:
        rows = {row["judge"]: list(row.values())[2:] for row in csv.DictReader(file)}
    assert rows[young.pseudonym] == ["judged", "young", "'=Català", "no"] and gone.pseudonym not in rows
    assert rows[minor.pseudonym] == ["not eligible", "minor", "", ""]
    flow = {"joined": 6, "ineligible": 1, "dropped_out": 0, "withdrew": 1, "left_out": 1, "analysed": 3}
    assert page.table("flow").frame.to_dicts() == [{"arm": "text"} | flow] and progress(study).dropped_out == 0
    split = page.table("by_answer").frame.filter(about="age", method="motion")
    assert split.select("answer", "judges", "mean", "difference").rows() == [
        ("young", 2, 0.5, None),
        ("old", 1, 0, -0.5),
    ]
    again = tagstudy.evaluate(tmp_path / "judgments.csv", tmp_path / "clusters.csv")
    assert all(again.table(name).frame.equals(page.table(name).frame) for name in ("by_answer", "departures"))
    digest = hashlib.sha256((tmp_path / "analysis_plan.txt").read_bytes()).hexdigest()
    assert digest == study.events.get(kind="launch").details["plan"] and digest in page.methods_paragraph
    assert reproduce(tmp_path / "bundle.zip").differences == []
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert not any(b"Catal" in bundle.read(name) for name in bundle.namelist())


def test_early_stopping_withholds_the_split():
    study = surveyed_study(stop="exact")
    take_part(study, "young", "none")
    split = evaluate_study(study).table("by_answer").frame
    assert split.height and not split["mean"].count() and split["note"].str.starts_with("Withheld").all()


def test_the_plan_stays_as_it_was_and_each_departure_is_listed():
    study = surveyed_study(judges=2, main_comparisons=["geo: motion vs cooccurrence"])
    plan = study.analysis_plan
    assert all(part in plan for part in ("geo: motion vs cooccurrence", "AI tool?” is left out", "with 2 judges"))
    cheat, first, second = take_part(study, "old", ai="yes"), take_part(study, "old"), take_part(study, "old")
    assert departures(study) == ["None."]
    assert (
        len(departures(study, agreement=60, screen=True, main_comparisons=["geo: motion vs mutual_information"])) == 3
    )
    leave_out(first), bring_back(first)
    assert departures(study) == ["None."]
    lifecycle.add_judges(study, 3), bring_back(cheat), leave_out(first), erase_judge(second), lifecycle.close(study)
    assert departures(study) == [
        "During the study the panel was raised from 2 to 3.",
        "The study has ended with 4 items neither full nor stopped.",
        "The researchers left out 1 judge by no rule of the plan.",
        "The analysis counts 1 judge whom the plan leaves out.",
        "The researchers erased the answers of 1 judge.",
    ]
    study.refresh_from_db()
    assert study.analysis_plan == plan and "by no rule of the plan" in evaluate_study(study).report_html()


def test_a_withdrawal_after_closing_is_no_departure_though_a_vote_was_confirmed_late():
    study = make_study(judges=2)
    first, late = judge_everything(study), judge_everything(study, external_id="W1", provisional=True)
    lifecycle.close(study)
    assert departures(study) == ["The study has ended with 4 items neither full nor stopped."]
    confirm_judge(late), withdraw(study, first.code)
    assert departures(study) == ["None."]
    assert "In the end the study had 4 items short" in evaluate_study(study).methods_paragraph


def test_a_planned_rule_for_checks_is_a_departure_until_it_is_followed():
    study = make_study(checks_per_batch=1, failed_checks=1, screen_judges=True)
    judge = judge_everything(study, "none")
    assert departures(study, screen=True) == ["The analysis counts 1 judge whom the plan leaves out."]
    leave_out(judge)
    assert departures(study, screen=True) == ["None."] and "The plan screens judges" in departures(study)[0]


def test_the_boards_document_has_every_page_and_item_of_each_arm_and_stores_nothing():
    texts = {"debriefing": "The <b>aim", "contact": "Room 12", "approval": "IRB-7"}
    extras = {"worked_examples": 1, "practice_items": 1, "checks_per_batch": 1}
    study = make_draft(5, design=SURVEYED, arms=["text", "visual"], **texts, **extras)
    html = board_html(study)
    arriving, text, visual, leaving = re.split("<h2>(?:Arriving|The task in|Leaving|Other pages)", html)[1:5]
    assert all(part in arriving for part in ("Room 12", "IRB-7", "I agree", "How old are you?"))
    assert "<img" not in text and visual.count('src="data:image/png') == 5 and "All in Paris." in text
    assert leaving.count("The &lt;b&gt;aim") == 6 and "Did you use an AI tool?" in leaving
    assert all(html.count(f">tag{number}<") >= 2 for number in range(5))
    assert "at most 5 items, which should take about 4 minutes" in html  # 2 of reading, and 11 things at 8 seconds
    ids = re.findall(' id="([^"]+)"', html)
    assert len(ids) == len(set(ids)) and not re.search('<script|<form|href="|src="(?!data:)', html)
    assert not study.judges.exists() and type(study).objects.get().state == "draft"


def test_questions_are_added_on_the_page_and_travel_with_clones_and_study_files(researcher, researcher_client):
    study = text_draft(researcher)
    drafting.revise(study, study.protocol.changed({"debriefing": "The aim", "withdraw_until": "2999-01-01"}))
    url = reverse("studies:ethics", args=[study.pk])
    age = {"stage": "before", "key": "age", "kind": "choice", "prompt": "Age?", "answers": "Under 18\r\n18–34\r\n"}
    assert "none of the answers" in researcher_client.post(url, age | {"screen_out": "Under 16"}).text
    researcher_client.post(url, age | {"screen_out": "under 18"})
    assert "Two questions" in researcher_client.post(url, age).text
    researcher_client.post(url, age | {"key": "spare", "stage": "after", "kind": "rating"})
    researcher_client.post(url + "remove/", {"key": "spare"})
    assert "Age?" in researcher_client.get(reverse("studies:download", args=[study.pk, "board.html"])).text
    drafting.launch(study)
    assert [(each.choices, each.screen_out) for each in study.protocol.design.survey()] == [
        (("under-18", "18-34"), ("under-18",))
    ]
    assert "froze" in researcher_client.post(url, age | {"key": "late"}).text
    from_file = study_from_setup(read_setup(io.BytesIO(setup_json(study).encode()), "study.json"))
    for copy in (from_file, drafting.clone_study(study)):
        assert (copy.protocol, copy.analysis_plan) == (study.protocol, "")
    drafting.revise(from_file, study.protocol.changed({"withdraw_until": "2001-01-01"}))
    assert "has passed" in drafting.problems(from_file)[0]


def test_an_editor_withdraws_for_a_judge_by_page_or_api(researcher, researcher_client):
    study = make_study()
    study.editors.add(researcher)
    first, second = judge_everything(study), judge_everything(study)
    researcher_client.post(reverse("studies:withdraw", args=[study.pk]), {"code": first.code})
    assert Api(researcher)("POST", f"/studies/{study.pk}/withdrawals", {"code": second.code})["withdrawn"]
    assert not study.judgments.exists()


def test_every_kind_of_question_reaches_the_document_and_the_split(researcher, researcher_client):
    study = designed_study(EVERY_KIND | {"before": SURVEYED["before"]}, researcher)
    assert all(escape(question.prompt) in board_html(study) for question in study.protocol.asked)
    split = evaluate_study(study).table("by_answer").frame
    assert set(split["question"]) == {each.key for each in study.protocol.asked if each.has_scores or each.has_labels}
    assert split.filter(measure="share preferred")["method"].n_unique() == 2
    assert "Less the others" in researcher_client.get(reverse("studies:section", args=[study.pk, "by-answer"])).text
