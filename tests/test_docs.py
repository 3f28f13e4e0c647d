"""The commands of the README and the tutorial work as shown, and the docs' links lead somewhere."""

import contextlib
import json
import re
import signal
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx
import polars as pl
import psutil
import pytest
from markdown_it import MarkdownIt

from tests.support.browser import judge_by_link
from tests.support.servers import wait_until

ROOT = Path(__file__).parents[1]
README, TUTORIAL = ROOT / "README.md", ROOT / "docs/tutorial.md"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
MAKE = re.compile(r"^make (\S+).*$", re.MULTILINE)
MARKDOWN = MarkdownIt().enable("table")


def script_of(page):
    """A page's shell and Python blocks as one script, up to the section that needs downloads."""
    text = re.split("\n## (?:Getting real data|Other libraries)\n", page.read_text())[0]
    forms = {"sh": "{}", "python": "python <<'END'\n{}END\n"}
    return "".join(forms[token.info].format(token.content) for token in MARKDOWN.parse(text) if token.info in forms)


@contextlib.contextmanager
def following(page, site, folder):
    """Run a page's script, but for `make`, which CI runs itself. The body runs while `tagstudy serve` does."""
    (folder / ".venv").symlink_to(sys.prefix)
    script = MAKE.sub("", script_of(page)).replace("tagstudy serve", f"tagstudy serve --port {site.port}")
    environment = {name: value for name, value in site.env.items() if name != "DJANGO_SETTINGS_MODULE"}
    site.launch(["bash", "-ec", script], environment, folder)
    shell = site.process
    wait_until(lambda: site.url in site.log, "the server's address")
    yield site.url + re.findall(r"^1 http://127.0.0.1:8000(/j/\S+)$", site.log, re.MULTILINE)[0]
    (server,) = psutil.Process(shell.pid).children()
    server.send_signal(signal.SIGINT)
    assert shell.wait(90) == 0, site.log


def test_the_readme_runs(new_site, tmp_path):
    with following(README, new_site(), tmp_path) as link:
        assert "I agree" in httpx.get(link, follow_redirects=True, timeout=60).text
    assert (tmp_path / "run/report.html").exists()
    assert (tmp_path / "results/report.html").exists()


def test_the_tutorial_leads_to_curves(new_site, browser, page, tmp_path):
    site, folder = new_site(), tmp_path / "tutorial"
    with following(TUTORIAL, site, tmp_path) as link:
        assert sorted(judge_by_link(browser, link) > 0 for _ in range(2)) == [False, True]
        site.make_first_account(page)
        for name in ("Studies", "run", "Results"):
            page.get_by_role("link", name=name, exact=True).first.click()
        page.locator("img[src*='figures/curves.svg']").wait_for()

    curves = pl.read_csv(folder / "results/curves.csv")
    assert set(curves.select("arm", "method").rows()) == {
        (arm, method) for arm in ("text", "visual") for method in ("geo", "temporal")
    }
    assert json.loads((folder / "results/study.json").read_text())["generated"]
    assert {path.name for path in folder.glob("*.png")} == {"seasons.png", "curves.png"}


def test_a_topic_model_leads_to_a_latex_table(new_site, tmp_path):
    site = new_site()
    with following(ROOT / "docs/topic-models.md", site, tmp_path):
        site.python("""
            from evaluation.models import Study
            from evaluation.studies.simulation import simulate_judges
            simulate_judges(Study.objects.get(), lambda *_: 0.7)
        """)
    table = (tmp_path / "mean_scores.tex").read_text()
    assert all(part in table for part in (r"\begin{tabular}", "intrusion", "rating", "lda", "nmf"))


@pytest.mark.parametrize("document", [README, TUTORIAL], ids=lambda path: path.name)
def test_make_targets_exist(document):
    shown = set(MAKE.findall(script_of(document)))
    assert shown
    assert shown <= set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


def anchors_of(path):
    """As GitHub names them."""
    tokens = MARKDOWN.parse(path.read_text())
    headings = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(path):
    inline = [child for token in MARKDOWN.parse(path.read_text()) for child in token.children or []]
    for address in filter(None, (token.attrGet("href") or token.attrGet("src") for token in inline)):
        link = urlsplit(address)
        target = path.parent / unquote(link.path) if link.path else path
        if not link.scheme and (not target.exists() or (link.fragment and link.fragment not in anchors_of(target))):
            yield address


@pytest.mark.parametrize("document", PAGES, ids=lambda path: path.name)
def test_links_resolve(document):
    assert list(broken_links(document)) == []


def test_broken_links_are_found(tmp_path):
    path = tmp_path / "page.md"
    path.write_text("# Others' `code`\n[a](#others-code) [b](page.md#others) ![c](gone.png) [d](https://example.org)")
    assert list(broken_links(path)) == ["page.md#others", "gone.png"]
