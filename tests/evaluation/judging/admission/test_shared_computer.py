"""A class takes turns at one Chromium."""

from playwright.sync_api import expect

from tests.support.browser import PHONE, axe_violations, overflows
from tests.support.judging import launch_on


def test_five_people_at_one_computer_are_five_judges(start_site, page):
    site = start_site("--no-worker", "--processes", "1")
    study, shared = launch_on(site, 1, judges=5)
    site.add_user("ada", role="judge")
    bea, cy, by_id = site.python(f"""
        from evaluation.judging.admission.entrances import open_to_accounts, personal_links
        from evaluation.models import Study
        study = Study.objects.get(pk={study})
        open_to_accounts(study)
        ways = [*personal_links(study, ["Bea", "Cy"]), study.entrances.create(config={{"preset": "class"}})]
        result = [way.path for way in ways]
    """)
    page.set_viewport_size(PHONE)

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).click()

    def look():
        assert not overflows(page) and not axe_violations(page)

    def take_part(agree="I agree"):
        press(agree)
        press("Start")
        page.locator("input[value=specific]").check()
        with page.expect_navigation():
            page.locator("button.send").first.click()
        return page.locator("code.code").inner_text()

    page.goto(site.url + bea)
    codes = [take_part()]

    site.sign_in(page, "ada")
    page.get_by_role("link", name="Take part").click()
    expect(page.get_by_text("You take part as ada")).to_be_visible()
    codes.append(take_part())

    page.goto(site.url + cy)  # Ada has left herself signed in
    look()
    codes.append(take_part("I agree, and I am not ada"))

    page.goto(site.url + shared)
    expect(page.get_by_text("Someone has already taken part in this browser")).to_be_visible()
    codes.append(take_part())

    page.goto(f"{site.url}{by_id}?id=THEIR_ID")
    look()
    page.get_by_label("Your id").fill("stu01")
    press("Continue")
    look()
    codes.append(take_part())

    for path, code in ((bea, codes[0]), (cy, codes[2]), (f"{by_id}?id=STU01", codes[4])):
        page.goto(site.url + path)
        expect(page.locator("code.code")).to_have_text(code)
    stored = site.python("""
        from evaluation.models import Judge
        columns = ("entrance__label", "user__username", "external_id", "batches_sent", "code")
        result = list(Judge.objects.order_by("pk").values_list(*columns))
    """)
    people = [["Bea", None, ""], ["", "ada", ""], ["Cy", None, ""], ["", None, ""], ["", None, "stu01"]]
    assert stored == [[*person, 1, code] for person, code in zip(people, codes, strict=True)]


def test_two_people_take_turns_at_a_computer_without_scripts(start_site, page):
    site = start_site("--no-worker", "--processes", "1")
    _, link = launch_on(site, 1, judges=5)
    with page.context.browser.new_context(java_script_enabled=False, viewport=PHONE) as plain:
        tab = plain.new_page()
        for visit in (["I agree", "Start"], ["No, I am someone else", "I agree", "Start"]):
            tab.goto(site.url + link)
            for name in visit:
                with tab.expect_navigation():
                    tab.get_by_role("button", name=name, exact=True).click()
    may_idle = """
        from evaluation.models import Assignment
        result = [batch.idle_at is not None for batch in Assignment.objects.order_by("pk")]
    """
    page.goto(site.url + link)
    for name in ("I agree", "Start"):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).click()
    assert site.python(may_idle) == [False, False, True]
