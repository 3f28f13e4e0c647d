"""The judges' pages, as a browser without scripts or cookies meets them."""

import re
from html import unescape

import pytest
from django.db import OperationalError
from django.test import Client

from benchmarks.judging.crowd import RADIO_GROUP
from evaluation.judging.admission.entrances import open_to_accounts, personal_links, public_link
from evaluation.judging.steering import lifecycle
from evaluation.judging.steering.privacy import erase_judge
from evaluation.judging.work import batches
from evaluation.models import Entrance
from tests.support.forms import Browser
from tests.support.judging import METHODS, check_books, judge_everything, make_study, run_out, statuses

pytestmark = pytest.mark.django_db
SERVICE = "https://service.example"


def at_batch(study, **how):
    return Browser(public_link(study).path, **how).press().press()


def test_consent_instructions_batches_then_a_code_and_a_comment():
    study = make_study(3, batch_size=2, consent="Our own words.")
    browser = Browser(public_link(study).path)
    assert "Our own words." in browser.html
    steps = [browser.press().heading for _ in range(4)]
    assert steps == ["Instructions", "Batch 1 of up to 2", "Batch 2", "Thank you"]
    browser.press(comment="<b>Fun</b>")
    judge = study.judges.get()
    assert judge.code in browser.html and "<b>" not in browser.html
    assert (judge.comment, judge.consent_version) == ("<b>Fun</b>", study.protocol.consent_version)
    assert statuses(study) == {"counted": 3}


def test_each_answer_is_stored_against_the_tags_that_it_stood_beside():
    study = make_study(6, checks_per_batch=1)
    browser = at_batch(study)
    firsts = re.findall(r'class="tags"><li><bdi>(\w+)', browser.html)
    wanted = {tag: ("specific", "general", "none")[int(tag[-1]) % 3] for tag in firsts}
    browser.press(**{f"answer-{position}": wanted[tag] for position, tag in enumerate(firsts, 1)})
    assert {vote.item.tags[0]: vote.choice for vote in study.judgments.all()} == wanted


def test_looking_and_declining_store_nothing():
    study = make_study()
    link = public_link(study).path
    assert Client().head(link).status_code == 200
    assert "Nothing about you was stored" in Browser(link).press(decline="1").html
    Browser(link).go(link, {"ticket": "made up"})
    assert not study.judges.exists()


def test_double_clicks_make_one_judge_one_lease_and_one_submission():
    study = make_study(batch_size=2)
    browser = Browser(public_link(study).path)
    for _ in range(3):
        form = browser.form()
        browser.go(*form).go(*form)
    assert (study.judges.count(), study.assignments.count(), statuses(study)) == (1, 2, {"counted": 2})


def test_an_incomplete_batch_is_pointed_out_and_its_answers_are_kept():
    study = make_study(3)
    browser = at_batch(study)
    home = browser.path
    browser.press(None, **{"answer-1": "general", "answer-3": "perhaps"})
    assert re.findall('href="#item-(.)"', browser.html) == ["2", "3"] and not study.judgments.exists()
    assert re.findall(r'name="([\w-]+)" value="(\w+)" checked', browser.go(home).html) == [("answer-1", "general")]


@pytest.mark.parametrize(("then", "votes"), [("finish", 2), ("leave", 0)])
def test_a_judge_can_stop_and_hold_no_place_and_then_judge_more(then, votes):
    study = make_study(batch_size=2)
    browser = at_batch(study).press(then=then)
    assert browser.heading == "Thank you"
    assert study.panels.filter(taken=1).count() == study.judgments.count() == votes
    assert browser.press().heading.startswith("Batch")
    check_books(study)


def test_going_back_to_send_a_batch_after_stopping_goes_on_to_the_next():
    browser = at_batch(make_study(batch_size=2))
    form = browser.form()
    browser.press(then="leave")
    assert browser.go(*form).heading == "Batch 2"


