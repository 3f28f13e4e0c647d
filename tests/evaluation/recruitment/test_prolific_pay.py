"""What can happen to pay on Prolific alone: time-outs that are not final, top-ups and refusals."""

from decimal import Decimal

import pytest

from evaluation.judging.work.batches import take_batch
from evaluation.recruitment import ledger, payments, postings
from evaluation.recruitment.models import Payment
from evaluation.services.fakes.web import as_json
from evaluation.studies.live import progress
from evaluation.studies.results import evaluate_study
from tagstudy.common.errors import InputError
from tests.support.judging import send, statuses
from tests.support.recruiting import REASON

DECIDE = "POST submissions/ID/transition"


@pytest.fixture
def service_name():
    return "prolific"


def timed_out(desk, **terms):
    desk.start(**terms)
    judge = desk.work(1, batches=1)
    desk.time_out(1), desk.round()
    return judge


def approve_on_the_site(desk):
    for submission in desk.fake.submissions:
        desk.fake.on_decide({"action": "APPROVE"}, submission)


def test_someone_who_timed_out_is_paid_once_though_approved_on_the_site_too(desk):
    judge = timed_out(desk)
    assert desk.posting.submissions.get().remark == "Timed out, and sent 1 of 2 batches"
    assert not payments.awaiting_review(desk.posting)
    with pytest.raises(InputError, match="pay them twice"):
        desk.bonus(standing="timed_out")
    assert payments.reject(desk.posting, desk.ids(), REASON) == payments.mark_paid(desk.posting, desk.ids()) == 0
    payments.approve(desk.posting, desk.ids()), desk.round()
    assert (desk.states(), statuses(judge)) == ({"paid": 1}, {"counted": 2})
    assert progress(desk.study).dropped_out == 0
    methods = evaluate_study(desk.study).methods_paragraph
    assert "came by Prolific. A posting on Prolific offered £1.07 for 2 batches, estimated at 3 minutes" in methods
    assert "to people in US with an approval rate of at least 95%." in methods
    approve_on_the_site(desk), desk.round()
    assert [(line.kind, line.amount) for line in desk.fake.books] == [("reward", 107)]
    desk.check_books()


def test_a_time_out_left_unpaid_stays_so_until_it_is_completed(desk):
    judge = timed_out(desk)
    assert payments.cancel(desk.posting, desk.ids()) == 1
    desk.round()
    assert desk.states() == {"cancelled": 1}
    desk.leave(1, code=judge.code), desk.round()
    assert desk.states() == {"owed": 1}


def test_a_time_out_that_is_then_returned_is_owed_its_share(desk):
    timed_out(desk)
    desk.fake.give_back(desk.person(1)), desk.round(), desk.round()
    assert [(line.kind, line.state, str(line.amount)) for line in desk.payments()] == [
        ("reward", "cancelled", "1.07"),
        ("work", "owed", "0.54"),
    ]


def test_a_time_out_gave_its_place_back_so_paying_it_needs_room_under_the_cap(desk):
    timed_out(desk, budget=None)
    assert ledger.committed(desk.posting.budget) == desk.posting.budget.cap
    with pytest.raises(InputError, match="budget cap"):
        desk.approve_all()


def test_someone_whose_batches_were_paid_as_a_bonus_is_not_approved_with_the_rest(desk):
    desk.start()
    judge = desk.work(1)
    desk.round()
    Payment.objects.create(submission=desk.posting.submissions.get(), kind="work", amount=1, state="paid")
    desk.time_out(1), desk.round()
    assert not desk.payments(kind="reward")
    desk.leave(1, code=judge.code), desk.round()
    assert desk.states(kind="reward") == {"owed": 1} and not payments.awaiting_review(desk.posting)


def test_a_batch_that_arrives_after_a_time_out_adds_no_second_payment(desk):
    desk.start()
    in_hand = take_batch(desk.work(1, batches=1))
    desk.time_out(1), desk.round(), send(in_hand), desk.round()
    assert (desk.payments().get().kind, desk.posting.submissions.get().remark) == (
        "reward",
        "Timed out, and sent 2 of 2 batches",
    )


def test_top_ups_reach_the_ledger_and_the_budget_once(desk):
    posting = desk.start()
    desk.complete(1), desk.round(), desk.approve_all(), desk.complete(2)
    desk.fake.take_minutes(posting.listing_id, 14)
    assert "under Prolific's minimum" in desk.round().problem
    postings.pause(posting), desk.round()
    assert desk.round().problem.count("minimum") == 1
    desk.fake.top_up(posting.listing_id, 33)
    desk.round(), desk.round()
    assert (posting.problem, desk.payments(kind="top_up").get().amount) == ("", Decimal("0.33"))
    # One paid, one waiting and one open place, each at 1.07 + 0.36 and 0.33 + 0.11.
    assert ledger.committed(posting.budget) == 3 * Decimal("1.87")
    desk.approve_all(), desk.round()
    desk.fake.top_up(posting.listing_id, 30), desk.round()
    assert [str(line.amount) for line in desk.payments(kind="top_up")] == ["0.33", "0.33", "0.30", "0.30"]
    desk.check_books()


def test_each_approval_is_sent_once_by_the_call_that_is_safe_to_repeat(desk):
    desk.start()
    desk.complete(1), desk.complete(2), desk.round(), desk.approve_all()
    calls = []
    desk.fakes.intercept = lambda name, request, carry_out: calls.append(name) or carry_out()
    desk.round(), desk.round()
    assert [name for name in calls if name.startswith("POST")] == [DECIDE] * 2
    assert desk.states() == {"paid": 2}


def test_the_reason_for_refusing_a_rejection_is_kept(desk):
    desk.start()
    desk.complete(1), desk.round(), payments.reject(desk.posting, desk.ids(), REASON)
    refusal = as_json({"error": {"detail": "The study has reached its rejection limit."}}, 400)
    desk.fakes.intercept = lambda name, request, carry_out: refusal if name == DECIDE else carry_out()
    desk.round(), desk.round()
    assert "reached its rejection limit" in desk.payments(state="owed").get().problem
