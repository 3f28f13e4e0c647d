"""Setting studies up, designing and planning them, and launching."""

from pathlib import Path

from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import PAGE_SECONDS, PATIENCE_SECONDS, Sheet
from benchmarks.interfaces.site.visitor import Researcher, under
from evaluation.models import Item

EXAMPLE = {"kind": "example", "question": "rating", "tags": ["violin", "piano", "flute"], "expected": ["3"]}


def time_all(inputs: Inputs, scratch: Path, sheet: Sheet) -> None:
    site = Researcher(inputs, sheet)
    _look(site, inputs)
    _on_pages(site, inputs)
    _through_api(site, inputs, scratch)


def _look(site: Researcher, inputs: Inputs) -> None:
    site.read(["/studies/new/"])
    for draft in ("{paper_draft}", "{kinds_draft}"):
        site.read(under(f"/studies/{draft}", "/ /settings/ /clusters/ /examples/ /planner/ /preview/ /design/"))
        site.read([f"/api/studies/{draft}", f"/api/studies/{draft}/items"])
        files = [f"/studies/{draft}/settings/file/", f"/studies/{draft}/results/downloads/board.html"]
        plan = f"/studies/{draft}/planner/?have-people={{people}}&have-minutes=30"
        site.names["people"] = inputs.people
        site.read([*files, plan], PATIENCE_SECONDS)
    site.read(under("/studies/{kinds_draft}", "/ethics/ /language/ /language/?file /design/file/"))
    site.read(under("/studies/{kinds_draft}/design", "/questions/intrusion/ /questions/pair/ /new-question/rating/"))
    site.read([*under("/studies/{kinds_draft}/design", "/arms/short/ /new-arm/"), "/api/studies/{kinds_draft}/wording"])
    site.names["item"] = Item.objects.filter(study=site.names["paper_draft"]).earliest("pk").pk
    site.read(["/studies/{paper_draft}/pictures/{item}/", "/api/studies/{paper_draft}/items/{item}/picture"])


def _on_pages(site: Researcher, inputs: Inputs) -> None:
    names, folder, draft = site.names, inputs.folder, "/studies/{kinds_draft}"
    site.submit("/studies/new/", {"run": names["run"], "second_run": names["area_run"]}, "of two runs")
    site.submit("/studies/new/", {"run": "", "preset": "topics", "clusters": folder / "topics.csv"}, "of topics")
    names["clone"] = site.do("POST /studies/{paper}/clone/")
    site.submit("/studies/{clone}/settings/", {"tags_shown": 5}, "show fewer tags")
    site.do("POST /studies/{clone}/do/delete/")
    site.do("POST /studies/{paper_draft}/do/launch/")

    site.submit(f"{draft}/settings/", {"judges": 7}, "judges")
    site.submit(f"{draft}/settings/", {"language": "de"}, "language")
    site.submit(f"{draft}/settings/", {"tags_shown": 8}, "show fewer tags")
    site.submit(f"{draft}/language/", {"language": "de"})
    site.submit(f"{draft}/design/questions/rating/", {"prompt": "How alike?"}, "preview", target=PAGE_SECONDS)
    site.submit(f"{draft}/design/questions/rating/", {"prompt": "How alike?", "save": "1"}, "save")
    site.submit(f"{draft}/design/new-arm/", {"key": "third", "save": "1"})
    site.submit(f"{draft}/ethics/", {"stage": "after", "prompt": "Where do you live?", "key": "home", "kind": "name"})
    site.do(f"POST {draft}/ethics/remove/", {"key": "home"})
    site.submit(f"{draft}/examples/", EXAMPLE | {"tags": "violin, piano, flute"})
    names["item"] = Item.objects.get(study=names["kinds_draft"], kind="example").pk
    site.do(f"POST {draft}/examples/{{item}}/remove/")
    site.submit(f"{draft}/clusters/", {"second_run": "", "clusters": folder / "other-topics.csv"})
    site.do(f"POST {draft}/clusters/remove/", {"method": "other"})
    site.do(f"POST {draft}/design/preset/", {"preset": "topics"})
    site.do(f"POST {draft}/design/", {"design_file": folder / "design.toml"})
    site.do(f"POST {draft}/planner/", {"have-people": inputs.people, "have-minutes": 30})


def _through_api(site: Researcher, inputs: Inputs, scratch: Path) -> None:
    names, folder, draft = site.names, inputs.folder, "/api/studies/{new}"
    site.do("POST /api/planner", {"clusters": 80 * inputs.times})
    names["new"] = site.do("POST /api/studies", {"name": "New", "run": names["run"]})["id"]
    site.do(f"POST {draft}/runs/{{area_run}}")
    site.do(f"POST {draft}/skip-unpictured")
    site.do(f"POST {draft}/plan?pilot={{paper}}", {"effect": 15})
    site.do(f"DELETE {draft}")

    for study in ("paper", "kinds"):
        site.read([f"/api/studies/{{{study}}}/file"], PATIENCE_SECONDS)
        (file := scratch / "study.json").write_bytes(site.send(f"GET /api/studies/{{{study}}}/file").content)
        site.do("POST /api/studies/from-file", {"file": file}, study)

    topics = {"name": "Topics", "design": "topics", "clusters": folder / "topics.csv"}
    names["new"] = site.do("POST /api/studies/from-clusters", topics)["id"]
    protocol = site.do(f"POST {draft}/design", {"file": folder / "design.toml"})["protocol"]
    site.do(f"PUT {draft}/protocol", protocol | {"clusters_per_method": inputs.topics // 2}, "judge a sample")
    site.do(f"POST {draft}/clusters", {"clusters": folder / "other-topics.csv"})
    site.do(f"DELETE {draft}/clusters?method=other")
    names["item"] = site.do(f"POST {draft}/items", EXAMPLE)["id"]
    site.do(f"DELETE {draft}/items/{{item}}")
    site.do(f"PUT {draft}/plan", {"budget": 500 * inputs.times})
    site.do(f"PATCH {draft}", {"name": "Renamed"})
    names["new"] = site.do("POST /api/studies/{kinds}/clone")["id"]
    site.do(f"POST {draft}/launch")