def test_a_form_sent_after_its_lease_is_taken():
    study = make_study()
    browser = at_batch(study)
    run_out(study.assignments.get())
    batches.expire_leases()
    assert browser.press().heading == "Thank you" and statuses(study) == {"counted": 4}


def test_a_pause_lets_a_judge_wait_and_go_on():
    study = make_study(batch_size=2)
    browser = at_batch(study)
    lifecycle.pause(study)
    assert browser.press().press().heading == "This study is paused"
    assert "is paused" in Browser(public_link(study).path).html
    lifecycle.resume(study)
    assert browser.press().heading == "Batch 2"


def test_a_full_study_says_so_before_consent_or_after_it():
    study = make_study(judges=1)
    hesitant = Browser(public_link(study).path)
    judge_everything(study)
    assert Browser(public_link(study).path).heading == hesitant.press().heading == "No work at the moment"
    assert study.judges.count() == 1


def test_a_cookie_or_a_personal_link_resumes_the_same_work():
    study = make_study()
    browser = at_batch(study, cookies=True)
    assert browser.path == browser.go(public_link(study).path).press().path
    (link,) = personal_links(study, ["Ada"])
    assert Browser(link.path).press().press().path == Browser(link.path).path
    assert study.judges.count() == 2


def test_an_account_finds_open_studies_and_only_its_own_work(django_user_model):
    ada, bob = (django_user_model.objects.create_user(name, role="judge") for name in ("ada", "bob"))
    study, unlisted = make_study(title="Listed"), make_study(title="By link only")
    public_link(unlisted)
    entrance = open_to_accounts(study)
    assert Client().get(entrance.path).url.startswith("/accounts/")
    browser = Browser("/j/", user=ada)
    assert entrance.path in browser.html and "By link only" not in browser.html and study.name not in browser.html
    foreign_form = Browser(entrance.path, user=bob).form()
    browser.go(*foreign_form)
    assert not study.judges.exists()
    browser.go(entrance.path).press().press().press()
    assert "Your work" in browser.go("/j/").html and "Your work" not in Browser("/j/", user=bob).html
    assert Browser(public_link(study).path, user=ada).heading == "Thank you"


def test_one_judge_cannot_reach_anothers_work():
    study = make_study()
    one, other = at_batch(study), at_batch(study)
    key, signature = one.path.rsplit("/", 2)[1].split(".")
    stolen = other.path.rsplit("/", 2)[1].split(".")[0]
    assert Browser(f"/j/w/{stolen}.{signature}/").response.status_code == 404
    assert one.go(f"/j/w/{stolen}.{signature}/1/", other.form()[1]).response.status_code == 404
    erase_judge(study.judges.get(key=key))
    assert Browser(f"/j/w/{key}.{signature}/").response.status_code == 404
    assert not study.judgments.exists()


def test_only_the_visual_arm_reaches_pictures_and_they_carry_no_name():
    study = make_study(arms=["text", "visual"], worked_examples=1, practice_items=1)
    browsers = [Browser(public_link(study).path).press() for _ in range(2)]
    text, visual = sorted(browsers, key=lambda browser: len(browser.pictures))
    text_home, visual_home, seen = text.path, visual.path, []
    for _ in range(4):  # instructions, practice, feedback, batch
        assert visual.pictures and not text.pictures
        seen += visual.pictures
        if not visual.heading.startswith("Batch"):
            text.press()
            visual.press()
    for address in seen:
        picture = Client().get(address)
        assert picture["Content-Type"] == "image/png" and picture.content.startswith(b"\x89PNG")
        assert not {"ETag", "Last-Modified", "Content-Disposition"} & set(picture.headers)
        assert Client().get(address.replace(visual_home, text_home)).status_code == 404
    assert Client().get(f"{visual_home}1/0/").status_code == Client().get(f"{visual_home}2/1/").status_code == 404


