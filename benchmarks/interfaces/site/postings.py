"""Recruiting and paying, against the fake services on loopback. They run in this process, and their time counts."""

import os
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import PAGE_SECONDS, Sheet
from benchmarks.interfaces.site.visitor import Researcher, under
from evaluation.judging.admission.joining import join
from evaluation.judging.work.batches import finish, submit_batch, take_batch
from evaluation.models import Judge, Study
from evaluation.recruitment import ledger
from evaluation.recruitment.models import Posting
from evaluation.recruitment.postings import check_now
from evaluation.recruitment.tasks import reconcile_one
from evaluation.services.base import Outcome
from evaluation.services.fakes.server import Fakes
from evaluation.studies.drafting import clone_study, launch

DUMMY_KEY = "dummy-key-0123"


def time_all(inputs: Inputs, scratch: Path, sheet: Sheet) -> None:
    fakes = Fakes(key=DUMMY_KEY).start()
    # Every endpoint is the fakes', so that no mode can reach a real service.
    for name in ("MTURK_ENDPOINT", "MTURK_SANDBOX_ENDPOINT", "PROLIFIC_ENDPOINT"):
        os.environ[f"TAGSTUDY_{name}"] = fakes.url
    for name in ("MTURK_ACCESS_KEY_ID", "MTURK_SECRET_ACCESS_KEY", "PROLIFIC_TOKEN"):
        os.environ[f"TAGSTUDY_{name}"] = DUMMY_KEY
    site = Researcher(inputs, sheet)
    paper = Study.objects.get(pk=site.names["paper"])
    protocol = paper.protocol.changed({"arms": ["text"], "batch_size": 5})
    for name in ("prolific", "mturk", "by_hand"):
        site.names[name] = launch(clone_study(paper, name, site.user, protocol)).study_id
    terms = {"mode": "live", "batches": 1, "judges": inputs.people + 5, "reward": "1.00", "budget": 5000}
    _prolific_on_pages(site, fakes, terms, inputs.people)
    _mturk_through_api(site, fakes, terms, inputs.people)
    _by_hand(site, inputs.people)
    fakes.stop()


def _prolific_on_pages(site: Researcher, fakes: Fakes, terms: dict, people: int) -> None:
    recruiting, at = "/studies/{prolific}/recruiting", "/postings/{posting}"
    site.read([f"{recruiting}/new/prolific/"])
    site.submit(f"{recruiting}/new/prolific/", terms, "price it")
    total = site.do("POST /api/studies/{prolific}/recruit/prolific/plan", terms)["total"]
    site.submit(f"{recruiting}/new/prolific/", terms | {"start": "live", "confirmed_total": total}, "start")
    posting = _filled(site, fakes, people)
    site.read([f"{recruiting}/", f"{recruiting}/ledger.csv", *under(at, "/ /people/")])
    site.do(f"POST {at}/decide/", {"action": "approve waiting"}, "ask first", PAGE_SECONDS)
    site.do(f"POST {at}/decide/", {"action": "approve waiting", "confirmed": "1"}, "approve everyone")
    _round(site, posting, "pay everyone", paid=people)
    site.do(f"POST {at}/bonus/", {"everyone": "1", "amount": "0.25", "reason": "Thanks", "confirmed": "1"})
    _round(site, posting, "send everyone a bonus", paid=2 * people)
    site.do(f"POST {recruiting}/budget/", {"budget": posting.budget_id, "cap": "6000"})
    site.do(f"POST {at}/steer/", {"action": "end", "confirmed": "1"}, "end")
    _round(site, posting, "end the listing", paid=2 * people)
    site.names["total"] = total
    site.do("POST /api/studies/{prolific}/recruit/prolific/start?confirmed_total={total}", terms)


