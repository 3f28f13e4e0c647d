import re
from datetime import UTC, date, datetime

import pytest
from django.core.cache import cache
from django.test import Client
from django.utils import timezone

from evaluation.judging.admission.entrances import public_link
from evaluation.judging.admission.tokens import withdrawal_path
from evaluation.judging.steering.inclusion import bring_back, leave_out
from evaluation.judging.steering.lifecycle import close
from evaluation.judging.steering.privacy import erase_judge, purge_external_ids
from evaluation.judging.steering.withdrawal import TooLate, UnknownCode, withdraw
from evaluation.judging.views.withdrawing import MOST_WRONG_CODES
from evaluation.judging.work.importing import ImportedVote, import_votes
from evaluation.tasks import tend
from tests.support.ethics import reply, surveyed_study
from tests.support.forms import Browser
from tests.support.judging import check_books, judge_everything, labels, make_study, statuses

pytestmark = pytest.mark.django_db


def test_a_judge_withdraws_by_the_link_and_code_of_their_last_page():
    study = surveyed_study()
    other = judge_everything(study)
    last = reply(reply(Browser(public_link(study).path).press(), "old").press().press(), "no")
    last.go(last.path + "comment/", {"comment": "Mine"})
    code, link = re.findall('withdrawal-code"[^>]*>(.*?)</strong> <a href="(.*?)"', last.html)[0]
    assert Browser(link).press(code="AAAAAAAA").response.status_code == 400 and study.judgments.count() == 8
    for _ in range(2):
        assert "have been deleted" in Browser(link).press(code=f" {code[:4].lower()}-{code[4:]}").html
    last.go(last.path + "comment/", {"comment": "Again"})
    judge = study.judges.get(withdrawn=True)
    assert (judge.survey, judge.comment, judge.batches_sent) == ({}, "", 1) and code in last.html
    assert statuses(study) == statuses(other) and study.events.filter(kind="withdraw").count() == 1
    check_books(study)


def test_a_batch_still_open_in_a_tab_stores_nothing_afterwards():
    study = make_study(batch_size=2)
    browser = Browser(public_link(study).path).press().press().press()
    withdraw(study, study.judges.get().code)
    browser.press()
    assert not study.judgments.exists() and not study.assignments.exists()
    check_books(study)


@pytest.mark.parametrize("left_out", [False, True])
def test_stopped_items_reopen_and_nothing_brings_the_votes_back(left_out):
    study = make_study(stop="exact")
    judge = judge_everything(study, "none", external_id="ada")
    assert labels(study) == {False}
    if left_out:
        leave_out(judge)
    bring_back(withdraw(study, judge.code))
    vote = ImportedVote("ada", "text", study.items.first().pk, "none")
    assert import_votes(public_link(study), [vote]) == {"erased": 1}
    assert labels(study) == {None} and not study.judgments.exists() and study.judges.get().left_out
    check_books(study)


def test_a_code_works_in_its_own_study_alone_and_not_once_erased():
    study, other = make_study(), make_study()
    code = (judge := judge_everything(study)).code
    assert Browser(withdrawal_path(other)).press(code=code).response.status_code == 400
    erase_judge(judge)
    for typed in (code, "", "\0"):
        with pytest.raises(UnknownCode):
            withdraw(study, typed)


def test_the_last_day_lasts_until_it_has_ended_everywhere(monkeypatch):
    study = make_study(withdraw_until="2999-06-30")
    first, second = judge_everything(study), judge_everything(study)
    monkeypatch.setattr(timezone, "now", lambda: datetime(2999, 7, 1, 11, 59, tzinfo=UTC))
    withdraw(study, first.code)
    monkeypatch.setattr(timezone, "now", lambda: datetime(2999, 7, 1, 12, 0, tzinfo=UTC))
    with pytest.raises(TooLate, match="2999-06-30"):
        withdraw(study, second.code)
    assert study.protocol.last_day_to_withdraw(date(2999, 7, 1)) == date(2999, 7, 31)


def test_a_purge_keeps_the_promise_and_the_last_tie_goes_with_the_last_day(monkeypatch):
    study = make_study(judges=2)
    first, _ = judge_everything(study), judge_everything(study)
    close(study)
    purge_external_ids(study)
    purge_external_ids(study)
    tend()
    withdraw(study, first.code)
    assert statuses(study) == {"counted": 4}
    check_books(study)
    monkeypatch.setattr(timezone, "now", lambda: datetime(2999, 1, 1, tzinfo=UTC))
    tend()
    assert set(study.judges.values_list("code_hash", "code")) == {("", "")}


def test_an_address_that_guesses_codes_must_wait_and_others_need_not(request):
    request.addfinalizer(cache.clear)
    cache.clear()
    study = make_study()
    code, path = judge_everything(study).code, withdrawal_path(study)
    assert {Client().post(path, {"code": f"GUESS{n}"}).status_code for n in range(MOST_WRONG_CODES)} == {400}
    assert "Try again in ten minutes" in Client().post(path, {"code": code}).text and study.judgments.exists()
    assert Client(REMOTE_ADDR="192.0.2.7").post(path, {"code": code}).status_code == 200
    assert not study.judgments.exists()
