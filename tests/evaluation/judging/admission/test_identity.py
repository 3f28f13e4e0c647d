"""Every way in, against everything that a browser may already hold."""

from urllib.parse import quote

import pytest
from django.urls import reverse

from evaluation.judging.admission.entrances import open_to_accounts, personal_links, public_link
from evaluation.judging.admission.identity import is_anonymous
from evaluation.judging.admission.joining import join
from evaluation.judging.admission.tokens import judge_of, token_of, work_path
from evaluation.judging.work.batches import finish
from evaluation.models import Entrance, Judge
from evaluation.models.people import id_fingerprint
from tagstudy.accounts.models import User
from tests.support.forms import Browser
from tests.support.judging import make_study

pytestmark = pytest.mark.django_db


class Room:
    """A study with every way in, and one computer. Bea has joined by a personal link, and Ben by id, elsewhere."""

    def __init__(self):
        self.study = study = make_study(arms=["text", "visual"], judges=10)
        self.ada = User.objects.create_user("ada", role="judge")
        self.by_id = Entrance.objects.create(study=study, config={"preset": "class"})
        new, used, self.earlier_link = personal_links(study, ["Noor", "Bea", "Eli"])
        self.bea, self.ben = join(used), join(self.by_id, external_id="ben", context={"id": "ben"})
        service = Entrance.objects.create(study=study, recruiter="prolific", config={"mode": "live"})
        self.ways = {
            "shared link": public_link(study).path,
            "take part": open_to_accounts(study).path,
            "new link": new.path,
            "new id": f"{self.by_id.path}?id=noor",
            "service": f"{service.path}?PROLIFIC_PID=p1&SESSION_ID=s1",
            "used link": used.path,
            "used id": f"{self.by_id.path}?id=ben",
        }
        self.browser = Browser(reverse("accounts:sign_in"), cookies=True)
        self.earlier = None

    def leave_behind(self, cookie, session):
        """Someone judges at the computer; then someone is signed in, or nobody."""
        paths = {
            "anonymous": self.ways["shared link"],
            "link": self.earlier_link.path,
            "id": f"{self.by_id.path}?id=eli",
            "account": self.ways["take part"],
        }
        if cookie == "account":
            self.browser.sign_in(User.objects.create_user("eli", role="judge"))
        if cookie != "none":
            self.earlier = self.judge_at(self.browser.go(paths[cookie]).press())
        self.browser.client.cookies.pop("sessionid", None)
        if session == "judging":
            join(open_to_accounts(self.study), user=self.ada)
        if session != "nobody":
            self.browser.sign_in(User.objects.create_user("pi") if session == "researcher" else self.ada)

    @staticmethod
    def judge_at(browser):
        return judge_of(browser.path.split("/")[3])

    def proofs(self):
        return set(self.study.judges.values_list("pk", "user", "external_id", "entrance", "arm", "code"))


@pytest.fixture
def room():
    return Room()


# Who the person turns out to be. "ask" is a new judge, unless they say that the signed-in account is theirs.
# fmt: off
SESSIONS =         ["nobody",  "researcher",  "not judging", "judging"]
TABLE = {
    "shared link": ["cookie",  "cookie",      "new account", "ada"],
    "take part":   ["sign in", "new account", "new account", "ada"],
    "new link":    ["new",     "new",         "ask",         "ask"],
    "new id":      ["new",     "new",         "ask",         "ask"],
    "service":     ["new",     "new",         "ask",         "ask"],
    "used link":   ["bea",     "bea",         "bea",         "bea"],
    "used id":     ["ben",     "ben",         "ben",         "ben"],
}
# fmt: on
COOKIES = {"none": "new", "anonymous": "earlier", "link": "new", "id": "new", "account": "new"}


@pytest.mark.parametrize("cookie", COOKIES)
@pytest.mark.parametrize("session", SESSIONS)
@pytest.mark.parametrize("way", TABLE)
def test_each_cell(room, way, session, cookie):
    expected = TABLE[way][SESSIONS.index(session)]
    expected = COOKIES[cookie] if expected == "cookie" else expected
    room.leave_behind(cookie, session)
    before, browser = room.proofs(), room.browser.go(room.ways[way])
    assert room.proofs() == before
    if expected == "sign in":
        assert browser.response.url.startswith(reverse("accounts:sign_in"))
    elif expected == "earlier":
        assert browser.heading == "Is this you?" and room.judge_at(browser.press()) == room.earlier
    elif expected in ("ada", "bea", "ben"):
        assert room.judge_at(browser) == (room.ada.judging.get() if expected == "ada" else getattr(room, expected))
    else:
        assert "I agree" in browser.html and ('name="own_account"' in browser.html) == (expected == "ask")
        judge = room.judge_at(browser.press())
        assert before < room.proofs() and judge.pk not in {row[0] for row in before}
        account = "pi" if session == "researcher" else "ada"
        assert (judge.user and judge.user.username) == (account if expected == "new account" else None)
        browser.go(room.ways[way])
        assert room.judge_at(browser.press() if is_anonymous(judge) else browser) == judge


