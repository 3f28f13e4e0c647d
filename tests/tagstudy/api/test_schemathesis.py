"""Generated requests, valid and not, for every operation. Each is undone, so that the next finds the home as it was."""

import os
import re
from collections import Counter

import pytest
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from tests.support.api import Api, Furnished, operations
from tests.support.runs import skip_the_report

EXAMPLES = int(os.environ.get("TEST_API_EXAMPLES", 4))


@pytest.fixture
def application():
    """Django's own test client does the same, to keep the test's transaction open."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_no_request_gives_a_server_error_or_an_answer_outside_the_schema(researcher, application, monkeypatch):
    import schemathesis
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

    skip_the_report(monkeypatch)
    home, headers = Furnished(researcher), Api(researcher).headers
    schema = schemathesis.openapi.from_wsgi("/api/openapi.json", application)
    succeeded, failures = Counter(), []

    def exercise(method, path, about, mode):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(schema[path][method].as_strategy(generation_mode=mode), st.integers(0, 4))
        def request(case, dice):
            if dice < 4:  # generated ids would seldom name anything
                case.path_parameters.update(home.parameters(path, about))
            with transaction.atomic():
                response = case.call(headers=headers)
                transaction.set_rollback(True)
            succeeded[about["operationId"]] += response.status_code < 300
            case.validate_response(
                response, checks=[not_a_server_error, status_code_conformance, response_schema_conformance]
            )

        request()

    # Generated terms for a paid service could choose its real host. Those operations share their code with the others.
    offline = [operation for operation in operations() if not re.search("/recruit/(mturk|prolific)/", operation[1])]
    for operation in offline:
        for mode in schemathesis.GenerationMode:
            try:
                exercise(*operation, mode)
            except Unsatisfiable:
                assert mode is schemathesis.GenerationMode.NEGATIVE
            except (Exception, schemathesis.errors.FailureGroup) as failure:
                failures.append(f"{operation[:2]}: {getattr(failure, 'message', None) or repr(failure)}")
    assert not failures, "\n".join(failures)
    assert len(+succeeded) > 0.7 * len(offline), "most operations must get past their checks"