def test_items_checks_and_repeats_differ_in_nothing_but_their_tags_and_position():
    study = make_study(6, arms=["visual"], checks_per_batch=1, repeats_per_batch=1)
    html = at_batch(study).html
    items = re.findall("<fieldset.*?</fieldset>", html, re.DOTALL)
    bare = {
        re.sub(rf'<ul.*</ul>|(?<=[-/]){n}(?="|/")|(?<="position">){n}', "", item, flags=re.DOTALL)
        for n, item in enumerate(items, 1)
    }
    assert len(items) == 8 and len(bare) == 1
    assert not [secret for secret in (*METHODS, "0.4321", study.name, "repeat", "check") if secret in html]


def test_tags_and_wording_stay_text():
    odd = ["<script>alert(1)</script>", "{position}", "[[evidence]]", "$x^2$", "=1+1", "שלום", '"><img src=x>']
    html = at_batch(make_study(1, tags=odd, geo_none="<i>{0}</i> [[position]] {{ x }}")).html
    shown = [unescape(text) for text in re.findall("<bdi>([^<]*)</bdi>", html)]
    assert shown[1:8] == odd and shown[-1] == "<i>{0}</i> [[position]] {{ x }}"


def test_examples_and_practice_teach_and_never_count():
    study = make_study(worked_examples=1, practice_items=2)
    browser = Browser(public_link(study).path).press()
    assert "Example 1" in browser.html and "All in Paris." in browser.html and not RADIO_GROUP.search(browser.html)
    assert browser.press().heading == "Practice" and "All in Paris." not in browser.html
    assert "Please answer" in browser.press(None).html
    form = browser.form(**{"answer-2": "none"})
    assert browser.go(*form).go(*form).heading == "Practice: 1 of 2 right" and "All in Paris." in browser.html
    assert statuses(study) == {"practice": 2} and not study.panels.filter(taken__gt=0).exists()
    assert browser.press().heading == "Batch 1"


def test_pages_by_plain_link_refuse_framing_and_send_no_referrer_elsewhere():
    response = at_batch(make_study()).response
    assert "frame-ancestors 'none'" in response["Content-Security-Policy"] and response["X-Frame-Options"] == "DENY"
    assert response["Referrer-Policy"] == "same-origin" and not response.cookies


def service_link(study):
    config = {"id_parameter": "pid", "done_url": f"{SERVICE}/done"}
    return Entrance.objects.create(study=study, config=config).path


def assert_framed_by_service_alone(response):
    policy = dict(part.split(" ", 1) for part in response["Content-Security-Policy"].split("; "))
    assert (policy["frame-ancestors"], policy["form-action"]) == (SERVICE, f"'self' {SERVICE}")
    assert "X-Frame-Options" not in response


def test_a_service_frames_every_page_and_gets_its_judge_back():
    study = make_study()
    link = service_link(study)
    assert_framed_by_service_alone(Browser(link).response)
    browser = Browser(f"{link}?pid=P1")
    for _ in range(3):
        assert_framed_by_service_alone(browser.response)
        browser.press()
    assert f'href="{SERVICE}/done' in browser.html
    assert Browser(f"{link}?pid=P1").path == browser.path and study.judges.get().external_id == "P1"


def test_a_failed_write_is_never_acknowledged_and_the_same_answers_can_be_sent_again(monkeypatch):
    def full_disk(*_):
        raise OperationalError("database or disk is full")

    study = make_study()
    browser = Browser(f"{service_link(study)}?pid=P1").press().press()
    with monkeypatch.context() as patch:
        patch.setattr(batches, "store_panels", full_disk)
        assert browser.press("general").press().response.status_code == 503
    assert_framed_by_service_alone(browser.response)
    assert not study.judgments.exists()
    assert browser.press().heading == "Thank you"
    assert list(study.judgments.values_list("choice", flat=True)) == ["general"] * 4
    check_books(study)
