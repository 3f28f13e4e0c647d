"""Every URL, as every role. A URL with no rule here fails the test.

The REST API's operations need bodies, so tests/tagstudy/api/test_api.py walks those in the same way.
"""

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from evaluation.judging.admission.entrances import public_link
from evaluation.judging.admission.tokens import sign, token_of
from evaluation.judging.work.batches import take_batch
from evaluation.studies.drafting import create_study, launch
from tagstudy.accounts.models import ApiToken, User
from tagstudy.accounts.people import first_account_key
from tagstudy.accounts.sharing import share
from tagstudy.api.urls import api
from tests.support.api import Furnished
from tests.support.judging import make_study, new_judge
from tests.support.runs import skip_the_report
from tests.support.studies import small_protocol

ROLES = ["visitor", "judge", "stranger", "viewer", "editor", "owner", "admin"]

# The least role that gets in; each later role in ROLES gets in too. A "!" marks a URL that takes only POST.
LEAST_ROLE = {
    "visitor": """health accounts:sign_in accounts:set_password api:openapi-json api:openapi-view""",
    "judge": """home accounts:account !accounts:sign_out accounts:change_password judging:home""",
    "stranger": """clustering:datasets clustering:upload studies:list studies:new""",
    "viewer": """accounts:share clustering:dataset clustering:run clustering:download_run
        explore:overview explore:data explore:compare explore:suggest explore:judged explore:cluster explore:tag
        explore:breakdown explore:vocabulary
        explore:search explore:figure explore:picture explore:map_view explore:places explore:patterns
        studies:detail !studies:clone studies:settings studies:setup_file studies:clusters studies:extras
        studies:planner studies:preview studies:picture studies:results studies:threshold studies:cluster
        studies:downloads studies:download studies:figure studies:table studies:section studies:judges
        studies:ethics studies:language studies:design studies:design_file
        studies:everyone studies:comments studies:judge
        recruitment:overview recruitment:ledger recruitment:posting recruitment:people""",
    "editor": """clustering:reading !clustering:rename_dataset clustering:new_run
        !clustering:cancel_run !clustering:run_again !clustering:rename_run !clustering:delete_run
        !studies:remove_survey_question !studies:withdraw !studies:act studies:confirm !studies:remove_clusters
        !studies:use_preset studies:new_question studies:question studies:new_arm studies:arm
        !studies:remove_extra studies:links studies:personal_links !studies:decide
        recruitment:new !recruitment:budget recruitment:import !recruitment:steer !recruitment:decide
        !recruitment:bonus""",
    "owner": """!clustering:delete_dataset !clustering:remove_file""",
    "admin": """accounts:people !accounts:change_person accounts:audit""",
}
# Whoever has the secret in the address gets in, and without it no role does.
BY_SECRET = """accounts:welcome judging:enter judging:work !judging:send !judging:save judging:picture judging:practice
    judging:practice_picture judging:example_picture !judging:comment !judging:save_practice
    !judging:survey judging:withdraw judging:without_scripts"""
OWNER_ALONE = "!accounts:revoke_token"
NO_ONE = "api:api-root"


