"""What a researcher can ask of a posting."""

from decimal import Decimal
from typing import Any

from django.utils import timezone

from evaluation.judging.admission.entrances import open_to_accounts, set_active
from evaluation.judging.locking import changing_study
from evaluation.models import Entrance, Study
from evaluation.recruitment import ledger, tasks
from evaluation.recruitment.models import Budget, Payment, Posting, new_reference
from evaluation.recruitment.planning import Plan, obstacles, plan
from evaluation.recruitment.submissions import note_work_paid_by_hand
from evaluation.recruitment.terms import MOST_PLACES, HandTerms, Terms
from evaluation.services.money import written
from evaluation.services.paid import PRETEND_MODES
from tagstudy.accounts import audit
from tagstudy.common.errors import InputError
from tagstudy.database import change
from tagstudy.web.jobs import enqueue

Wanted, State = Posting.Wanted, Posting.State


def launch(
    study: Study,
    recruiter: str,
    terms: Terms,
    user: Any = None,
    *,
    confirmed_total: Decimal | None = None,
    address: str = "",
) -> Posting:
    """Start recruiting. Through a service that pays, `confirmed_total` must be the plan's total to the cent."""
    planned = plan(study, recruiter, terms, address=address)
    if planned.problems:
        raise InputError(" ".join(planned.problems))
    if planned.cap is not None and confirmed_total != planned.total:
        raise InputError(f"This posting costs {written(planned.total, planned.currency)}. Confirm that total to start.")
    mode, reference = planned.config.get("mode", ""), new_reference()
    with changing_study(study):
        if problems := obstacles(study, recruiter, mode):
            raise InputError(problems[0])
        entrance = _entrance(study, planned, reference)
        posting = Posting.objects.create(
            study=study,
            entrance=entrance,
            reference=reference,
            terms=terms.model_dump(mode="json"),
            url=planned.address + entrance.path,
            currency=planned.currency,
            fee=planned.fee,
            screen_out_pay=planned.screen_out_pay,
            screen_out_fee=planned.screen_out_fee,
            screen_out_places=planned.screen_out_places,
            minutes=planned.minutes,
            places=planned.judges,
            **(
                {"reward": terms.pay_per_batch, "batches": 1, "state": State.OPEN}
                if isinstance(terms, HandTerms)
                else {"reward": planned.reward, "batches": planned.batches, "budget": _budget(study, planned, terms)}
            ),
        )
        if posting.budget:
            ledger.check_cap(ledger.committed(posting.budget), posting.budget.cap, posting.currency)
        if mode in PRETEND_MODES:
            change(study, simulated=True)
        details = {"total": planned.total, "currency": planned.currency, "cap": planned.cap, "judges": planned.judges}
        _record(posting, "recruit", user, recruiter=recruiter, mode=mode or "by hand", **details)
    return posting


def pause(posting: Posting, user: Any = None) -> None:
    """Recruit nobody new. Those at work can finish."""
    _want(posting, Wanted.PAUSED, (Wanted.OPEN, Wanted.PAUSED), "pause_posting", user)


def resume(posting: Posting, user: Any = None) -> None:
    _want(posting, Wanted.OPEN, (Wanted.OPEN, Wanted.PAUSED), "resume_posting", user)


def end(posting: Posting, user: Any = None) -> None:
    """Stop for good. Its empty places go back to the budget once nobody is at work."""
    _want(posting, Wanted.ENDED, (Wanted.OPEN, Wanted.PAUSED, Wanted.ENDED), "end_posting", user)


def add_places(posting: Posting, places: int, user: Any = None) -> None:
    """Raise its places to `places`, at the same reward and within the cap."""
    with ledger.within_cap(posting):
        if posting.by_hand or posting.wanted not in (Wanted.OPEN, Wanted.PAUSED):
            raise InputError(
                "Only a Prolific or MTurk posting that has not ended can get more places. Start another instead."
            )
        if not posting.places < places <= MOST_PLACES:
            raise InputError(
                f"The posting already has {posting.places} places. "
                f"Give a number from {posting.places + 1} to {MOST_PLACES:,}."
            )
        posting.payer.check_growth(posting.places, places)
        change(posting, places=places, may_reopen=True)
        _record(posting, "add_places", user, places=places)


def clean_up(posting: Posting, user: Any = None) -> None:
    """Delete an ended and paid posting at its service, and stop following it. No bonus can be sent afterwards."""
    with ledger.holding(posting.study_id):
        posting.refresh_from_db()
        if not posting.is_over or ledger.payments_of(posting).filter(state__in=ledger.UNSETTLED).exists():
            raise InputError("End the posting and settle its payments before you clean it up.")
        change(posting, wanted=Wanted.REMOVED)
        _record(posting, "clean_up_posting", user)


def abandon(posting: Posting, user: Any = None) -> None:
    """Stop following a posting whose service is gone. What it still owes is left to settle by hand."""
    with ledger.holding(posting.study_id):
        posting.refresh_from_db()
        if not posting.failures:
            raise InputError(
                "The service still answers, so this posting may still bring people in. "
                "End the posting instead, so that it stops recruiting."
            )
        # Taking the lease away stops a round that is under way before its next call.
        change(posting, wanted=Wanted.REMOVED, state=State.REMOVED, lease="", at_work=0, failures=0, problem="")
        set_active(posting.entrance, False)
        for payment in ledger.payments_of(posting).filter(state__in=ledger.UNSETTLED):
            if payment.state == Payment.State.SENDING or payment.kind == Payment.Kind.REWARD:
                ledger.move(payment, Payment.State.UNKNOWN, problem="The service stopped answering.")
            elif payment.state == Payment.State.INTENDED:
                ledger.move(payment, Payment.State.OWED)
        _record(posting, "abandon_posting", user)


def check_now(posting: Posting) -> None:
    """Bring the posting up to date without waiting for its turn."""
    if posting.by_hand:
        note_work_paid_by_hand(posting)
    else:
        change(posting, due_at=timezone.now())
        enqueue(tasks.reconcile_one, posting.pk)


def _want(posting: Posting, wanted: str, allowed: tuple[str, ...], action: str, user: Any) -> None:
    with ledger.holding(posting.study_id):
        posting.refresh_from_db()
        if posting.wanted not in allowed:
            raise InputError("This posting has ended. Start another to recruit more judges.")
        change(posting, wanted=wanted, may_reopen=True, problem="")
        if posting.by_hand:
            set_active(posting.entrance, wanted == Wanted.OPEN)
            change(posting, state=wanted)
        _record(posting, action, user)


def _record(posting: Posting, action: str, user: Any, **details: Any) -> None:
    audit.record(user, action, posting.study, posting=posting.pk, **details)
    check_now(posting)


def _entrance(study: Study, planned: Plan, reference: str) -> Entrance:
    if planned.recruiter == "local":
        # An ended posting keeps its entrance, and with it its judges and their rate of pay.
        study.entrances.filter(recruiter="local", posting__isnull=False).update(label="Ended posting", active=False)
        return open_to_accounts(study)
    config = planned.config | ({"reference": reference} if "mode" in planned.config else {})
    return Entrance.objects.create(study=study, recruiter=planned.recruiter, config=config, label="Posting")


def _budget(study: Study, planned: Plan, terms: Terms) -> Budget:
    key = {"study": study, "currency": planned.currency, "real": planned.real}
    budget, _ = Budget.objects.get_or_create(**key, defaults={"cap": planned.cap})
    if cap := getattr(terms, "budget", None):
        change(budget, cap=cap)
    return budget
