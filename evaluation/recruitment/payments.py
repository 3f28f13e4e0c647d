"""What a researcher can decide about pay. Nothing here calls a service, and nothing refuses pay by itself."""

from collections.abc import Collection
from decimal import Decimal
from typing import Any

from django.db.models import Q, QuerySet

from evaluation.recruitment import ledger
from evaluation.recruitment.models import Payment, Posting, Submission
from evaluation.recruitment.postings import check_now
from evaluation.recruitment.sending import record_work_paid
from evaluation.recruitment.submissions import PAID_ALREADY
from evaluation.recruitment.terms import LARGEST_PAYMENT
from evaluation.services.money import NOTHING, rounded, written
from tagstudy.accounts import audit
from tagstudy.common.errors import InputError
from tagstudy.database import change

Kind, State, Standing = Payment.Kind, Payment.State, Submission.Standing

SHORTEST_REJECTION, LONGEST_REASON = 100, 900


def awaiting_review(posting: Posting) -> QuerySet[Payment]:
    """Rewards that can be approved together. A time-out's, or one that would pay twice, must be chosen by itself."""
    rewards = ledger.payments_of(posting).filter(kind=Kind.REWARD, state=State.OWED, submission__rejection="")
    return rewards.exclude(ledger.TIMED_OUT | Q(submission__remark=PAID_ALREADY))


def open_to(posting: Posting, decision: str) -> QuerySet[Payment]:
    """The payments to which a decision, named as its function is, applies now."""
    posting.refresh_from_db(fields=["state"])
    undecided = Q(state__in=[State.OWED, State.FAILED], submission__rejection="")
    unsent = Q(state__in=[State.OWED, State.FAILED, State.UNKNOWN])
    # While the service is followed, it has the last word on rewards.
    ours = Q(pk__isnull=False) if posting.state == Posting.State.REMOVED else ~Q(kind=Kind.REWARD)
    conditions = {
        "approve": undecided,
        "reject": undecided & Q(kind=Kind.REWARD) & ~ledger.TIMED_OUT,
        "mark_paid": unsent & ours,
        "cancel": (unsent | Q(state=State.INTENDED)) & (ours | ledger.TIMED_OUT),
        "send_again": Q(state=State.UNKNOWN),
    }
    return ledger.payments_of(posting).filter(conditions[decision])


def approve(posting: Posting, payment_ids: Collection[int], user: Any = None) -> int:
    """Have the service pay these owed or failed payments. Returns how many; approving twice changes nothing."""
    with ledger.within_cap(posting):
        _require_service(posting)
        chosen = _chosen(posting, payment_ids, "approve")
        if any(payment.submission.standing == Standing.UNLISTED for payment in chosen):
            raise InputError(
                f"{posting.recruiter.title} cannot pay someone who submitted nothing there."
                " Pay them another way, and mark the payment as paid."
            )
        for payment in chosen:
            fee = payment.fee if payment.kind == Kind.REWARD else _bonus_fee(posting, payment.amount)
            ledger.move(payment, State.INTENDED, fee=fee)
        return _record(posting, "approve", user, chosen)


def reject(posting: Posting, payment_ids: Collection[int], reason: str, user: Any = None) -> int:
    """Refuse these rewards, with a reason that the people will read. Their votes still count."""
    if not SHORTEST_REJECTION <= len(reason := _plain(reason)) <= LONGEST_REASON:
        raise InputError(
            "A rejection harms a person's record at the service, and they will read your reason. "
            f"Say why, in {SHORTEST_REJECTION} to {LONGEST_REASON} characters."
        )
    with ledger.within_cap(posting):
        _require_service(posting)
        chosen = _chosen(posting, payment_ids, "reject")
        for payment in chosen:
            change(payment.submission, rejection=reason)
        return _record(posting, "reject", user, chosen)


