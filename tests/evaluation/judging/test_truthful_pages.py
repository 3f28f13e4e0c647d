"""A judge's pages say what will become of their answers, and keep the answer that was meant."""

import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from evaluation.judging.admission.entrances import public_link
from evaluation.judging.steering import lifecycle
from evaluation.judging.steering.inclusion import leave_out
from evaluation.judging.steering.privacy import erase_judge
from evaluation.judging.tally.leases import expire_leases
from evaluation.judging.work.batches import take_batch
from evaluation.judging.work.saving import clock
from tests.support.forms import Browser
from tests.support.judging import check_books, judge_everything, make_study, new_judge, run_out, send, statuses

pytestmark = pytest.mark.django_db
HELD = "held for you"


def consented(study):
    return Browser(public_link(study).path).press()


def at_batch(study):
    return consented(study).press()


def script(browser, step="save/", **fields):
    """Post as the page's script does. `answer_1` stands for `answer-1`."""
    fields = {name.replace("_", "-"): value for name, value in fields.items()}
    return Client().post(browser.form()[0] + step, fields, headers={"Accept": "application/json"})


def checked(browser):
    return dict(re.findall(r'name="([\w-]+)" value="(\w+)" checked', browser.go(browser.path).html))


def lose_the_places(study):
    run_out(study.assignments.get())
    judge_everything(study)


@pytest.mark.parametrize("event", [lifecycle.close, lose_the_places])
def test_a_batch_that_cannot_count_says_so_before_and_after_sending(event):
    study = make_study(judges=1)
    browser = at_batch(study)
    assert HELD in browser.html and HELD in script(browser).json()["lease"]["text"]
    event(study)
    lease = script(browser, answer_1="none").json()["lease"]
    assert not lease["seconds"] and "count" in lease["text"]
    assert lease["text"] in browser.go(browser.path).html and HELD not in browser.html
    assert "Your answers do not count" in browser.press().html and statuses(study)["late"] == 4
    check_books(study)


def test_a_batch_that_counts_in_part_says_so():
    study = make_study(judges=1)
    browser = at_batch(study)
    run_out(study.assignments.get())
    other = new_judge(study)
    other.study.protocol_json["batch_size"] = 1  # only this judge's copy
    send(take_batch(other))
    assert HELD not in browser.go(browser.path).html
    assert "Some of your answers do not count" in browser.press().html


def test_nothing_is_promised_to_a_judge_who_is_left_out():
    study = make_study()
    browser = at_batch(study)
    leave_out(study.judges.get())
    assert HELD not in script(browser, answer_1="none").json()["lease"]["text"] + browser.go(browser.path).html


def test_an_answer_wins_back_free_places_but_not_after_stopping():
    study = make_study()
    browser = at_batch(study)
    run_out(study.assignments.get())
    expire_leases()
    assert not script(browser).json()["lease"]["seconds"]
    assert script(browser, answer_1="none").json()["lease"]["seconds"]
    script(browser, "", then="leave")
    assert not script(browser, answer_1="none").json()["lease"]["seconds"]
    assert study.judges.get().finished_at
    check_books(study)


def test_changes_to_a_batch_sent_elsewhere_are_refused_and_a_double_click_is_not():
    study = make_study(batch_size=2, repeats_per_batch=1)
    tab = at_batch(study)
    first, changed = tab.form(**{"answer-1": "general"}), tab.form("none")
    assert Browser(tab.path).go(*first).heading == "Batch 2"
    assert script(tab, answer_1="none").status_code == 409
    assert "were not kept" in tab.go(*changed).html
    assert tab.go(*first).heading == "Batch 2"
    assert not study.judgments.filter(choice="none").exists()


def test_an_erased_judge_is_told_that_it_is_over():
    study = make_study()
    browser = at_batch(study)
    erase_judge(study.judges.get())
    assert script(browser, answer_1="none").status_code == 404
    assert browser.press().heading == "This page has ended" and "again" not in browser.html
    assert Browser("/j/w/made.up/").heading == "This link does not work"


