import stat
import subprocess
import sys
from pathlib import Path

from django.test import RequestFactory

from tagstudy.home import secret_of
from tagstudy.web.middleware import forwarded_address
from tests.support.environment import for_home

MANAGE = Path(__file__).parents[2] / "manage.py"


def test_each_home_has_its_own_private_secret(tmp_path_factory):
    one, other = tmp_path_factory.mktemp("one"), tmp_path_factory.mktemp("other")
    assert secret_of(one) == secret_of(one) != secret_of(other)
    assert stat.S_IMODE((one / "secret").stat().st_mode) == 0o600


def test_production_passes_djangos_deployment_check(tmp_path):
    command = [sys.executable, MANAGE, "check", "--deploy", "--fail-level", "WARNING"]
    environment = for_home(tmp_path, TAGSTUDY_URL="https://tags.example.org")
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_migrations_match_the_models(db):
    from django.core.management import call_command

    call_command("makemigrations", "--check", "--dry-run", verbosity=0)  # exits if they differ


def test_pages_refuse_framing_and_other_hosts_content(client, db):
    response = client.get("/accounts/sign-in/")
    assert response["X-Frame-Options"] == "DENY"
    assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(response["Content-Security-Policy"].split("; "))
    assert "unsafe" not in response["Content-Security-Policy"]


def test_a_visitor_cannot_choose_their_address_behind_the_proxy():
    request = RequestFactory().get("/", headers={"X-Forwarded-For": "203.0.113.9, 198.51.100.7"})
    assert forwarded_address(lambda request: request.META["REMOTE_ADDR"])(request) == "198.51.100.7"
