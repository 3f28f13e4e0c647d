import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, axe_violations, chromium, overflows
from tests.support.judging import launch_on
from tests.support.site import Site

pytestmark = pytest.mark.slow
ODD_TAGS = ["القاهرة", "東京", "<b>bold</b>", "$\\alpha$", "supercalifragilistic" * 5]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("judging") / "home")
    try:
        yield site.start("--no-worker", "--processes", "1")
    finally:
        site.kill()


@pytest.fixture
def visit(served):
    with chromium() as browser:

        def open_link(link, **context):
            page = browser.new_context(**{"viewport": DESKTOP, **context}).new_page()
            page.goto(served.url + link)
            return page

        yield open_link


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name).click()
        page.wait_for_load_state()


def choose(page, position, choice):
    page.locator(f"input[name=answer-{position}][value={choice}]").check()


def chosen(page):
    return [radio.get_attribute("value") for radio in page.locator("input:checked").all()]


def stored(site, study):
    return site.python(f"""
        from evaluation.models import Judgment
        result = [vote.choice for vote in Judgment.objects.filter(study={study}, status="counted").order_by("pk")]
    """)


def test_every_page_fits_a_phone_and_passes_axe(served, visit):
    _, link = launch_on(served, 2, arms=["visual"], worked_examples=1, practice_items=1, tags=ODD_TAGS)
    page = visit(link, viewport=PHONE, has_touch=True, is_mobile=True)

    def check(heading):
        expect(page.locator("h1")).to_contain_text(heading)
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"] and not overflows(page)
        assert axe_violations(page) == []

    check("Judge groups of tags")
    press(page, "I agree")
    check("Instructions")
    press(page, "Start the practice")
    check("Practice")
    choose(page, 1, "none")
    press(page, "Check my answers")
    check("0 of 1 right")
    press(page, "Start the first batch", "Send and continue")
    expect(page.get_by_role("alert")).to_contain_text("without an answer: 1, 2")
    check("Batch 1")
    assert page.locator("#item-1 li").all_inner_texts() == ODD_TAGS
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [900, 900]
    page.locator("#item-1 img").tap()
    assert page.locator("dialog img").bounding_box()["width"] > 2 * PHONE["width"]
    press(page, "Close")
    for position in (1, 2):
        choose(page, position, "general")
    press(page, "Send and continue")
    check("Thank you")


def test_the_keyboard_alone_does_it_all(served, visit):
    study, link = launch_on(served, 3)
    page = visit(link)
    for heading in ("Instructions", "Batch 1"):
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text(heading)
        page.wait_for_load_state()
    for key in ["1", "1", "ArrowLeft", "ArrowDown", "ArrowRight"]:
        page.keyboard.press(key)
    expect(page.locator("#answered")).to_have_text("2 of 3 answered")
    page.keyboard.press("3")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Thank you")
    assert stored(served, study) == ["specific", "general", "none"]


def test_it_works_without_scripts(served, visit):
    study, link = launch_on(served, 2)
    page = visit(link, java_script_enabled=False)
    press(page, "I agree", "Start")
    choose(page, 2, "none")
    press(page, "Send and continue")
    expect(page.get_by_role("alert")).to_contain_text("group 1")
    choose(page, 1, "general")
    press(page, "Send and continue")
    expect(page.locator("h1")).to_have_text("Thank you")
    assert stored(served, study) == ["general", "none"]


def test_a_lost_connection_and_a_closed_tab_lose_no_answer(served, visit):
    study, link = launch_on(served, 3)
    page = visit(link)
    context = page.context
    press(page, "I agree", "Start")
    choose(page, 1, "specific")
    expect(page.locator("#saving")).to_have_text("Saved")
    assert chosen(visit(page.url.removeprefix(served.url))) == ["specific"]  # in another browser, from the server

    context.set_offline(True)
    choose(page, 2, "general")
    choose(page, 3, "none")
    press(page, "Send and continue")
    expect(page.get_by_role("alert")).to_contain_text("safe on this page")
    page.close()

    context.set_offline(False)
    page = context.new_page()
    page.goto(served.url + link)
    expect(page.locator("#saving")).to_have_text("Saved")
    assert chosen(page) == ["specific", "general", "none"]

    context.set_offline(True)
    choose(page, 1, "none")
    expect(page.locator("#saving")).to_contain_text("Not saved yet")
    context.set_offline(False)
    expect(page.locator("#saving")).to_have_text("Saved")
    press(page, "Send and continue")
    expect(page.locator("h1")).to_have_text("Thank you")
    assert stored(served, study) == ["none", "general", "none"]
