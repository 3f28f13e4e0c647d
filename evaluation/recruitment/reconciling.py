"""One round: read the service, enter what it says, then make it do what is wanted.

A round keeps nothing in memory that matters. It may die before or after any call, and the next one goes on.
"""

import secrets
from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from evaluation.judging.admission.joining import open_arms
from evaluation.models import Study
from evaluation.recruitment import ledger
from evaluation.recruitment.models import Payment, Posting, Submission
from evaluation.recruitment.sending import Sender
from evaluation.recruitment.submissions import HANDED_IN, Dropped, note_work_paid_by_hand, take_in
from evaluation.recruitment.terms import PaidTerms
from evaluation.services.service import Listing, Offer, Refused, ServiceError, Showing
from tagstudy.database import change

Wanted, State = Posting.Wanted, Posting.State

LEASE = timedelta(minutes=2)
USUAL_WAIT = timedelta(seconds=20)
LONGEST_WAIT = timedelta(minutes=10)
UNDERPAYS = (
    "People take longer than planned, so the pay is under {0}'s minimum. Adjust the reward on {0}'s site."
    " The ledger will follow."
)


def due() -> QuerySet[Posting]:
    now = timezone.now()
    return Posting.objects.filter(due_at__lte=now, lease_until__lte=now).exclude(state=State.REMOVED)


def reconcile_posting(posting_id: int) -> bool:
    """Run a round, if one is due and no other worker is in one. Returns whether it did."""
    lease, now = secrets.token_hex(16), timezone.now()
    if not due().filter(pk=posting_id).update(lease=lease, lease_until=now + LEASE, due_at=now + USUAL_WAIT):
        return False
    ours = Posting.objects.filter(pk=posting_id, lease=lease)
    posting = Posting.objects.select_related("study", "entrance").get(pk=posting_id)
    wait = USUAL_WAIT
    try:
        if posting.study.state == Study.State.CLOSED:
            _adopt(posting, Wanted.ENDED)
        if posting.by_hand:
            note_work_paid_by_hand(posting)
            ours.update(state=F("wanted"))
        else:
            _Round(posting, ours).run()
        ours.update(failures=0, checked_at=timezone.now())
        in_flight = ledger.payments_of(posting).filter(state__in=[Payment.State.INTENDED, Payment.State.SENDING])
        if posting.is_over and not in_flight.exists():
            wait = LONGEST_WAIT
    except ServiceError as error:
        ours.update(failures=posting.failures + 1, problem=str(error))
        backoff = min(USUAL_WAIT * 2 ** min(posting.failures, 10), LONGEST_WAIT)
        wait = max(backoff, timedelta(seconds=getattr(error, "wait", 0)))
    except Dropped:
        pass
    finally:
        # If the researcher asked for something meanwhile, the next round stays due at once.
        ours.filter(due_at=now + USUAL_WAIT).update(due_at=timezone.now() + wait)
        ours.update(lease="", lease_until=timezone.now())
    return True


