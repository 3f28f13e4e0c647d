"""The pages, tables, figures and files of two filled studies, each just after a change."""

from pathlib import Path

from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import PATIENCE_SECONDS, Sheet
from benchmarks.interfaces.site.visitor import Researcher, under
from evaluation.models import Judge

# What each study's design adds: pages of results, tables and figures.
OF_DESIGN = {
    "paper": (
        "/?agreement=60 /methods-and-pictures/ /threshold/ /tables/labels/ /cluster/?method=geo&cluster=1",
        "/labels /shares /curves /judges /paper",
        "/shares.svg /curves.svg /top_clusters.svg /sweep.svg",
    ),
    "kinds": (
        "/differences/ /by-answer/ /tables/names/ /cluster/?method=lda&cluster=1",
        "/mean_scores /correlations /preferences /arm_differences /departures",
        "/mean_scores.svg /correlations.svg",
    ),
}


def time_all(inputs: Inputs, scratch: Path, sheet: Sheet) -> None:
    site = Researcher(inputs, sheet)
    # The server's own rows show what a process's first results cost.
    site.send("GET /studies/{paper}/results/")
    site.send("GET /studies/{paper}/results/figures/shares.svg")
    for study, (pages, tables, figures) in OF_DESIGN.items():
        site.names["judge"] = Judge.objects.filter(study=site.names[study]).earliest("pk").pseudonym
        at = f"/studies/{{{study}}}"
        quick = [
            *under(at, "/ /ethics/ /judges/ /judges/everyone/ /judges/comments/ /judges/{judge}/"),
            *under(f"{at}/results", f"/ /clusters/ /agreement/ /votes/ /downloads/ {pages}"),
            *under(f"/api{at}", "/progress /judges /identities /events /results"),
            *under(f"/api{at}/results", tables),
        ]
        site.read(quick, changed=study)
        drawn = [*under(f"{at}/results/figures", figures), f"/api{at}/files/shares.pdf", f"/api{at}/files/tables.tex"]
        site.read(drawn, PATIENCE_SECONDS, changed=study)
        whole = [*under(f"{at}/results/downloads", "/report.html /results.xlsx"), f"/api{at}/files/export.zip"]
        site.read(whole, None, changed=study)
