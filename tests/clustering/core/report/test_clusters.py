import re

import pytest

from clustering.core.report import write_report
from tests.support.figures import run_of, themed_records, themed_run


def test_the_report_shows_every_cluster_and_needs_nothing_else(tmp_path):
    run = themed_run()
    page = write_report(run, tmp_path).read_text(encoding="utf-8")
    for method, cluster in run.clusters.select("method", "cluster").unique().rows():
        card = re.search(f'id="{method}-{cluster}".*?</article>', page, re.S)[0]
        assert "data:image/png" in card
        assert card.count("<bdi>") == len(run.members(method, cluster))
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="([^"]*)', page))
    assert "<img src=x>" not in page and "&lt;img src=x&gt;" in page
    assert "Generated data" not in page


@pytest.mark.parametrize("lacking", [["time"], ["lat", "lon"], ["time", "lat", "lon"]])
def test_records_without_times_or_places_still_get_a_report(tmp_path, lacking):
    run = run_of(themed_records().drop(lacking), generated=True, clusters=2)
    page = write_report(run, tmp_path).read_text(encoding="utf-8")
    assert page.count("<article") == sum(run.summary["clusters"].values())
    assert "Generated data" in page


def test_cancelling_leaves_no_file(tmp_path):
    def cancel(stage, fraction):
        if fraction > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_report(themed_run(), tmp_path, cancel)
    assert not list(tmp_path.iterdir())


def test_a_notebook_gets_pictures_and_escaped_tags():
    page = themed_run()._repr_html_()
    assert page.count("data:image/png") == 15
    assert "<img src=x>" not in page and "&lt;img src=x&gt;" in page
