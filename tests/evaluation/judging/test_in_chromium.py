import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, axe_violations, chromium, overflows
from tests.support.judging import launch_on

pytestmark = pytest.mark.slow
ODD_TAGS = ["القاهرة", "東京", "<b>bold</b>", "$\\alpha$", "supercalifragilistic" * 5]


@pytest.fixture
def visit(served):
    with chromium() as browser:

        def open_link(link, **context):
            page = browser.new_context(**{"viewport": DESKTOP, **context}).new_page()
            page.goto(served.url + link)
            return page

        yield open_link


def press(page, *names):
    """Press buttons that lead to another page."""
    for name in names:
        with page.expect_navigation():
            click(page, name)


def click(page, name):
    page.get_by_role("button", name=name).click()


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
    press(page, "Start the first batch")
    click(page, "Send and continue")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("alert")).to_contain_text("without an answer: 1, 2")
    check("Batch 1")
    assert page.locator("#item-1 li").all_inner_texts() == ODD_TAGS
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [900, 900]
    page.locator("#item-1 img").tap()
    assert page.locator("dialog img").bounding_box()["width"] > 2 * PHONE["width"]
    click(page, "Close")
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
    click(page, "Send and continue")
    expect(page.get_by_role("alert")).to_contain_text("safe on this page")
    page.close()

    context.set_offline(False)
    page = context.new_page()
    page.goto(served.url + link)
    press(page, "Yes, go back to my work")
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


def at_batch(visit, link, **context):
    page = visit(link, **context)
    press(page, "I agree", "Start")
    return page


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def test_two_devices_keep_the_later_answer_whatever_their_clocks_say(served, visit):
    study, link = launch_on(served, 3)
    phone = at_batch(visit, link, viewport=PHONE)
    address = phone.url.removeprefix(served.url)
    phone.clock.set_system_time("2040-01-01")
    phone.reload()
    phone.context.set_offline(True)
    choose(phone, 1, "none")
    choose(phone, 2, "none")
    expect(phone.locator("#saving")).to_contain_text("Not saved yet")

    laptop = visit(address)
    choose(laptop, 1, "specific")
    choose(laptop, 3, "specific")
    saved(laptop)
    phone.context.set_offline(False)
    saved(phone)
    assert chosen(phone) == ["specific", "none", "specific"]

    choose(laptop, 3, "general")
    saved(laptop)
    click(phone, "Send and continue")
    expect(phone.get_by_role("alert")).to_contain_text("another tab or device: 3.")
    press(phone, "Send and continue")
    assert stored(served, study) == ["specific", "none", "general"]

    laptop.locator("input[name=answer-1][value=none]").click()
    expect(laptop.get_by_role("alert")).to_contain_text("already sent")
    expect(laptop.locator("#saving")).to_have_text("Not saved")


def test_on_a_hanging_network_send_answers_and_nothing_is_lost_or_sent_twice(served, visit):
    study, link = launch_on(served, 4, batch_size=2)
    page, hanging = at_batch(visit, link), []
    page.clock.install()
    page.route("**/save/", lambda route: hanging.append(route))
    for position in (1, 2):
        choose(page, position, "general")
    press(page, "Send and continue")  # it does not wait for the saves
    expect(page.locator("h1")).to_have_text("Batch 2")

    page.route("**/2/", lambda route: hanging.append(route))
    for position in (1, 2):
        choose(page, position, "none")
    with page.expect_request("**/2/") as sending:
        click(page, "Send and continue")
    expect(page.locator("#saving")).to_have_text("Sending")
    page.clock.fast_forward(9000)
    expect(page.get_by_role("alert")).to_contain_text("safe on this page")

    page.request.fetch(sending.value)  # it arrives after all
    page.unroute_all(behavior="ignoreErrors")
    page.clock.fast_forward(9000)
    expect(page.locator("h1")).to_have_text("Thank you")
    assert stored(served, study) == ["general", "general", "none", "none"]


def test_a_study_that_closes_in_the_middle_of_a_batch_says_so(served, visit):
    study, link = launch_on(served, 6)
    page = at_batch(visit, link, viewport=PHONE)
    expect(page.locator("#lease")).to_contain_text("held for you")
    served.python(f"""
        from evaluation.judging.steering.lifecycle import close
        from evaluation.models import Study
        close(Study.objects.get(pk={study}))
    """)
    for position in range(1, 7):
        choose(page, position, "none")
    expect(page.get_by_text("This study has closed")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("held for you")).to_have_count(0)
    press(page, "Send and continue")
    expect(page.locator("main")).to_contain_text("Your answers do not count")
    assert stored(served, study) == []


def test_a_key_answers_only_a_group_whose_choices_are_in_view(served, visit):
    page = at_batch(visit, launch_on(served, 8)[1], viewport={"width": 900, "height": 420})
    choose(page, 1, "specific")
    page.evaluate("scrollBy(0, document.querySelector('#item-1').getBoundingClientRect().bottom - 30)")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("3")
    assert chosen(page) == ["specific", "none"]
    expect(page.locator("#item-2 input[value=none]")).to_be_checked()


def test_a_picture_is_fetched_again_and_its_group_waits_for_it(served, visit):
    page = visit(launch_on(served, 2, arms=["visual"])[1])
    page.route("**/1/1/*", lambda route: route.abort())
    press(page, "I agree", "Start")
    expect(page.locator("#item-1")).to_contain_text("Waiting for the picture")
    page.locator("#item-1 label").first.click(force=True)
    page.keyboard.press("1")
    assert chosen(page) == []
    page.unroute_all()
    expect(page.locator(".pending")).to_have_count(0)
    choose(page, 1, "none")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [900, 900]


def test_finishing_is_in_view_after_sending_a_batch(served, visit):
    page = at_batch(visit, launch_on(served, 8, batch_size=4)[1], viewport=PHONE)
    for position in range(1, 5):
        choose(page, position, "none")
    press(page, "Send and continue")
    expect(page.get_by_role("button", name="Finish here")).to_be_in_viewport(ratio=1)
    press(page, "Finish here")
    expect(page.locator("main")).to_contain_text("4 answers in 1 batch")
