"""The system's Chromium, through Playwright."""

import contextlib
import shutil

import pytest

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 900}


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-gpu"]
        with playwright.chromium.launch(executable_path=found, args=flags) as browser:
            yield browser


def axe_violations(page):
    from axe_playwright_python.sync_playwright import Axe

    violations = Axe().run(page).response["violations"]
    return [f"{violation['id']}: {violation['nodes'][0]['html'][:200]}" for violation in violations]


def overflows(page):
    """Whether the page scrolls sideways."""
    return page.evaluate("document.documentElement.scrollWidth > window.innerWidth")


def judge_by_link(browser, link, viewport=DESKTOP):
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
