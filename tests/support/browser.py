"""The system's Chromium, through Playwright."""

import contextlib
import shutil

import pytest

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 900}


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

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
