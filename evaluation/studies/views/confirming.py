"""The page that says what a decision will do to the labels, before it is made."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from evaluation.judging.steering.forecast import forecast
from evaluation.models import Study
from evaluation.studies.views.frame import study_page
from tagstudy.accounts.access import editable
from tagstudy.common.errors import InputError
from tagstudy.web.queries import whole_number


class Wording(NamedTuple):
    question: str
    button: str
    sequel: str


DECISIONS = {
    "add-judges": Wording(
        "Raise the number of judges?", "Raise", "You can undo this. The report says that the number was raised."
    ),
    "undo-raise": Wording(
        "Undo the raise?",
        "Undo the raise",
        "Each item keeps its earliest votes. Later ones are kept as spare, and are still owed their pay.",
    ),
    "close": Wording("Close the study?", "Close for good", "This cannot be undone. To stop for now, pause."),
    "leave-out": Wording(
        "Leave this judge out?",
        "Leave out of the analysis",
        "Bringing them back undoes this. They are still owed their pay, and the report shows the results both ways.",
    ),
    "bring-back": Wording(
        "Bring this judge back?",
        "Bring back",
        "Their votes take their old places. Any that replaced them are kept as spare, and are still owed their pay. "
        "Leaving them out again undoes this, and the report tells of both.",
    ),
}
ROWS = {
    "judges_per_item": "Judges per item",
    "labelled": "Items with a label",
    "relevant": "Labelled relevant",
    "votes": "Judgments that count",
    "votes_missing": "Judgments missing",
}


@require_safe
def confirm(request: HttpRequest, pk: int, action: Any) -> HttpResponse:
    study = editable(request, Study, pk)
    if action not in DECISIONS:
        raise Http404
    asked: dict[str, Any] = {"judges": whole_number(request.GET.get("judges"))}
    address, back = reverse("studies:act", args=[pk, action]), study.get_absolute_url()
    if action in ("leave-out", "bring-back"):
        asked["judge"] = get_object_or_404(
            study.judges, pseudonym=request.GET.get("judge", "").replace("\0", "")
        ).pseudonym
        address = reverse("studies:decide", args=[pk, asked["judge"], action])
        back = reverse("studies:judge", args=[pk, asked["judge"]])
    try:
        ahead = forecast(study, action, **asked)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(back)
    # With the number that was on the page, a second click or a stale tab undoes no earlier raise.
    fields = [("judges", study.protocol.judges if action == "undo-raise" else asked["judges"])]
    rows = {name: title for name, title in ROWS.items() if ahead.items or name not in ("labelled", "relevant")}
    context = {
        "action": action,
        "decision": DECISIONS[action],
        "forecast": ahead,
        "rows": [(title, getattr(ahead.before, name), getattr(ahead.after, name)) for name, title in rows.items()],
        "fields": fields * (action in ("add-judges", "undo-raise")),
    }
    return study_page(request, study, "confirm", "overview", asked=asked, address=address, back=back, **context)