def patterns(of=None, prefix="", arguments=()):
    """The name of each URL, with the names of its arguments."""
    for pattern in (of or get_resolver()).url_patterns:
        names = (*arguments, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            yield from patterns(pattern, prefix + (f"{pattern.namespace}:" if pattern.namespace else ""), names)
        else:
            yield f"{prefix}{pattern.name}", names


class World(Furnished):
    def __init__(self):
        kinds = {"judge": "judge", "admin": "admin"}
        self.users = {role: User.objects.create_user(role, role=kinds.get(role, "researcher")) for role in ROLES[1:]}
        owner = self.users["owner"]
        super().__init__(owner)
        self.pictured = create_study("Pictured", self.run, small_protocol(methods=["geo"]), owner)
        launch(self.pictured)
        for thing in (self.dataset, self.study, self.draft, self.pictured):
            for level in ("viewer", "editor"):
                share(thing, self.users[level], level, owner)
        self.token = ApiToken.objects.create(user=owner, name="script", digest="0")
        self.judge = new_judge(make_study(arms=["visual"], worked_examples=1, practice_items=1))
        take_batch(self.judge)

    def address(self, name, forged=False):
        app, _, page = name.partition(":")
        thing = self.study
        if app == "explore" or (app == "clustering" and "run" in page and page != "new_run"):
            thing = self.run
        elif app == "clustering":
            thing = self.dataset
        elif app == "recruitment" and page in ("posting", "people", "steer", "decide", "bonus"):
            thing = self.posting
        thing = {"studies:remove_extra": self.draft, "studies:picture": self.pictured}.get(name, thing)
        secrets = {
            "key": first_account_key() if app == "accounts" else public_link(self.study).key,
            "token": sign("withdraw", str(self.study.pk)) if name == "judging:withdraw" else token_of(self.judge),
        }
        values = {
            **{part: secret[:-12] + "0" * 12 if forged else secret for part, secret in secrets.items()},
            **{"pk": thing.pk, "kind": "study", "method": "geo", "cluster": 1, "number": 1, "position": 1},
            **{"uidb64": "MQ", "token_id": self.token.pk, "user_id": self.users["stranger"].pk},
            **{"format": "csv", "section": "agreement", "recruiter": "link", "stage": "before"},
            **{"question_kind": "rating", "part": "text" if page == "arm" else "geo"},
            "item_id": self.pictured.items.first().pk if page == "picture" else self.extra.pk,
            "pseudonym": self.study.judges.first().pseudonym,
            **({"number": 0} if page == "remove_file" else {}),
            "action": {"act": "pause", "confirm": "close"}.get(page, "leave-out"),
            "name": {"download": "shares.csv", "table": "shares"}.get(
                page, "curves" if app == "studies" else "cluster"
            ),
        }
        path = reverse(name, kwargs={argument: values[argument] for argument in dict(patterns())[name]})
        return f"{path}?method=geo&cluster=1&home=30,50,-120,-70"

    def admitted(self, path, post=False):
        return [role for role in ROLES if self._admits(role, path, post)]

    def _admits(self, role, path, post):
        with transaction.atomic():
            client = Client()
            if role != "visitor":
                client.force_login(self.users[role])
            response = client.post(path, {"budget": self.budget.pk}) if post else client.get(path)
            transaction.set_rollback(True)
        assert response.status_code != 405, path
        to_sign_in = "?next=" in response.get("Location", "")
        return not to_sign_in and response.status_code not in (401, 403, 404)


@pytest.fixture
def world(db, monkeypatch):
    skip_the_report(monkeypatch)
    return World()


def test_every_url_has_a_rule():
    ruled = " ".join([*LEAST_ROLE.values(), BY_SECRET, OWNER_ALONE, NO_ONE]).replace("!", "").split()
    operations = {
        f"api:{about['operationId']}" for at in api.get_openapi_schema()["paths"].values() for about in at.values()
    }
    assert {name for name, _ in patterns() if not name.startswith("admin:")} - operations == set(ruled)


def test_each_role_gets_in_where_its_rule_says_and_nowhere_else(world):
    expected = {name: ROLES[ROLES.index(least) :] for least, names in LEAST_ROLE.items() for name in names.split()}
    expected |= dict.fromkeys(BY_SECRET.split(), ROLES) | {OWNER_ALONE: ["owner"], NO_ONE: []}
    found = {name: world.admitted(world.address(name.lstrip("!")), name[0] == "!") for name in expected}
    assert {name: roles for name, roles in found.items() if roles != expected[name]} == {}

    for name in BY_SECRET.split():
        assert world.admitted(world.address(name.lstrip("!"), forged=True), name[0] == "!") == [], name

    for name, arguments in patterns():
        if name.startswith("admin:") and name not in ("admin:login", "admin:logout", "admin:None"):
            values = {"app_label": "evaluation", "object_id": world.study.pk, "content_type_id": 1, "id": 1}
            path = reverse(name, kwargs={argument: values[argument] for argument in arguments})
            assert set(world.admitted(path)) <= {"admin"}, name
    assert world.admitted(reverse("admin:evaluation_study_change", args=[world.study.pk])) == ["admin"]