def test_no_work_is_left_only_when_none_is():
    study = make_study(judges=1)
    holder, waiting = consented(study), consented(study)
    holder.press()
    assert "Some may come free" in waiting.press().html
    lifecycle.pause(study)
    assert "is paused" in waiting.go(waiting.path).html
    lifecycle.resume(study)
    run_out(study.assignments.get())
    assert "Judge more" in waiting.go(waiting.path).html and "no work left" not in waiting.html
    holder.press()
    assert "no work left" in waiting.go(waiting.path).html
    lifecycle.close(study)
    assert "has closed" in waiting.go(waiting.path).html


def test_the_answer_given_last_stands_whenever_it_arrives():
    browser, now = at_batch(make_study(2)), clock()
    script(browser, answer_1="general", at_answer_1=now - 1000)
    old = {"answer_1": "none", "at_answer_1": now - 2000, "answer_2": "none", "at_answer_2": now - 2000}
    assert script(browser, **old).json()["answers"] == {"answer-1": "general", "answer-2": "none"}
    assert "next" not in script(browser, "", **old).json()
    script(browser, answer_2="general", at_answer_2=now + 10**9)  # a time to come counts as now
    assert Client().post(browser.form()[0] + "save/", {"answer-2": "specific"}).status_code == 204
    assert script(browser, "", then="leave", **old).json() == {"next": browser.path}
    browser.go(browser.path).press()
    assert checked(browser) == {"answer-1": "general", "answer-2": "specific"}


@pytest.mark.parametrize("step", ["", "save/"])
def test_an_answer_to_no_item_is_refused(step):
    assert script(at_batch(make_study(2)), step, answer_3="none").status_code == 400


def test_a_pause_after_consent_skips_no_instructions():
    study = make_study(worked_examples=1)
    browser = consented(study)
    lifecycle.pause(study)
    for _ in range(2):
        assert "Example 1" in browser.press().html and "is paused" in browser.html
    lifecycle.resume(study)
    assert browser.press().heading == "Batch 1"


def test_practice_answers_outlive_a_reload_until_they_are_sent():
    study = make_study(practice_items=2)
    browser = at_batch(study)
    script(browser, answer_1="none", answer_9="none")
    assert checked(browser) == {"answer-1": "none"}
    assert script(browser, "", answer_2="specific").json() == {"next": browser.path}
    assert script(browser, answer_1="specific").status_code == 409
    assert browser.go(browser.path).heading == "Practice: 1 of 2 right"
    assert study.judges.get().practice_answers == {}


@pytest.fixture
def wait(monkeypatch):
    def minutes(count):
        then = timezone.now() + timedelta(minutes=count)
        monkeypatch.setattr(timezone, "now", lambda: then)

    return minutes


def test_idle_joins_give_way_one_at_a_time_and_only_when_their_places_are_wanted(wait):
    study = make_study(judges=3)
    working, *idle = [at_batch(study) for _ in range(3)]
    assert Browser(public_link(study).path).heading == "No work at the moment"
    script(working, answer_1="none")
    wait(2.1)
    expire_leases()
    newcomer = consented(study)
    assert study.assignments.filter(state="leased").count() == 3
    assert newcomer.press().heading == "Batch 1" and newcomer.press().heading == "Thank you"
    assert [HELD in each.go(each.path).html for each in (working, *idle)] == [True, False, True]
    idle[1].press()
    assert statuses(study) == {"counted": 8}
    assert Browser(public_link(study).path).heading == "No work at the moment"
    wait(3)
    assert at_batch(study).heading == "Batch 1"  # one answer does not hold the places for long
    check_books(study)


def test_a_judge_who_has_sent_a_batch_keeps_the_whole_lease(wait):
    study = make_study(judges=1, batch_size=2)
    at_batch(study).press()
    wait(29)
    assert Browser(public_link(study).path).heading == "No work at the moment"


def test_a_judge_without_scripts_keeps_the_whole_lease_of_their_first_batch(wait):
    study = make_study(judges=1)
    browser = at_batch(study)
    (sheet,) = re.findall('<noscript><link rel="stylesheet" href="(.*?)"', browser.html)
    assert Client().get(sheet)["Content-Type"] == "text/css"
    wait(29)
    assert Browser(public_link(study).path).heading == "No work at the moment"
    browser.press()
    assert statuses(study) == {"counted": 4}
