import contextlib
import itertools
import os
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests.support import servers
from tests.support.browser import DESKTOP, chromium
from tests.support.seeding import seeded
from tests.support.site import Site

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

# A compiled loop that strays from its arrays then fails. Numba's cache would not keep such code apart from the usual.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parent / "__pycache__" / "numba")

SLOW_FIXTURES = {"new_site", "browser", "redis_server", "postgres_server", "s3_server"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker(pytest.mark.database)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def same_draws(request):
    with seeded(request.node.nodeid):
        yield


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path_factory, request):
    """Row ids start again in each test, so each needs its own files too."""
    if request.node.get_closest_marker("database"):
        settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")
        storage = settings.STORAGES["default"]
        if "bucket_name" in storage["OPTIONS"]:
            own = {**storage, "OPTIONS": {**storage["OPTIONS"], "location": uuid.uuid4().hex}}
            settings.STORAGES = {**settings.STORAGES, "default": own}


@pytest.fixture
def researcher(django_user_model):
    return django_user_model.objects.create_user("researcher")


@pytest.fixture
def researcher_client(client, researcher):
    client.force_login(researcher, backend="django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def new_site(tmp_path):
    """Make homes that are not served yet; whatever serves them is ended after the test."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def make(**environment):
            site = Site(tmp_path / f"home{next(numbers)}", **environment)
            stack.callback(site.kill)
            return site

        yield make


@pytest.fixture
def start_site(new_site):
    return lambda *flags, **environment: new_site(**environment).with_tables().start(*flags)


@pytest.fixture
def site(start_site):
    return start_site()


@pytest.fixture
def browser():
    # Not for a whole session: Playwright's event loop would make Django refuse queries in later tests.
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport=DESKTOP)
    context.set_default_timeout(60_000)
    return context.new_page()


@pytest.fixture
def redis_server():
    with servers.Redis() as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    return redis_server.url


@pytest.fixture(scope="session")
def postgres_server():
    with servers.Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    return postgres_server.new_database()


@pytest.fixture(scope="session")
def s3_server():
    with servers.S3() as server:
        yield server


@pytest.fixture
def s3_env(s3_server):
    return s3_server.new_bucket()