def _mturk_through_api(site: Researcher, fakes: Fakes, terms: dict, people: int) -> None:
    study, at = "/api/studies/{mturk}", "/api/studies/{mturk}/postings/{posting}"
    site.names["total"] = site.do(f"POST {study}/recruit/mturk/plan", terms)["total"]
    site.do(f"POST {study}/recruit/mturk/start?confirmed_total={{total}}", terms)
    posting = _filled(site, fakes, people)
    site.read([at, *under(at, "/submissions /payments"), *under(study, "/postings /budgets /ledger.csv")])
    payments = list(ledger.payments_of(posting).values_list("pk", flat=True))
    site.do(f"POST {at}/payments", {"action": "approve", "payments": payments}, "approve everyone")
    _round(site, posting, "pay everyone", paid=people)
    everyone = list(posting.submissions.values_list("pk", flat=True))
    site.do(f"POST {at}/bonuses", {"submissions": everyone, "amount": "0.25", "reason": "Thanks", "key": "first"})
    _round(site, posting, "send everyone a bonus", paid=2 * people)
    site.names["budget"] = posting.budget_id
    site.do(f"PATCH {study}/budgets/{{budget}}", {"cap": "6000"})
    site.do(f"POST {at}/places", {"places": people + 10})
    site.do(f"POST {at}/steer", {"action": "pause"})


def _by_hand(site: Researcher, people: int) -> None:
    study, at = "/api/studies/{by_hand}", "/api/studies/{by_hand}/postings/{posting}"
    for recruiter in ("local", "link"):
        site.do(f"POST {study}/recruit/{recruiter}/plan", {"pay_per_batch": "0.40"})
        site.names["posting"] = site.do(f"POST {study}/recruit/{recruiter}/start", {"pay_per_batch": "0.40"})["id"]
    posting = Posting.objects.get(pk=site.names["posting"])
    for number in range(people):
        _work(join(posting.entrance, external_id=f"person{number}"))
    site.do(f"POST {at}/check", note="enter what is owed")
    site.do("POST /postings/{posting}/decide/", {"action": "mark_paid owed", "confirmed": "1"}, "mark all as paid")
    _require_paid(posting, people)


def _filled(site: Researcher, fakes: Fakes, people: int) -> Posting:
    """The latest posting, once it is listed and so many people have handed in a batch."""
    posting = Posting.objects.latest("pk")
    site.names["posting"] = posting.pk
    _round(site, posting, "list the posting")
    for number in range(people):
        if posting.entrance.recruiter == "prolific":
            address = fakes.prolific.accept(posting.listing_id, person := f"abc{number:021}")
        else:
            address = fakes.mturk.accept(posting.listing_id, person := f"AWORKER{number:05}", fakes.url)
        arrival = posting.recruiter.arrive(dict(parse_qsl(urlsplit(address).query)))
        judge = join(posting.entrance, external_id=person, provisional=True, context=dict(arrival.context))
        _work(judge)
        way_out = posting.recruiter.leave(arrival.context, Outcome.DONE, judge.code)
        if posting.entrance.recruiter == "prolific":
            fakes.prolific.submit(person, way_out.code or "")
        else:
            fakes.mturk.submit(dict(way_out.fields))
    _round(site, posting, "take in everyone's submission")
    _round(site, posting, "find nothing new")
    return posting


def _work(judge: Judge) -> None:
    batch = take_batch(judge)
    assert batch
    submit_batch(batch, dict.fromkeys(range(1, len(batch.item_ids) + 1), "none"))
    finish(judge)


def _round(site: Researcher, posting: Posting, purpose: str, paid: int = 0) -> None:
    check_now(posting)
    site.time("worker", f"a round with {posting.recruiter.title}: {purpose}", lambda: reconcile_one(posting.pk))
    posting.refresh_from_db()
    _require_paid(posting, paid)


def _require_paid(posting: Posting, expected: int) -> None:
    paid = ledger.payments_of(posting).filter(state="paid").count()
    if posting.problem or paid != expected:
        raise RuntimeError(f"{paid} payments were made, and not {expected}. {posting.problem}")