def test_two_people_who_use_the_shared_link_in_one_browser_are_two_judges(room):
    room.leave_behind("anonymous", "nobody")
    browser = room.browser.go(room.ways["shared link"])
    assert "I agree" in browser.press(new_here="1").html
    consent = browser.form()
    second = room.judge_at(browser.go(*consent))
    assert second != room.earlier and room.judge_at(browser.go(*consent)) == second  # a double click
    assert room.judge_at(browser.go(room.ways["shared link"]).press()) == second


def test_a_tab_that_was_left_open_leads_to_nobody_elses_work(room):
    browser, link = room.browser, room.ways["shared link"]
    left_open = browser.go(link).form()
    first = room.judge_at(browser.go(link).press())
    assert browser.go(*left_open).heading == "Is this you?"
    yes = browser.form()
    assert browser.go(left_open[0], left_open[1] | {"decline": "1"}).path == link
    assert "Is this you?" not in browser.html
    second = room.judge_at(browser.go(link).press(new_here="1").press())
    assert room.judge_at(browser.go(*yes)) == first != second


@pytest.mark.parametrize("way", ["new link", "new id", "service"])
def test_an_accounts_judge_who_says_so_goes_on_with_their_own_work(room, way):
    room.leave_behind("none", "judging")
    before = room.proofs()
    judge = room.judge_at(room.browser.go(room.ways[way]).press(own_account="1"))
    assert judge == room.ada.judging.get() and judge.confirmed and room.proofs() == before


@pytest.mark.parametrize("way", ["new link", "new id", "service"])
def test_one_who_claims_the_account_is_one_judge_by_both_ways(room, way):
    room.leave_behind("none", "not judging")
    judge = room.judge_at(room.browser.go(room.ways[way]).press(own_account="1"))
    assert (
        judge == room.judge_at(Browser(room.ways[way])) == room.judge_at(Browser(room.ways["take part"], user=room.ada))
    )


def test_one_who_disowns_the_account_signs_it_out_and_cannot_see_the_other_arm(room):
    room.leave_behind("none", "judging")
    judge = room.judge_at(room.browser.go(room.ways["new link"]).press())
    assert judge.arm == room.ada.judging.get().arm  # a draw would have given the other, which has fewer judges
    assert room.browser.go(reverse("judging:home")).response.status_code == 302


def test_a_link_in_the_accounts_own_name_needs_no_question(room):
    room.leave_behind("none", "judging")
    for path in (personal_links(room.study, ["ada"])[0].path, f"{room.by_id.path}?id=ada"):
        assert room.judge_at(room.browser.go(path)) == room.ada.judging.get()


def test_only_an_anonymous_judges_cookie_opens_their_work(room):
    name = f"judge-{room.study.pk}"
    assert room.bea.key not in room.browser.go(room.ways["used link"]).client.cookies[name].value
    room.browser.client.cookies[name] = token_of(room.bea)  # as the first release set it
    assert "already taken part in this browser" in room.browser.go(room.ways["shared link"]).html


@pytest.mark.parametrize("query", ["", "?id=", "?id=THEIR_ID", "?id=undefined"])
def test_a_class_is_asked_for_their_ids(room, query):
    for person in ("stu01", "stu02"):
        browser = Browser(room.by_id.path + query)
        assert "cannot be your id" in browser.press(id="null").html
        assert person in browser.press(id=f" {person} ").html
        assert room.judge_at(browser.press()).external_id == person
    assert room.judge_at(Browser(room.by_id.path + query).press(id="BEN")) == room.ben


@pytest.mark.parametrize(("first", "again"), [("stu01", "Stu01"), ("Ольга", "ольга"), ("a12", "\uff41\uff11\uff12")])
def test_an_id_is_one_judge_in_any_letter_case_and_keeps_its_first_spelling(room, first, again):
    judge = room.judge_at(Browser(f"{room.by_id.path}?id={quote(first)}").press())
    finish(judge)
    back = room.judge_at(Browser(f"{room.by_id.path}?id={quote(again)}"))
    assert (back, back.external_id, back.context) == (judge, first, {"id": first}) and back.finished_at


def test_such_a_pair_that_is_stored_stays_two_judges(room):
    issuer = room.by_id.issuer
    same = {"study": room.study, "entrance": room.by_id, "issuer": issuer, "arm": "text"}
    twin = Judge.objects.create(external_id="Ben", fingerprint=id_fingerprint(room.study.pk, issuer, "Ben"), **same)
    assert [join(room.by_id, external_id=each) for each in ("ben", "Ben", "BEN")] == [room.ben, twin, room.ben]


def test_a_new_secret_key_does_not_make_a_second_judge(room, settings):
    settings.SECRET_KEY = "another"
    assert join(room.by_id, external_id="BEN") == room.ben


def test_a_disabled_account_can_neither_send_nor_take_a_batch_until_it_is_enabled(room):
    browser = Browser(room.ways["take part"], user=room.ada).press().press()
    judge, form = room.ada.judging.get(), browser.form()
    User.objects.update(is_active=False)
    assert browser.go(*form).heading == browser.go(work_path(judge), {}).heading == "Your account is disabled"
    assert not judge.judgments.exists()
    User.objects.update(is_active=True)
    assert browser.go(*form).heading == "Thank you"
