"""From a file to curves in Chromium, with a real server and worker."""

import csv
import re

from playwright.sync_api import expect

from tagstudy.demo.photos import generate_photos
from tests.support.browser import DESKTOP, PHONE, axe_violations, overflows
from tests.support.site import PASSWORD


def judge_everything(browser, link, viewport):
    """Calls every item relevant. Returns how many pictures loaded."""
    page, pictures = browser.new_context(viewport=viewport).new_page(), set()
    page.on("response", lambda got: got.ok and got.request.resource_type == "image" and pictures.add(got.url))
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    page.wait_for_load_state()
    while not page.locator("h1").inner_text().startswith("Thank you"):
        for choice in page.locator("input[value=specific]").all():
            choice.check()
        with page.expect_navigation():
            page.locator("button.send").first.click()
    return len([url for url in pictures if "/static/" not in url])


def test_upload_run_launch_judge_in_both_arms_and_see_the_curves(site, browser, page, tmp_path):
    generate_photos().head(8000).write_csv(tmp_path / "photos.csv")
    page.goto(re.findall(r"first account here: (\S+)", site.log)[0])
    for label, text in {"Username": "founder", "Password": PASSWORD, "Password confirmation": PASSWORD}.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Make the account").click()

    page.get_by_role("link", name="Upload a dataset").click()
    page.get_by_label("Files").set_input_files(tmp_path / "photos.csv")
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("Clusters", exact=True).fill("3")
    page.get_by_role("button", name="Start the run").click()
    page.get_by_role("link", name="Set up a study").click(timeout=180_000)

    page.get_by_role("button", name="Create the draft").click()
    page.get_by_role("link", name="Settings", exact=True).click()
    page.get_by_label("Judges per item").fill("1")
    page.get_by_role("button", name="Save the settings").click()
    page.get_by_role("button", name="Launch").click()
    link = page.locator("#link").inner_text()

    assert sorted(judge_everything(browser, link, viewport) for viewport in (PHONE, DESKTOP)) == [0, 24]

    page.get_by_role("link", name="Results", exact=True).click()
    curves = page.locator("img[src*='figures/curves.svg']")
    curves.scroll_into_view_if_needed()
    expect(curves).not_to_have_js_property("naturalWidth", 0, timeout=60_000)
    page.set_viewport_size(PHONE)
    assert not overflows(page)
    assert axe_violations(page) == []

    site.tagstudy("export", 1, "--out", tmp_path / "export")
    with (tmp_path / "export/curves.csv").open() as file:
        points = list(csv.DictReader(file))
    assert {point["arm"] for point in points} == {"text", "visual"}
    assert {(float(point["precision"]), round(3 * float(point["recall"]))) for point in points} == {
        (1, 1),
        (1, 2),
        (1, 3),
    }
