"""What a posting would cost, and what stands in its way. Nothing here spends or stores."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from ipaddress import ip_address
from itertools import zip_longest
from math import ceil
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import F, Max, Q, Sum

from evaluation.models import Study
from evaluation.recruitment import ledger
from evaluation.recruitment.models import Budget, Posting
from evaluation.recruitment.terms import LARGEST_PAYMENT, MOST_PLACES, TERMS, HandTerms, PaidTerms, ProlificTerms, Terms
from evaluation.services import recruiter_for
from evaluation.services.link import LinkSettings
from evaluation.services.money import CENT, NOTHING, rounded, rounded_up, written
from evaluation.services.paid import LIVE, PRETEND_MODES, REHEARSAL, PaidRecruiter
from evaluation.services.service import Service, ServiceError, is_loopback
from evaluation.stats.planning.workload import batch_sizes, minutes_for
from evaluation.studies.planning import as_recruited, planned_seconds
from tagstudy.common.errors import InputError

SURVEY_QUESTIONS_A_MINUTE = 6
ADVISED_HOURLY = {"GBP": Decimal(9), "USD": Decimal(12)}


@dataclass
class Plan:
    recruiter: str
    config: dict[str, Any]
    address: str
    judges: int
    batches: int
    minutes: int
    currency: str = "USD"
    reward: Decimal = NOTHING
    fee: Decimal = NOTHING
    screen_out_pay: Decimal = NOTHING
    screen_out_fee: Decimal = NOTHING
    screen_out_places: int = 0
    cap: Decimal | None = None
    balance: Decimal | None = None
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    shortfall: str = ""  # of power

    @property
    def real(self) -> bool:
        return self.config.get("mode") == LIVE

    @property
    def hourly(self) -> Decimal:
        return rounded(self.reward * 60 / self.minutes)

    @property
    def fees(self) -> Decimal:
        return self.judges * self.fee + self.screen_out_places * self.screen_out_fee

    @property
    def total(self) -> Decimal:
        return self.judges * self.reward + self.screen_out_places * self.screen_out_pay + self.fees


def plan(study: Study, recruiter: str, terms: Terms, *, address: str = "") -> Plan:
    """Price a posting and check it. `address` is where this site was reached, used if no public one is set."""
    if type(terms) is not TERMS.get(recruiter):
        raise InputError(f"These terms are not for “{recruiter}”. The recruiters are {', '.join(TERMS)}.")
    asked = getattr(terms, "batches", None)
    batches = min(filter(None, (asked, study.protocol.batches_per_judge)), default=0)
    needed, sizes = _judges_needed(study, batches)
    sizes = sizes[: batches or None] or [study.protocol.batch_size]
    batches = len(sizes)
    judges = getattr(terms, "judges", None) or min(needed, MOST_PLACES)
    minutes = minutes_for(study.protocol, sizes, terms.seconds_per_item or planned_seconds(study))
    planned = Plan(recruiter, {}, settings.PUBLIC_URL or address.rstrip("/"), judges, batches, minutes)
    if isinstance(terms, PaidTerms):
        _plan_paid(study, terms, planned)
        if judges > needed > 0:
            planned.warnings.append(f"The open places need about {needed} judges. Any more will find no work.")
        if not needed:
            planned.problems.append(
                "The study has no open place, so new judges would find no work. First press Add judges on its page."
            )
    elif isinstance(terms, HandTerms):
        planned.reward, planned.currency = terms.pay_per_batch * batches, terms.currency
        planned.config = terms.model_dump(mode="json", include=set(LinkSettings.model_fields))
        if study.protocol.design.screens:
            planned.screen_out_pay = terms.pay_per_batch if terms.screen_out_pay is None else terms.screen_out_pay
        planned.warnings += _address_problems(planned.address)
    if needed:
        planned.shortfall = _shortfall(study, batches, min(judges / needed, 1))
    planned.problems[:0] = obstacles(study, recruiter, planned.config.get("mode", ""))
    return planned


def obstacles(study: Study, recruiter: str, mode: str) -> list[str]:
    """What in the study itself forbids a posting. Launching looks again, while it holds the study."""
    if study.state in (Study.State.DRAFT, Study.State.CLOSED):
        return ["Only a launched study that is not closed can recruit. Launch it, or clone it."]
    postings = list(study.postings.select_related("entrance"))
    same = [posting for posting in postings if posting.entrance.recruiter == recruiter]
    running = any(not posting.is_over for posting in same)
    if running and recruiter == "local":
        return ["The study has a posting for local accounts already. End it first."]
    if running and mode:
        return ["The study has a posting with this service already. Add places to it, or end it first."]
    study.refresh_from_db(fields=["simulated"])
    if mode not in PRETEND_MODES and study.simulated:
        return ["This study holds simulated or rehearsed votes. Clone it, and recruit people to judge the clone."]
    if mode in PRETEND_MODES and not study.simulated and (postings or study.judges.exists()):
        return [f"Votes from the {mode} would mix with real ones. Clone the study, and try things out on the clone."]
    if mode in PRETEND_MODES and any(posting.entrance.config.get("mode") == LIVE for posting in postings):
        return ["This study pays real judges. Clone it, and try things out on the clone."]
    return []


def _plan_paid(study: Study, terms: PaidTerms, planned: Plan) -> None:
    planned.config = {"mode": terms.mode, "batches": planned.batches, "pay_latecomers": terms.pay_latecomers}
    if terms.mode == REHEARSAL:
        # Loaded late: only a rehearsal needs the fakes.
        from evaluation.services.fakes.rehearsal import fakes_for

        planned.config["fakes"] = fakes_for(settings.HOME)[0]
    recruiter = recruiter_for(planned.recruiter, planned.config)
    assert isinstance(recruiter, PaidRecruiter)
    # A service on this machine sends people from this machine, who need no public address.
    if not planned.address or not is_loopback(recruiter.endpoint):
        planned.problems += _address_problems(settings.PUBLIC_URL)
    try:
        service = recruiter.connect()
        account = service.account()
        planned.currency, planned.balance = account.currency, account.balance
        if account.project:
            planned.config["project"] = account.project
        planned.reward = rounded(terms.reward or min(_advised(account.currency, planned.minutes), LARGEST_PAYMENT))
        service.check_countries(terms.country_list)
        planned.fee = service.fee(planned.reward, planned.judges)
        if study.protocol.design.screens:
            _plan_screening(study, terms, planned, recruiter, service)
    except ServiceError as error:
        planned.reward = NOTHING
        planned.problems.append(str(error))
        return
    _check_money(study, terms, planned, recruiter)


def _plan_screening(study: Study, terms: PaidTerms, planned: Plan, recruiter: PaidRecruiter, service: Service) -> None:
    if not isinstance(terms, ProlificTerms):
        planned.warnings.append(
            f"{recruiter.title} has no pay for screening out, so whoever is screened out takes a place and its reward."
        )
        return
    minutes = 1 + ceil(len(study.protocol.design.before) / SURVEY_QUESTIONS_A_MINUTE)  # the first is for the consent
    pay = terms.screen_out_pay or min(_advised(planned.currency, minutes), planned.reward - CENT)
    least = max(rounded_up(recruiter.minimum_hourly.get(planned.currency, NOTHING) / 60), CENT)
    if not least <= pay < planned.reward:
        planned.problems.append(
            f"{recruiter.title} pays those who are screened out at least {written(least, planned.currency)},"
            " and less than the reward. Change their pay, or the reward."
        )
        return
    planned.screen_out_pay, planned.screen_out_places = rounded(pay), terms.screen_out_places or planned.judges
    planned.screen_out_fee = service.fee(pay, planned.screen_out_places)
    planned.config |= {"screen_out_pay": str(pay), "screen_out_places": planned.screen_out_places}


def _advised(currency: str, minutes: int) -> Decimal:
    return rounded_up(ADVISED_HOURLY.get(currency, Decimal(12)) * minutes / 60)


def _check_money(study: Study, terms: PaidTerms, planned: Plan, recruiter: PaidRecruiter) -> None:
    def money(amount: Decimal) -> str:
        return written(amount, planned.currency)

    if planned.balance is None:
        planned.warnings.append(f"{recruiter.title} did not tell the balance. Check that it covers the total.")
    elif planned.balance < planned.total:
        planned.problems.append(
            f"The {recruiter.title} account has {money(planned.balance)}, and this posting needs"
            f" {money(planned.total)}. Add funds there, or recruit fewer judges."
        )
    minimum = recruiter.minimum_hourly.get(planned.currency, NOTHING)
    if planned.reward < (least := rounded_up(minimum * planned.minutes / 60)):
        (planned.problems if recruiter.enforces_minimum else planned.warnings).append(
            f"{money(planned.reward)} for {planned.minutes} minutes is under {recruiter.minimum_source} of"
            f" {money(minimum)} an hour. Raise the reward to {money(least)} or more."
        )
    budget = Budget.objects.filter(study=study, currency=planned.currency, real=planned.real).first()
    planned.cap = terms.budget or (budget.cap if budget else planned.total)
    try:
        ledger.check_cap(planned.total + (ledger.committed(budget) if budget else 0), planned.cap, planned.currency)
    except InputError as error:
        planned.problems.append(str(error))


def _address_problems(address: str) -> list[str]:
    cure = "Whoever runs the server must give it a public https:// address, and set TAGSTUDY_URL to that."
    if not address:
        return [f"This site has no public address to send judges to. {cure}"]
    if is_loopback(address) or _is_private(urlsplit(address).hostname or ""):
        return [f"Judges elsewhere cannot reach {address}, which is local to this machine or network. {cure}"]
    if not address.startswith("https://"):
        return [f"{address} is not HTTPS, which services require. {cure}"]
    return []


def _is_private(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(".local")


def _judges_needed(study: Study, batches: int) -> tuple[int, list[int]]:
    """The people who fill the open places at `batches` each (0: no limit), and the size of each batch that one of
    them can take: the largest first, as they are handed out, and in whichever arm has more.
    """
    size, free = study.protocol.batch_size, F("size") - F("taken")
    panels = study.panels.filter(relevant__isnull=True, taken__lt=F("size"))
    rows = panels.values_list("arm", "question").annotate(places=Sum(free), deepest=Max(free), items=Sum(1))
    work: Counter[str] = Counter()
    people: Counter[str] = Counter()
    sizes: dict[str, list[int]] = defaultdict(list)
    for arm, _, places, deepest, items in rows:
        # Nobody sees an item twice, so each pass through a question can end in a short batch.
        work[arm] += ceil(places / items * ceil(items / size) - 1e-9)
        people[arm] = max(people[arm], deepest)
        sizes[arm] += batch_sizes([items], size)
    needed = sum(max(people[arm], ceil(work[arm] / batches) if batches else 0) for arm in work)
    by_rank = zip_longest(*(sorted(each, reverse=True) for each in sizes.values()), fillvalue=0)
    return needed, [max(across_arms) for across_arms in by_rank]


def _shortfall(study: Study, batches: int, share_of_needed: float) -> str:
    places, free = study.panels.aggregate(
        places=Sum("size"), free=Sum(F("size") - F("taken"), filter=Q(relevant__isnull=True))
    ).values()
    filled = 1 - (1 - share_of_needed) * free / places
    return as_recruited(study, batches, filled).shortfall("With these judges, the study")


def is_stalled(posting: Posting) -> bool:
    """Its places are used up, yet the study still needs judges."""
    waiting = posting.state == Posting.State.FULL and not posting.at_work
    return waiting and _judges_needed(posting.study, posting.batches)[0] > 0
