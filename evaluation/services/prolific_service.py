"""Prolific's HTTP API. It has no idempotency keys, and is polled: no webhook is needed."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache
from html import escape
from typing import Any

import httpx

from evaluation.services import service
from evaluation.services.money import from_cents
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

COUNTRY_FILTER = "current-country-of-residence"
COUNTRY_NAMES = {
    "US": "United States",
    "GB": "United Kingdom",
    "AU": "Australia",
    "CA": "Canada",
    "DE": "Germany",
    "ES": "Spain",
    "FR": "France",
    "IE": "Ireland",
    "IN": "India",
    "IT": "Italy",
    "MX": "Mexico",
    "NL": "Netherlands",
    "NZ": "New Zealand",
    "PL": "Poland",
    "PT": "Portugal",
    "ZA": "South Africa",
}
QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
OTHER_ROUTES = "Try again later, or recruit through a link service or local accounts, which do not depend on it."
_SHOWINGS = {
    "UNPUBLISHED": Showing.DRAFT,
    "PAUSED": Showing.PAUSED,
    "AWAITING REVIEW": Showing.PAUSED,  # it refills only after START
    "COMPLETED": Showing.STOPPED,
}
_STATUSES = {
    "AWAITING REVIEW": SubmissionStatus.SUBMITTED,
    "APPROVED": SubmissionStatus.APPROVED,
    "PARTIALLY APPROVED": SubmissionStatus.APPROVED,
    "REJECTED": SubmissionStatus.REJECTED,
    "RETURNED": SubmissionStatus.RETURNED,
    "SCREENED OUT": SubmissionStatus.SCREENED_OUT,
    "TIMED OUT": SubmissionStatus.TIMED_OUT,
}
_HOLD_A_PLACE = (SubmissionStatus.WORKING, SubmissionStatus.SUBMITTED, SubmissionStatus.APPROVED)


class ProlificService(Service):
    bonuses_at_once = 200
    refuses_repeated_bonus = False

    def __init__(
        self, connection: Connection, before_call: Callable[[], None] | None, completion_codes: list[dict[str, Any]]
    ) -> None:
        super().__init__(connection, before_call)
        self.completion_codes = completion_codes

    def account(self) -> Account:
        """Funds and currency belong to the project's workspace, not to the user."""
        project = self.connection.project or self._first_project()
        workspace = self._get(f"projects/{project}/", "workspace")["workspace"]
        funds = self._get(f"workspaces/{workspace}/balance/", "currency_code")
        balance = funds.get("available_balance")
        return Account(funds["currency_code"], None if balance is None else from_cents(balance), project)

    def fee(self, reward: Decimal, places: int) -> Decimal:
        cost = self._post("study-cost-calculator/", "total_cost", reward=int(reward * 100), total_available_places=1)
        return from_cents(cost["total_cost"]) - reward

    def check_countries(self, countries: Sequence[str]) -> None:
        self._country_filters(countries)

    def find(self, reference: str) -> str | None:
        path = f"projects/{self.connection.project}/studies/" if self.connection.project else "studies/"
        return next((study["id"] for study in self._list(path) if study.get("internal_name") == reference), None)

    def create(self, offer: Offer) -> str:
        filters = self._country_filters(offer.countries)
        if offer.approval_rate:
            rates = {"lower": offer.approval_rate, "upper": 100}
            filters.append({"filter_id": "approval_rate", "selected_range": rates})
        if offer.barred_listings:
            filters.append({"filter_id": "previous_studies_blocklist", "selected_values": list(offer.barred_listings)})
        return self._post(
            "studies/",
            "id",
            name=offer.title,
            internal_name=offer.reference,
            description=escape(offer.description, quote=False),  # Prolific reads it as HTML
            external_study_url=offer.url + QUERY,
            prolific_id_option="url_parameters",
            completion_codes=self.completion_codes,
            total_available_places=offer.places,
            estimated_completion_time=offer.minutes,
            maximum_allowed_time=offer.allowed_minutes,
            reward=int(offer.reward * 100),
            device_compatibility=["desktop", "tablet", "mobile"],
            filters=filters,
            **({"project": self.connection.project} if self.connection.project else {}),
        )["id"]

    def read(self, listing_id: str) -> Listing:
        if not listing_id:
            raise Refused("Without a study's id, Prolific would list the whole account.")
        study = self._get(f"studies/{listing_id}/", "total_available_places")
        rows = self._list("submissions/", study=listing_id, ordering="started_at")
        submissions = [
            Submission(
                row["id"],
                row["participant_id"],
                _STATUSES.get(_status(row), SubmissionStatus.WORKING),
                row.get("study_code") or "",
            )
            for row in rows
        ]
        places, statuses = study["total_available_places"], [submission.status for submission in submissions]
        free = max(places - sum(map(statuses.count, _HOLD_A_PLACE)), 0)
        showing = _SHOWINGS.get(_status(study), Showing.OPEN)
        at_work, underpays = statuses.count(SubmissionStatus.WORKING), bool(study.get("is_underpaying"))
        return Listing(showing, places, free, at_work, submissions, underpays, _top_up_share(study))

    def show(self, listing_id: str, listing: Listing, showing: Showing) -> bool:
        action = {
            (Showing.DRAFT, Showing.OPEN): "PUBLISH",
            (Showing.PAUSED, Showing.OPEN): "START",
            (Showing.OPEN, Showing.PAUSED): "PAUSE",
            (Showing.OPEN, Showing.STOPPED): "STOP",
            (Showing.PAUSED, Showing.STOPPED): "STOP",
        }.get((listing.showing, showing))
        if action == "STOP" and _status(self._get(f"studies/{listing_id}/", "status")) == "AWAITING REVIEW":
            return False
        if action:
            self._post(f"studies/{listing_id}/transition/", action=action)
        return bool(action)

    def grow(self, listing_id: str, listing: Listing, places: int) -> None:
        self._call("PATCH", f"studies/{listing_id}/", json={"total_available_places": places})

    def approve(self, submission: Submission) -> None:
        # Not the bulk call, which answers before it acts and is not promised to be safe to repeat.
        self._post(f"submissions/{submission.id}/transition/", action="APPROVE")

    def reject(self, submission: Submission, reason: str) -> None:
        verdict = {"action": "REJECT", "rejection_category": "OTHER", "message": reason}
        self._post(f"submissions/{submission.id}/transition/", **verdict)

    def prepare_bonuses(self, listing_id: str, bonuses: Sequence[Bonus]) -> Transfer:
        # Here alone, amounts are not in cents.
        lines = "\n".join(f"{bonus.submission.id},{bonus.amount}" for bonus in bonuses)
        batch = self._post("submissions/bonus-payments/", "total_amount", study_id=listing_id, csv_bonuses=lines)
        fees = from_cents(batch["total_amount"]) - sum(bonus.amount for bonus in bonuses)
        return Transfer(lambda: self._post(f"bulk-bonus-payments/{batch['id']}/pay/"), fees)

    def bonuses_like(self, bonus: Bonus) -> int:
        paid = self._get(f"submissions/{bonus.submission.id}/", "id").get("bonus_payments") or []
        return sum(from_cents(cents) == bonus.amount for cents in paid)

    def remove(self, listing_id: str, reference: str) -> None:
        """Prolific keeps a published study for good, and a draft costs nothing."""

    def _first_project(self) -> str:
        for workspace in self._get("workspaces/", "results")["results"]:
            if projects := self._get(f"workspaces/{workspace['id']}/projects/", "results")["results"]:
                return projects[0]["id"]
        raise Refused("The Prolific account has no project. Make one there, in the workspace that is to pay.")

    def _country_filters(self, countries: Sequence[str]) -> list[dict[str, Any]]:
        if not countries:
            return []
        offered = next((row for row in self._list("filters/") if row.get("filter_id") == COUNTRY_FILTER), None)
        if offered is None:
            raise Unavailable("Prolific did not send its list of countries. Try again in a few minutes.")
        ids = {name.casefold(): choice for choice, name in offered["choices"].items()}
        names = [COUNTRY_NAMES.get(country, country) for country in countries]
        if unknown := [name for name in names if name.casefold() not in ids]:
            raise Refused(f"Prolific has no country “{unknown[0]}”. Write its English name as Prolific lists it.")
        return [{"filter_id": COUNTRY_FILTER, "selected_values": [ids[name.casefold()] for name in names]}]

    def _list(self, path: str, **query: str) -> list[dict[str, Any]]:
        """Pages go by number, so that the token follows no link; asking past the last one would be an error."""
        rows: dict[Any, dict[str, Any]] = {}
        for number in range(1, service.MOST_PAGES):
            page = self._call("GET", path, "results", params={**query, "page": number, "page_size": 100})
            rows.update((row.get("id") or row.get("filter_id"), row) for row in page["results"])
            if not ((page.get("_links") or {}).get("next") or {}).get("href"):
                if len(rows) < (page.get("meta") or {}).get("count", 0):
                    raise Unavailable("Prolific sent a list with rows missing, so it was not used.")
                return list(rows.values())
            if not page["results"]:
                raise Unavailable("Prolific sent a list with an empty page in it, so it was not used.")
        raise Unavailable("Prolific sent a list that has no end, so it was not used.")

    def _get(self, path: str, needed: str = "") -> dict[str, Any]:
        return self._call("GET", path, needed)

    def _post(self, path: str, needed: str = "", /, **body: Any) -> dict[str, Any]:
        return self._call("POST", path, needed, json=body)

    def _call(self, method: str, path: str, needed: str = "", **request: Any) -> dict[str, Any]:
        response = self.patiently(lambda: self._once(method, path, request))
        try:
            answer = response.json()
        except ValueError:
            answer = None
        answer = answer if isinstance(answer, dict) else {}
        if needed and needed not in answer:
            raise Unavailable(f"Prolific sent an incomplete answer, without its “{needed}”, so it was not used.")
        return answer

    def _once(self, method: str, path: str, request: dict[str, Any]) -> httpx.Response:
        try:
            response = _client(self.connection).request(method, path, timeout=service.TIMEOUT_SECONDS, **request)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise NotReceived(f"Prolific cannot be reached. {OTHER_ROUTES}") from None
        except httpx.HTTPError:
            raise Unavailable(f"Prolific did not answer. {OTHER_ROUTES}") from None
        status, wait = response.status_code, response.headers.get("Retry-After", "")
        if response.is_success:
            return response
        if status == 429:
            raise Throttled(
                "Prolific has had too many requests from this server, and asked it to wait.",
                min(int(wait), 3600) if wait.isdecimal() else 0,
            )
        if status in (401, 403):
            raise NotReceived(
                "Prolific did not accept this server's token. Whoever runs the server must make a new one in"
                " Prolific's settings, and set TAGSTUDY_PROLIFIC_TOKEN to it."
            )
        if response.is_client_error and status != 408:
            raise Refused(f"Prolific refused: {self.connection.without_keys(_complaint(response))}")
        raise Unavailable(f"Prolific is failing (HTTP {status}). {OTHER_ROUTES}")


@lru_cache(maxsize=8)
def _client(connection: Connection) -> httpx.Client:
    return httpx.Client(
        base_url=f"{connection.endpoint}/api/v1/",
        headers={"Authorization": f"Token {connection.keys[0]}"},
        trust_env=not service.is_loopback(connection.endpoint),
    )


def _status(row: dict[str, Any]) -> str:
    """Prolific's docs spell one status with a space, a hyphen or an underscore."""
    return str(row.get("status")).upper().replace("_", " ").replace("-", " ")


def _top_up_share(study: dict[str, Any]) -> Decimal:
    """Prolific lists no adjustment payments, but gives the hourly pay with and without them."""
    adjusted, plain = study.get("average_reward_per_hour"), study.get("average_reward_per_hour_without_adjustment")
    if not (study.get("has_had_adjustment") and adjusted and plain):
        return Decimal(0)
    return Decimal(str(adjusted)) / Decimal(str(plain)) - 1


def _complaint(response: httpx.Response) -> str:
    try:
        error = response.json()
        error = error.get("error", error)
        return str(error.get("detail") or error["title"])
    except (ValueError, KeyError, AttributeError):
        return f"HTTP {response.status_code}"