def give_bonus(
    posting: Posting, submission_ids: Collection[int], amount: Decimal, reason: str, user: Any = None, *, key: str
) -> int:
    """Give each a bonus. `key` names this request: with the same key, nobody gets a second one."""
    if not (amount.is_finite() and 0 < amount <= LARGEST_PAYMENT and amount == rounded(amount)):
        raise InputError(f"A bonus is an amount in whole cents, from 0.01 to {LARGEST_PAYMENT}.")
    if not 0 < len(reason := _plain(reason)) <= LONGEST_REASON:
        raise InputError(f"Say what the bonus is for, in at most {LONGEST_REASON} characters.")
    with ledger.within_cap(posting):
        wanted, made = set(submission_ids), []
        rows = [row for row in posting.submissions.all() if row.pk in wanted]
        bonus = {"kind": Kind.BONUS, "amount": rounded(amount), "reason": reason, "state": State.OWED}
        if not posting.by_hand:
            _require_service(posting)
            if any(row.standing in (Standing.UNLISTED, Standing.WORKING) for row in rows):
                raise InputError(
                    "A bonus can go only to someone whose visit the service lists as over. "
                    "Wait until they have finished, or leave them out of this bonus."
                )
            if any(row.standing == Standing.TIMED_OUT for row in rows):
                raise InputError(
                    "Someone who timed out can still get their reward, so a bonus could pay them twice."
                    " Approve the reward first, or ask them to return the study."
                )
            bonus |= {"state": State.INTENDED, "fee": _bonus_fee(posting, amount)}
        for row in rows:
            reference = f"bonus-{posting.fingerprint(key, row.pk)[:24]}"
            payment, is_new = Payment.objects.get_or_create(reference=reference, submission=row, defaults=bonus)
            # A reason is blank once its person is forgotten.
            if payment.amount != amount or payment.reason not in (reason, ""):
                raise InputError(
                    f"This key already gave {row} another bonus, of {written(payment.amount, posting.currency)}."
                    " Nothing was changed. A new bonus needs a new key."
                )
            made += [payment] if is_new else []
        return _record(posting, "bonus", user, made)


def mark_paid(posting: Posting, payment_ids: Collection[int], user: Any = None) -> int:
    """Record that these were paid outside tagstudy or, if unknown, that the service did pay them."""
    with ledger.holding(posting.study_id):
        chosen = _chosen(posting, payment_ids, "mark_paid")
        for payment in chosen:
            fee = payment.fee if payment.state == State.UNKNOWN else NOTHING
            record_work_paid(posting, payment, user, by_hand=True, fee=fee)
        if chosen:
            check_now(posting)
        return len(chosen)


def cancel(posting: Posting, payment_ids: Collection[int], user: Any = None) -> int:
    """Decide that these are not to be paid. A reward that the service holds needs `reject`."""
    with ledger.holding(posting.study_id):
        chosen = _chosen(posting, payment_ids, "cancel")
        for payment in chosen:
            ledger.move(payment, State.CANCELLED)
        return _record(posting, "cancel_payment", user, chosen)


def send_again(posting: Posting, payment_ids: Collection[int], user: Any = None) -> int:
    """The researcher has looked at the service, and says that these unknown payments were not made."""
    with ledger.within_cap(posting):
        _require_service(posting)
        chosen = _chosen(posting, payment_ids, "send_again")
        for payment in chosen:
            ledger.move(payment, State.INTENDED)
        return _record(posting, "send_again", user, chosen)


def _chosen(posting: Posting, payment_ids: Collection[int], decision: str) -> list[Payment]:
    wanted = set(payment_ids)
    payments = open_to(posting, decision).select_related("submission__judge")
    return [payment for payment in payments if payment.pk in wanted]


def _require_service(posting: Posting) -> None:
    if posting.by_hand or posting.wanted == Posting.Wanted.REMOVED:
        raise InputError("No service pays for this posting. Pay another way, and mark the payments as paid.")


def _bonus_fee(posting: Posting, amount: Decimal) -> Decimal:
    return posting.payer.bonus_fee(amount, posting.reward, posting.fee)


def _plain(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _record(posting: Posting, action: str, user: Any, payments: list[Payment]) -> int:
    if payments:
        amount = sum(payment.amount for payment in payments)
        details = {"posting": posting.pk, "payments": len(payments), "amount": amount, "currency": posting.currency}
        audit.record(user, action, posting.study, **details)
        check_now(posting)
    return len(payments)
