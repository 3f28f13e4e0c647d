import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from evaluation.models import Study
from evaluation.recruitment.models import Posting
from tests.support.judging import make_study
from tests.support.recruiting import KEY, each_service


@pytest.fixture
def visit(researcher_client, researcher):
    def go(name, *arguments, **fields):
        Study.objects.update(owner=researcher)
        address = reverse(f"recruitment:{name}", args=arguments)
        response = researcher_client.post(address, fields, follow=True) if fields else researcher_client.get(address)
        assert response.status_code == 200
        assert KEY not in response.text
        return response.text

    return go


@each_service
def test_real_money_needs_a_tick_beside_real_money(desk, visit):
    form = desk.terms().model_dump(exclude_none=True)
    assert "Confirm that total" in visit("new", desk.study.pk, desk.name, start="live", **form)
    form["confirmed_total"] = desk.plan().total
    assert "Confirm that total" in visit("new", desk.study.pk, desk.name, start="rehearsal", **form)
    assert not Posting.objects.exists()
    visit("new", desk.study.pk, desk.name, start="live", **form)
    assert Posting.objects.get().budget.real


@each_service
def test_approving_all_pays_only_those_that_the_question_counted(desk, visit):
    posting = desk.start()
    desk.complete(1), desk.round()
    (asked,) = desk.ids()
    assert "Approve 1 payment (" in visit("decide", posting.pk, action="approve waiting")
    assert desk.states() == {"owed": 1}
    desk.complete(2), desk.round()
    visit("decide", posting.pk, action="approve", ids=asked, confirmed="")
    assert desk.states() == {"intended": 1, "owed": 1}


@each_service
def test_queries_do_not_grow_with_the_people(desk, visit):
    posting, counts = desk.start(), []
    for numbers in ([1], [2, 3]):
        [desk.complete(number) for number in numbers], desk.round()
        with CaptureQueriesContext(connection) as queries:
            visit("posting", posting.pk), visit("people", posting.pk), visit("overview", desk.study.pk)
        counts.append(len(queries))
    assert counts[1] <= counts[0] + 2  # a full posting is checked for a stall


@each_service
def test_nonsense_in_a_form_gets_a_message(desk, visit):
    posting = desk.start()
    assert "Tick some" in visit("decide", posting.pk, action="give_bonus", ids="x -1")
    assert "give an amount" in visit("bonus", posting.pk, ids="1", amount="1e999", key="k")
    assert "Give a number" in visit("steer", posting.pk, action="places", places="-3")
    assert "as an amount" in visit("budget", desk.study.pk, budget=posting.budget_id, cap="NaN")


@each_service
def test_a_strangers_posting_does_not_exist(desk, researcher_client):
    posting = desk.launch()
    for name in ("posting", "people", "steer", "decide", "bonus"):
        assert researcher_client.post(reverse(f"recruitment:{name}", args=[posting.pk])).status_code == 404


def test_an_unmapped_mturk_file_gets_its_columns_listed(db, visit):
    file = SimpleUploadedFile("my batch.csv", b'"WorkerId","Input.poem","Answer.rating"\r\n"A1","x","3"')
    form = {"question": "geo", "arm": "text", "specific": "a", "general": "b", "none": "c", "encoding": "utf-8"}
    text = visit("import", make_study().pk, file=file, **form)
    assert all(part in text for part in ("my batch.csv", "Input.poem", "Answer.rating"))
