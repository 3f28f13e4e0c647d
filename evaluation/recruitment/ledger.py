"""Sums of the ledger, the budget's cap, and the one way in which a payment changes state."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from evaluation.models import Study
from evaluation.recruitment.models import Budget, Payment, Posting, Submission
from evaluation.services.money import NOTHING, rounded, written
from tagstudy.accounts import audit
from tagstudy.common.errors import InputError
from tagstudy.database import change, writing

Kind, State = Payment.Kind, Payment.State

UNSETTLED = (State.OWED, State.INTENDED, State.SENDING, State.UNKNOWN, State.FAILED)
NEEDS_A_PERSON = (State.OWED, State.UNKNOWN, State.FAILED)
COUNTS_BY_POSTING = {
    "paid": Count("submissions__payments", filter=Q(submissions__payments__state=State.PAID)),
    "to_decide": Count("submissions__payments", filter=Q(submissions__payments__state__in=NEEDS_A_PERSON)),
}
LARGEST_CAP = Decimal(10_000_000)
TIMED_OUT = Q(submission__standing=Submission.Standing.TIMED_OUT)
# A reward that was handed in counts until the service drops it, since the service approves by itself in the end.
_COMMITTED = Q(state__in=[State.INTENDED, State.SENDING, State.UNKNOWN, State.PAID]) | (
    Q(kind=Kind.REWARD) & ~Q(state=State.CANCELLED) & ~TIMED_OUT
)


@dataclass
class Total:
    count: int = 0
    amount: Decimal = NOTHING
    fees: Decimal = NOTHING

    @property
    def cost(self) -> Decimal:
        return self.amount + self.fees


@contextmanager
def holding(study_id: int) -> Iterator[None]:
    """A transaction in which nobody else changes the study's money. Never call a service inside it."""
    with writing():
        list(Study.objects.select_for_update(no_key=True).filter(pk=study_id).values_list("pk"))
        yield


def payments_of(posting: Posting) -> QuerySet[Payment]:
    return Payment.objects.filter(submission__posting=posting)


def totals(payments: QuerySet[Payment]) -> dict[str, Total]:
    """By state. Added up here, because SQLite adds decimals as floats."""
    sums: dict[str, Total] = defaultdict(Total)
    for state, amount, fee, count in payments.order_by().values_list("state", "amount", "fee").annotate(n=Count("pk")):
        sums[state].count += count
        sums[state].amount += count * amount
        sums[state].fees += count * fee
    return sums


def committed(budget: Budget) -> Decimal:
    """What is paid, may be paid, or is set aside for places that people can still take."""
    payments = Payment.objects.filter(_COMMITTED, submission__posting__budget=budget)
    rewards = payments.filter(kind=Kind.REWARD).order_by().values_list("submission__posting")
    # Someone who timed out has given their place back.
    places_taken = dict(rewards.exclude(TIMED_OUT).annotate(Count("pk")))
    not_topped_up = dict(rewards.exclude(state=State.PAID).annotate(Count("pk")))
    total = sum((each.cost for each in totals(payments).values()), NOTHING)
    for posting in budget.postings.all():
        total += not_topped_up.get(posting.pk, 0) * posting.top_up_cost
        if not posting.is_over:
            total += max(posting.places - places_taken.get(posting.pk, 0), 0) * posting.place_cost
            total += screen_outs_left(posting) * (posting.screen_out_pay + posting.screen_out_fee)
    return total


def screen_outs_left(posting: Posting) -> int:
    """How many more people the service would screen out, and pay, by itself."""
    if not posting.screen_out_places:
        return 0
    used = posting.submissions.filter(standing=Submission.Standing.SCREENED_OUT, payments__kind=Kind.SCREEN_OUT)
    return max(posting.screen_out_places - used.distinct().count(), 0)


@contextmanager
def within_cap(posting: Posting) -> Iterator[None]:
    """Hold the study, and undo the block if it raised what is committed to more than the cap."""
    with holding(posting.study_id):
        budget = Budget.objects.filter(pk=posting.budget_id or 0).first()
        before = committed(budget) if budget else NOTHING
        posting.refresh_from_db()
        yield
        if budget and (after := committed(budget)) > before:
            check_cap(after, budget.cap, budget.currency)


def check_cap(needed: Decimal, cap: Decimal, currency: str) -> None:
    if needed > cap:
        raise InputError(
            f"That would commit {written(needed, currency)} in all, and the study's budget cap is"
            f" {written(cap, currency)}. Nothing was changed. Spend less, or raise the cap on the Recruiting tab."
        )


def set_cap(budget: Budget, cap: Decimal, user: Any = None) -> None:
    if not (cap.is_finite() and 0 <= cap <= LARGEST_CAP and cap == rounded(cap)):
        raise InputError(f"Give the cap as an amount in whole cents, such as 250.00, and at most {LARGEST_CAP:,}.")
    with holding(budget.study_id):
        if cap < (needed := committed(budget)):
            raise InputError(
                f"{written(needed, budget.currency)} is committed already, so the cap cannot be lower."
                " To free the money that is held for empty places, end their posting."
            )
        change(budget, cap=cap)
        audit.record(user, "set_budget", budget.study, cap=cap, currency=budget.currency, real=budget.real)


def move(payment: Payment, state: str, **values: Any) -> bool:
    """Change its state, unless someone else has changed it since it was read."""
    values = {"state": state, "changed_at": timezone.now(), "problem": "", **values}
    unchanged = Payment.objects.filter(pk=payment.pk, state=payment.state, changed_at=payment.changed_at)
    with writing():
        if not unchanged.update(**values):
            return False
    for name, value in values.items():
        setattr(payment, name, value)
    return True


def record_paid(posting: Posting, payment: Payment, user: Any = None, **values: Any) -> None:
    with holding(posting.study_id):
        if move(payment, State.PAID, **values):
            details = {"to": str(payment.submission), "amount": payment.amount, "currency": posting.currency}
            audit.record(user, "paid", posting.study, payment=payment.pk, kind=payment.kind, **details)


def write_csv(study: Study, out: Any) -> None:
    """The whole ledger, with pseudonyms and no free text."""
    writer = csv.writer(out)
    writer.writerow("payment posting recruiter mode judge kind state amount fee currency by_hand changed_at".split())  # noqa: SIM905
    payments = Payment.objects.filter(submission__posting__study=study)
    for payment in payments.select_related("submission__judge", "submission__posting__entrance").iterator():
        posting = payment.submission.posting
        route = [posting.pk, posting.entrance.recruiter, posting.entrance.config.get("mode", "by hand")]
        money = [payment.amount, payment.fee, posting.currency, int(payment.by_hand)]
        when = payment.changed_at.isoformat(timespec="seconds")
        writer.writerow([payment.pk, *route, payment.submission, payment.kind, payment.state, *money, when])