class _Round:
    def __init__(self, posting: Posting, ours: QuerySet[Posting]) -> None:
        self.posting, self.ours = posting, ours
        self.service = posting.payer.connect(self._keep_lease)
        # Why it paused by itself stays on the page until the researcher acts.
        self.problem = posting.problem if posting.wanted == Wanted.PAUSED and not posting.failures else ""
        self.underpays = UNDERPAYS.format(posting.recruiter.title)
        self.problem = self.problem.removesuffix(self.underpays).strip()

    def run(self) -> None:
        posting = self.posting
        if posting.wanted == Wanted.REMOVED:
            if posting.listing_id:
                self.service.remove(posting.listing_id, posting.reference)
            self._save(state=State.REMOVED, problem="")
            return
        if not posting.listing_id:
            self._create()
        listing = self._work(self._read()) if posting.listing_id else None
        self._save(state=self._state(listing), at_work=listing.at_work if listing else 0, problem=self.problem)

    def _create(self) -> None:
        posting = self.posting
        found = self.service.find(posting.reference) if posting.attempted else None
        if not found and self._goal() == Showing.OPEN:
            self._save(attempted=True)
            try:
                found = self.service.create(_offer(posting))
            except Refused as error:
                self._hold_back(Wanted.PAUSED, str(error))
        if found:
            self._save(listing_id=found)

    def _work(self, listing: Listing) -> Listing:
        try:
            if self.posting.places > listing.places and self._goal() != Showing.STOPPED:
                self.service.grow(self.posting.listing_id, listing, self.posting.places)
                listing = self._read()
        except Refused as error:
            self.problem = f"The new places are not listed yet. {error}"
        steered = self._steer(listing)
        sender = Sender(self.posting, self.service, listing)
        if sender.decide_rewards() or steered:
            listing = self._read()
        sender.send_bonuses()
        if listing.underpays:
            self.problem = f"{self.problem} {self.underpays}".strip()
        return listing

    def _steer(self, listing: Listing) -> bool:
        """List it only while the study has work, and never reopen what a person shut at the service."""
        posting, goal = self.posting, self._goal()
        if goal != Showing.OPEN or not listing.free:
            self._save(may_reopen=True)
            if goal == Showing.OPEN:
                return False
        elif listing.showing == Showing.OPEN:
            self._save(may_reopen=False)
        elif listing.showing == Showing.STOPPED and posting.places <= listing.places:
            self._hold_back(
                Wanted.ENDED,
                "The listing was stopped on the service's own site. Start another posting to recruit more.",
            )
            return False
        elif posting.screen_out_places and not ledger.screen_outs_left(posting):
            self._hold_back(
                Wanted.PAUSED,
                "This posting has screened out as many people as it has pay for. End it, and start another posting.",
            )
            return False
        elif listing.showing == Showing.PAUSED and not posting.may_reopen:
            self._hold_back(
                Wanted.PAUSED,
                "The listing expired, or was paused on the service's own site. Resume the posting to go on.",
            )
            return False
        try:
            return self.service.show(posting.listing_id, listing, goal)
        except Refused as error:
            self._hold_back(Wanted.PAUSED if goal == Showing.OPEN else None, str(error))
            return False

    def _goal(self) -> Showing:
        self.posting.refresh_from_db(fields=["wanted", "places", "may_reopen"])
        if self.posting.wanted in (Wanted.ENDED, Wanted.REMOVED):
            return Showing.STOPPED
        has_work = self.posting.wanted == Wanted.OPEN and open_arms(self.posting.study)
        return Showing.OPEN if has_work else Showing.PAUSED

    def _state(self, listing: Listing | None) -> str:
        wanted, is_open = self.posting.wanted, listing is not None and listing.showing == Showing.OPEN
        if wanted in (Wanted.ENDED, Wanted.REMOVED):
            return State.ENDING if is_open or (listing and listing.at_work) else State.ENDED
        if listing and not listing.free:
            return State.FULL
        return State.OPEN if is_open else State.PAUSED if wanted == Wanted.PAUSED else State.WAITING

    def _read(self) -> Listing:
        read_at = timezone.now()
        listing = self.service.read(self.posting.listing_id)
        take_in(self.posting, listing, read_at)
        return listing

    def _hold_back(self, wanted: str | None, problem: str) -> None:
        self.problem = problem
        if wanted:
            _adopt(self.posting, wanted)

    def _keep_lease(self) -> None:
        self._save(lease_until=timezone.now() + LEASE)

    def _save(self, **values: object) -> None:
        if not self.ours.update(**values):
            raise Dropped
        for name, value in values.items():
            setattr(self.posting, name, value)


def _adopt(posting: Posting, wanted: str) -> None:
    with ledger.holding(posting.study_id):
        posting.refresh_from_db(fields=["wanted"])
        if posting.wanted in (Wanted.OPEN, Wanted.PAUSED):
            change(posting, wanted=wanted)


def _offer(posting: Posting) -> Offer:
    terms = PaidTerms.model_validate(posting.terms, extra="ignore")  # less those of one service alone
    route = {"entrance__recruiter": posting.entrance.recruiter, "entrance__config__mode": terms.mode}
    earlier = posting.study.postings.filter(**route).exclude(listing_id="")
    took_part = Submission.objects.filter(posting__in=earlier, standing__in=HANDED_IN).exclude(person="")
    return Offer(
        reference=posting.reference,
        title=terms.title,
        description=terms.description,
        url=posting.url,
        reward=posting.reward,
        places=posting.places,
        minutes=posting.minutes,
        allowed_minutes=posting.allowed_minutes,
        countries=terms.country_list,
        approval_rate=terms.approval_rate,
        barred_people=list(took_part.values_list("person", flat=True)),
        barred_listings=list(earlier.filter(submissions__isnull=False).values_list("listing_id", flat=True).distinct()),
    )
