import pytest

from evaluation.design import design_from, parse_design, to_toml
from evaluation.judging.admission.entrances import public_link
from evaluation.judging.steering.lifecycle import close, pause
from evaluation.judging.steering.privacy import erase_judge, purge_external_ids
from evaluation.judging.work.batches import take_batch
from evaluation.judging.work.survey import answer_survey
from evaluation.models import Entrance
from tagstudy.common.errors import InputError
from tests.support.ethics import AGE, LANGUAGE, SURVEYED, reply, surveyed_study
from tests.support.forms import Browser
from tests.support.judging import check_books, judge_everything, make_study, new_judge, statuses

pytestmark = pytest.mark.django_db


def at_survey(study, path=""):
    return Browser(path or public_link(study).path).press()


def test_a_judge_is_asked_once_before_and_once_after():
    study = surveyed_study()
    browser = at_survey(study)
    first_tab = browser.form(**{"answer-1": "old"})
    reply(browser, "young", "  Català ").go(*first_tab)
    assert browser.heading == "Instructions"
    assert "Did you use an AI tool?" in browser.press().press().html
    assert reply(browser, "no").heading == "Thank you"
    assert study.judges.get().survey_answers == {"age": "young", "language": "Català", "ai": "no"}


def test_only_a_screening_question_needs_an_answer_and_it_cannot_be_walked_round():
    study = surveyed_study(practice_items=1)
    browser = at_survey(study)
    own = browser.path
    assert "marked questions" in reply(browser, "forged").html
    assert browser.go(own, {}).heading == browser.go(own + "practice/").heading == "About you"
    assert reply(browser, "old").heading == "Instructions" and not study.assignments.exists()


def test_an_answer_screens_someone_out_for_good_with_the_services_code():
    study = surveyed_study()
    config = {"preset": "class", "completion_code": "FINISHED", "screen_out_code": "NOTFORYOU"}
    path = Entrance.objects.create(study=study, config=config).path + "?id=ada"
    browser = at_survey(study, path)
    second_try = browser.form(**{"answer-1": "old"})
    reply(browser, "minor", "Basque")
    for page in (browser.html, browser.go(*second_try).html, browser.go(browser.path, {}).html, Browser(path).html):
        assert "different group of people" in page and "NOTFORYOU" in page and "FINISHED" not in page
    judge = study.judges.get()
    assert judge.survey_answers == {"age": "minor"} and judge.dropped_out and take_batch(judge) is None


def test_a_screening_answer_afterwards_leaves_the_votes_out_and_the_credit_alone():
    study = surveyed_study()
    browser = reply(reply(at_survey(study), "old").press().press(), "yes")
    assert statuses(study) == {"left_out": 4} and "completion code" in browser.html
    check_books(study)


def test_typed_answers_keep_no_erased_or_purged_id():
    study = surveyed_study()
    ada, other = new_judge(study, external_id="ada99"), new_judge(study)
    for judge in (ada, other):
        answer_survey(judge, "before", {"1": "old", "2": "as ADA99"})
    erase_judge(ada)
    assert [each.survey_answers for each in study.judges.order_by("pk")] == [
        {},
        {"age": "old", "language": "as [erased]"},
    ]
    close(study)
    purge_external_ids(study)
    assert study.judges.get(pk=other.pk).survey_answers == {"age": "old", "language": ""}


def test_every_way_out_has_the_debriefing_and_whoever_read_it_judges_no_more():
    study = surveyed_study(judges=1, batch_size=2, debriefing="The real aim.", contact="Room 12", approval="IRB-7")
    link = public_link(study).path
    assert all(text in Browser(link).html for text in ("Room 12", "IRB-7", "You can withdraw"))
    assert "The real aim." not in Browser(link).html

    def in_batch():
        return reply(at_survey(study), "old").press()

    done = reply(in_batch().press(then="finish"), "no")
    pages = [done.html, done.go(done.path, {}).html, Browser(link).press(decline="1").html]
    pages += [reply(at_survey(study), "minor").html, in_batch().press(then="leave").html]
    judge_everything(study)
    pages.append(Browser(link).html)
    assert all("The real aim." in page and "Room 12" in page for page in pages)


def test_someone_who_is_told_to_come_back_does_not_learn_the_aim():
    study = make_study(debriefing="The real aim.")
    pause(study)
    page = Browser(public_link(study).path).html
    assert "About this study" in page and "The real aim." not in page


def test_the_questions_survive_a_design_file():
    assert parse_design(to_toml(design_from(SURVEYED))) == design_from(SURVEYED)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (AGE | {"screen_out": ["child"]}, "before 1 .“age”.: “child” cannot screen anyone out"),
        (AGE | {"screen_out": ["minor", "young", "old"]}, "nobody could take part"),
        (AGE | {"screenout": []}, "Did you mean screen_out"),
        (AGE | {"kind": "pair"}, "Choose from: choice, rating, name"),
        (AGE | {"key": "ai"}, "Two questions about the judge"),
        (AGE | {"key": "arm"}, "have a column"),
        (AGE | {"picture": "map"}, "shows no cluster"),
        (LANGUAGE | {"screen_out": ["x"]}, "typed answer"),
    ],
)
def test_a_faulty_question_is_explained(question, message):
    with pytest.raises(InputError, match=message):
        design_from(SURVEYED | {"before": [question]})
