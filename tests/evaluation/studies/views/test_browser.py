from playwright.sync_api import expect

from tests.support.browser import PHONE, axe_violations, overflows

SET_UP = """
    from evaluation.models import Study
    from evaluation.studies.drafting import create_study
    from evaluation.studies.simulation import simulate_judges
    from tests.support.studies import *
"""


def test_a_worker_draws_ahead_the_live_page_fills_and_the_threshold_moves(site, page):
    site.add_user()
    run = site.python(SET_UP + "    result = stored_run(None).pk")
    site.sign_in(page)
    page.set_viewport_size(PHONE)
    page.goto(f"{site.url}/studies/new/?run={run}")
    page.get_by_role("button", name="Create the draft").click()
    expect(page.locator("#drawing")).to_have_text("Every item has its picture.")
    study = page.url

    def check(*paths):
        for path in paths:
            page.goto(study + path)
            assert (axe_violations(page), overflows(page)) == ([], False), path

    check("settings/", "examples/", "preview/?arm=visual", "")
    page.get_by_role("button", name="Launch").click()
    expect(page.locator("#link")).to_contain_text(f"{site.url}/j/")
    site.python(SET_UP + "    simulate_judges(Study.objects.get(), lambda question, arm, tags: 'paris' in tags[0])")
    expect(page.get_by_text("Every item has its label.")).to_be_visible(timeout=30_000)
    curves = page.locator("img[src*='curves.svg']")
    expect(curves).to_have_js_property("complete", True)
    assert curves.evaluate("image => image.naturalWidth") > 0

    check("", "results/", "judges/", "links/", "results/threshold/")
    for key, retrieved in (("End", 3), ("Home", 1)):
        page.get_by_label("Or move it").press(key)
        expect(page.locator("tr.marked")).to_have_count(retrieved)
