"""A lesson, from the class's link to a withdrawal, with no English on any page."""

import re
from datetime import date

import pytest

from evaluation.judging.wording import Wording
from tests.support.browser import DESKTOP, PHONE, axe_violations, overflows
from tests.support.languages import foreign_words, words_of

MONTHS = [date(2031, month, 1) for month in range(1, 13)]
SET_UP = """
    from evaluation.studies.drafting import create_study, launch
    from tests.support.studies import small_protocol, stored_run
    study = create_study("Lesson", stored_run(None), small_protocol(language="{language}", arms=["visual"]))
    launch(study)
    result = study.entrances.create(recruiter="link", config=dict(preset="class")).path
"""
# All that is shown or read aloud, with the script's messages, but for tags and codes.
TEXT = """() => {
    const page = document.documentElement.cloneNode(true);
    for (const each of page.querySelectorAll("template")) each.replaceWith(each.content);
    for (const each of page.querySelectorAll("noscript"))  // while scripts run, its markup is text
        each.replaceWith(new DOMParser().parseFromString(each.textContent, "text/html").body);
    for (const each of page.querySelectorAll("[translate=no]")) each.remove();
    const texts = [], walker = document.createTreeWalker(page, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) texts.push(walker.currentNode.data);
    for (const name of ["alt", "aria-label", "data-missing"])
        for (const each of page.querySelectorAll(`[${name}]`)) texts.push(each.getAttribute(name));
    return texts.join(" ");
}"""


@pytest.mark.parametrize(("language", "viewport"), [("es", DESKTOP), ("ar", PHONE)])
def test_a_lesson(served, page, tmp_path, language, viewport):
    said = Wording(language).text
    page.set_viewport_size(viewport)

    def check(name):
        page.screenshot(path=tmp_path / f"{name}.png")
        text = re.sub(r"\{\w+\}|\b[0-9a-f]{8}\b", "", page.evaluate(TEXT))
        dates = " ".join(Wording(language).day(day) for day in MONTHS)
        assert foreign_words(text, language) - words_of(dates) == set(), name
        assert (axe_violations(page), overflows(page)) == ([], False), name

    def press(english):
        with page.expect_navigation():
            page.get_by_role("button", name=said(english), exact=True).click()

    page.goto(served.url + served.python(SET_UP.format(language=language)))
    check("id")
    page.get_by_label(said("Your id")).fill("4711")
    press("Continue"), check("consent")
    press("I agree"), check("instructions")
    press("Start")
    page.wait_for_function("() => !document.querySelector('.pending')")
    page.locator("button.send").first.click()
    check("unanswered")
    page.keyboard.press("ArrowLeft" if language == "ar" else "ArrowRight")
    assert page.locator(".item.current").get_attribute("id") == "item-2"
    while page.locator("form.batch").count():
        check("batch")
        for choice in page.locator("input[value=specific]").all():
            choice.check()
        with page.expect_navigation():
            page.locator("button.send").first.click()
    assert page.locator("h1").inner_text() == said("Thank you")
    check("done")
    code = page.locator(".withdrawal-code").inner_text()
    page.goto(served.url + page.get_by_role("link", name=said("Withdraw my answers")).get_attribute("href"))
    check("withdraw")
    page.get_by_label(said("Your code")).fill(code)
    press("Delete my answers"), check("withdrawn")
