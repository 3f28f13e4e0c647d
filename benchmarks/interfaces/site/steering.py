"""Deciding about a launched study and its judges, and importing votes."""

from pathlib import Path

import polars as pl

from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import PAGE_SECONDS, Sheet
from benchmarks.interfaces.site.visitor import Researcher, under
from evaluation.judging.admission.tokens import withdrawal_path
from evaluation.models import Study

PAGES, API = "/studies/{paper}", "/api/studies/{paper}"
ITEMS_A_WORKER = 50


def time_all(inputs: Inputs, scratch: Path, sheet: Sheet) -> None:
    site = Researcher(inputs, sheet)
    _links(site, inputs)
    _imports(site, inputs, scratch)
    study = Study.objects.get(pk=site.names["paper"])
    site.names |= {"judge": study.judges.earliest("pk").pseudonym, "more": study.protocol.judges + 5}

    site.read(under(f"{PAGES}/confirm", "/leave-out/?judge={judge} /add-judges/?judges={more} /close/"))
    site.do(f"POST {PAGES}/judges/{{judge}}/leave-out/", {"reason": "Too quick"})
    site.read([f"{PAGES}/confirm/bring-back/?judge={{judge}}"])
    site.do(f"POST {API}/judges/{{judge}}/bring-back")
    site.do(f"POST {API}/forecast", {"decision": "leave-out", "judge": site.names["judge"]}, target=PAGE_SECONDS)
    site.do(f"POST {API}/judges/{{judge}}/leave-out", {"reason": "Too quick"})
    site.do(f"POST {PAGES}/judges/{{judge}}/bring-back/")
    site.do(f"POST {API}/add-judges", {"judges": site.names["more"]})
    site.read([f"{PAGES}/confirm/undo-raise/"])
    for action in ("undo-raise", "pause", "resume"):
        site.do(f"POST {API}/{action}")

    site.do(f"POST {API}/judges/{{judge}}/erase")
    first, second, third = study.judges.exclude(code="").order_by("pk").values_list("code", flat=True)[:3]
    site.names["withdrawal"] = withdrawal_path(study)
    site.do("POST {withdrawal}", {"code": first}, "by the judge")
    site.do(f"POST {PAGES}/ethics/withdraw/", {"code": second})
    site.do(f"POST {API}/withdrawals", {"code": third})
    site.do(f"POST {API}/close")
    site.do(f"DELETE {API}/identities")


def _links(site: Researcher, inputs: Inputs) -> None:
    labels = [f"Student {number}" for number in range(inputs.people)]
    site.do(f"POST {API}/links/personal", {"labels": labels})
    site.do(f"POST {PAGES}/links/", {"names": "\n".join(f"Other {label}" for label in labels)})
    site.names["link"] = site.do(f"POST {API}/links", {"to": "accounts"})["id"]
    site.read([f"{PAGES}/links/", f"{PAGES}/links/personal.csv", f"{API}/links"])
    site.do(f"POST {API}/links/{{link}}/turn-off")


def _imports(site: Researcher, inputs: Inputs, scratch: Path) -> None:
    """A results file of MTurk's requester site, for each arm."""
    items = Study.objects.get(pk=site.names["paper_open"]).items.filter(question="geo")
    named = [":".join(key) for key in items.values_list("cluster__method", "cluster__name")[:ITEMS_A_WORKER]]
    for arm in ("text", "visual"):
        workers = pl.DataFrame({"WorkerId": [f"{arm}{number}" for number in range(inputs.people)]})
        votes = workers.join(pl.DataFrame({"Input.item": named, "Answer.choice": "general"}), how="cross")
        votes.write_csv(scratch / f"{arm}.csv")
    columns = "Input.item=Answer.choice"
    site.do(f"POST /api/studies/{{paper_open}}/batch-results?columns={columns}", {"file": scratch / "text.csv"})
    mapping = {"arm": "visual", "columns": columns, "file": scratch / "visual.csv"}
    site.submit("/studies/{paper_open}/recruiting/import/", mapping)
