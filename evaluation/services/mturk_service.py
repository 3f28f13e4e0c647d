"""Mechanical Turk's requester API, through boto3."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any
from xml.sax.saxutils import escape

import boto3
from botocore import exceptions, parsers
from botocore.config import Config
from defusedxml import ElementTree

from evaluation.services import service
from evaluation.services.mturk_facts import CLOSURE, KEY_VARIABLES, OTHER_ROUTES, commission
from evaluation.services.service import (
    Account,
    Bonus,
    Connection,
    Listing,
    NotReceived,
    Offer,
    Refused,
    Service,
    Showing,
    Submission,
    SubmissionStatus,
    Throttled,
    Transfer,
    Unavailable,
)

LOCALE, APPROVAL_RATE = "00000000000000000071", "000000000000000000L0"
LIFETIME = AUTO_APPROVAL = timedelta(days=7)
QUESTION = (
    '<ExternalQuestion xmlns="http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14/'
    'ExternalQuestion.xsd"><ExternalURL>{url}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>'
)
_STATUSES = {
    "Submitted": SubmissionStatus.SUBMITTED,
    "Approved": SubmissionStatus.APPROVED,
    "Rejected": SubmissionStatus.REJECTED,
}
_BAD_KEY = {"UnrecognizedClientException", "InvalidSignatureException", "AccessDeniedException"}
_THROTTLED = {"ThrottlingException", "Throttling", "TooManyRequestsException"}


class MTurkService(Service):
    bonuses_at_once = 1
    refuses_repeated_bonus = True

    def account(self) -> Account:
        return Account("USD", Decimal(self._call("get_account_balance", "AvailableBalance")))

    def fee(self, reward: Decimal, places: int) -> Decimal:
        return commission(reward, places)

    def check_countries(self, countries: Sequence[str]) -> None:
        """MTurk has no list to ask: it checks them when the HIT is made."""

    def find(self, reference: str) -> str | None:
        hits = self._list("list_hits", "HITs")
        return next((hit["HITId"] for hit in hits if hit.get("RequesterAnnotation") == reference), None)

    def create(self, offer: Offer) -> str:
        try:
            hit = self._call(
                "create_hit",
                "HIT",
                Title=offer.title,
                Description=offer.description,
                Keywords="tags, words, judgment, research",
                Reward=str(offer.reward),
                MaxAssignments=offer.places,
                LifetimeInSeconds=int(LIFETIME.total_seconds()),
                AutoApprovalDelayInSeconds=int(AUTO_APPROVAL.total_seconds()),
                AssignmentDurationInSeconds=offer.allowed_minutes * 60,
                Question=QUESTION.format(url=escape(offer.url)),
                QualificationRequirements=self._requirements(offer),
                RequesterAnnotation=offer.reference,
                UniqueRequestToken=offer.reference,
            )
        except Refused as error:
            if "hitalreadyexists" in f"{error.code} {error}".lower():
                raise Unavailable("Mechanical Turk has this HIT already, but does not list it yet.") from None
            raise
        return hit["HITId"]

    def read(self, listing_id: str) -> Listing:
        # The HIT first: whoever it does not count as at work is then among the assignments.
        hit = self._call("get_hit", "HIT", HITId=listing_id)
        submissions = [
            Submission(row["AssignmentId"], row["WorkerId"], _STATUSES[row["AssignmentStatus"]], _code(row))
            for row in self._list("list_assignments_for_hit", "Assignments", HITId=listing_id)
        ]
        places, at_work = hit["MaxAssignments"], hit["NumberOfAssignmentsPending"]
        showing = Showing.OPEN if hit["Expiration"] > datetime.now(UTC) else Showing.PAUSED
        return Listing(showing, places, max(places - at_work - len(submissions), 0), at_work, submissions)

    def show(self, listing_id: str, listing: Listing, showing: Showing) -> bool:
        opening = showing == Showing.OPEN
        if opening == (listing.showing == Showing.OPEN):
            return False
        expiry = datetime.now(UTC) + (LIFETIME if opening else -timedelta(days=1))
        self._call("update_expiration_for_hit", HITId=listing_id, ExpireAt=expiry)
        return True

    def grow(self, listing_id: str, listing: Listing, places: int) -> None:
        # The token names the size grown from, so a request that lands late cannot add to a later one.
        self._call(
            "create_additional_assignments_for_hit",
            HITId=listing_id,
            NumberOfAdditionalAssignments=places - listing.places,
            UniqueRequestToken=f"{listing_id[:50]}-{listing.places}",
        )

    def approve(self, submission: Submission) -> None:
        self._call("approve_assignment", AssignmentId=submission.id)

    def reject(self, submission: Submission, reason: str) -> None:
        self._call("reject_assignment", AssignmentId=submission.id, RequesterFeedback=reason)

    def prepare_bonuses(self, listing_id: str, bonuses: Sequence[Bonus]) -> Transfer:
        (bonus,) = bonuses
        return Transfer(
            lambda: self._call(
                "send_bonus",
                WorkerId=bonus.submission.person,
                AssignmentId=bonus.submission.id,
                BonusAmount=str(bonus.amount),
                Reason=f"{bonus.reason} ({bonus.reference})",
                UniqueRequestToken=bonus.reference,
            )
        )

    def bonuses_like(self, bonus: Bonus) -> int:
        paid = self._list("list_bonus_payments", "BonusPayments", AssignmentId=bonus.submission.id)
        return sum(bonus.reference in row.get("Reason", "") for row in paid)

    def remove(self, listing_id: str, reference: str) -> None:
        try:
            self._call("delete_hit", HITId=listing_id)
        except Refused:
            if self.find(reference):
                raise
        if qualification := self._qualification(reference):
            self._call("delete_qualification_type", QualificationTypeId=qualification)

    def _requirements(self, offer: Offer) -> list[dict[str, Any]]:
        wanted: list[tuple[str, str, dict[str, Any]]] = []
        if offer.countries:
            wanted.append((LOCALE, "In", {"LocaleValues": [{"Country": country} for country in offer.countries]}))
        if offer.approval_rate:
            wanted.append((APPROVAL_RATE, "GreaterThanOrEqualTo", {"IntegerValues": [offer.approval_rate]}))
        if offer.barred_people:
            wanted.append((self._bar(offer), "DoesNotExist", {}))
        return [{"QualificationTypeId": kind, "Comparator": test, **values} for kind, test, values in wanted]

    def _bar(self, offer: Offer) -> str:
        """A qualification held by those who took part through an earlier HIT."""
        qualification = self._qualification(offer.reference)
        if not qualification:
            details = {"Name": offer.reference, "Description": "Took part in this study already."}
            made = self._call(
                "create_qualification_type", "QualificationType", QualificationTypeStatus="Active", **details
            )
            qualification = made["QualificationTypeId"]
        holders = self._list(
            "list_workers_with_qualification_type", "Qualifications", QualificationTypeId=qualification
        )
        for worker in sorted(set(offer.barred_people) - {holder["WorkerId"] for holder in holders}):
            grant = {"QualificationTypeId": qualification, "WorkerId": worker, "IntegerValue": 1}
            self._call("associate_qualification_with_worker", SendNotification=False, **grant)
        return qualification

    def _qualification(self, name: str) -> str:
        search = {"Query": name, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
        found = self._list("list_qualification_types", "QualificationTypes", **search)
        return next((kind["QualificationTypeId"] for kind in found if kind["Name"] == name), "")

    def _list(self, operation: str, key: str, **parameters: Any) -> Iterator[dict[str, Any]]:
        """Only a missing token ends a list: a page may be empty and still have another after it."""
        for _ in range(service.MOST_PAGES):
            page = self._call(operation, MaxResults=100, **parameters)
            if key not in page:
                raise Unavailable(
                    f"Mechanical Turk sent an incomplete answer, without its “{key}”, so it was not used."
                )
            yield from page[key]
            if page.get("NextToken") in (None, "", parameters.get("NextToken")):
                return
            parameters["NextToken"] = page["NextToken"]
        raise Unavailable("Mechanical Turk sent a list that has no end, so it was not used.")

    def _call(self, operation: str, part: str = "", /, **parameters: Any) -> Any:
        answer = self.patiently(lambda: self._once(operation, parameters))
        if part and part not in answer:
            raise Unavailable(
                f"Mechanical Turk sent an incomplete answer, without its “{part}”. {CLOSURE} {OTHER_ROUTES}"
            )
        return answer[part] if part else answer

    def _once(self, operation: str, parameters: dict[str, Any]) -> dict[str, Any]:
        try:
            return getattr(_client(self.connection, service.TIMEOUT_SECONDS), operation)(**parameters)
        except exceptions.ClientError as error:
            raise self._meaning(error.response) from None
        except exceptions.ParamValidationError as error:
            raise Refused(f"Mechanical Turk would not take this: {error}") from None
        except (exceptions.EndpointConnectionError, exceptions.ConnectTimeoutError):
            raise NotReceived(f"Mechanical Turk cannot be reached. {CLOSURE} {OTHER_ROUTES}") from None
        except (exceptions.BotoCoreError, parsers.ResponseParserError):
            raise Unavailable(f"Mechanical Turk did not answer. {CLOSURE} {OTHER_ROUTES}") from None

    def _meaning(self, response: Any) -> Exception:
        code, status = response["Error"].get("Code"), response["ResponseMetadata"]["HTTPStatusCode"]
        said = self.connection.without_keys(response["Error"].get("Message") or "")
        if code in _THROTTLED or status == 429:
            return Throttled("Mechanical Turk has had too many requests from this server, and asked it to wait.")
        if code in _BAD_KEY:
            return NotReceived(
                f"Mechanical Turk did not accept this server's key ({code}). Whoever runs the server must check"
                f" {' and '.join(KEY_VARIABLES)}, and that the AWS account is linked to a requester."
            )
        if code == "RequestError":
            return Refused(f"Mechanical Turk refused: {said}", response.get("TurkErrorCode", ""))
        if code in ("ValidationException", "ParameterValidationError"):
            return Refused(f"Mechanical Turk refused: {said}", code)
        return Unavailable(f"Mechanical Turk is failing or closed (HTTP {status}). {CLOSURE} {OTHER_ROUTES}")


@lru_cache(maxsize=8)
def _client(connection: Connection, timeout: float) -> Any:
    """Given its keys and region outright, boto3 looks for neither. Its own retries would hide a first success."""
    config = Config(
        connect_timeout=timeout,
        read_timeout=timeout,
        retries={"total_max_attempts": 1},
        defaults_mode="legacy",
        proxies={} if service.is_loopback(connection.endpoint) else None,
    )
    key, secret = connection.keys
    session = boto3.Session(aws_access_key_id=key, aws_secret_access_key=secret, region_name="us-east-1")
    return session.client("mturk", endpoint_url=connection.endpoint, config=config)


def _code(assignment: dict[str, Any]) -> str:
    try:
        answers = ElementTree.fromstring(assignment.get("Answer", ""))
    except (ElementTree.ParseError, ValueError):
        return ""
    fields = {answer.findtext("{*}QuestionIdentifier"): answer.findtext("{*}FreeText") for answer in answers}
    return fields.get("code") or ""
