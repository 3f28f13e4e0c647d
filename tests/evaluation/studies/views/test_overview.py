import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from evaluation.judging.admission.joining import join
from evaluation.judging.steering.signals import forgetting
from evaluation.models import Study
from evaluation.studies.drafting import launch
from tagstudy.common.errors import InputError
from tests.support.judging import judge_everything
from tests.support.studies import judged_study, text_draft

PAGES = "detail settings clusters extras planner preview links results threshold downloads judges everyone comments"


def act(client, study, action, **form):
    page = client.post(reverse("studies:act", args=[study.pk, action]), form, follow=True)
    study.refresh_from_db()
    return page.text


def test_a_study_goes_through_its_states_by_its_buttons(researcher_client, researcher):
    study = text_draft(researcher)
    assert study.entrances.count() == 0 and 'id="link"' in act(researcher_client, study, "launch")
    assert "launched already" in act(researcher_client, study, "launch")
    assert "can only rise" in act(researcher_client, study, "add-judges", judges="many")
    act(researcher_client, study, "add-judges", judges=8)
    assert "froze" in act(researcher_client, study, "delete")
    judge_everything(study, external_id="W1")
    assert "Close the study" in act(researcher_client, study, "purge")
    for action, state in [("pause", "paused"), ("resume", "open"), ("close", "closed"), ("purge", "closed")]:
        act(researcher_client, study, action)
        assert study.state == state
    assert (study.protocol.judges, study.judges.get().external_id, study.judgments.count()) == (8, "", 6)


def test_whoever_still_owes_pay_can_refuse_a_purge(researcher_client, researcher):
    def owed(**_):
        raise InputError("Pay is owed.")

    study = text_draft(researcher)
    launch(study)
    judge_everything(study, external_id="W1")
    act(researcher_client, study, "close")
    forgetting.connect(owed)
    try:
        assert "Pay is owed." in act(researcher_client, study, "purge")
    finally:
        forgetting.disconnect(owed)
    assert study.judges.get().external_id == "W1"


def test_cloning_and_deleting(researcher_client, researcher):
    study = judged_study(researcher)
    clone = researcher_client.post(reverse("studies:clone", args=[study.pk]), follow=True).context["study"]
    assert (clone.name, clone.state, clone.simulated, clone.judges.count()) == ("Copy of Plain", "draft", False, 0)
    researcher_client.post(reverse("studies:act", args=[clone.pk, "delete"]))
    assert list(Study.objects.all()) == [study]


def test_a_viewer_sees_no_link_or_id_and_changes_nothing(researcher_client, researcher):
    study = text_draft()
    link = launch(study)
    judge = judge_everything(study, external_id="WORKER1")
    study.viewers.add(researcher)
    pages = [reverse(f"studies:{name}", args=[study.pk]) for name in ("detail", "everyone", "judges")]
    for url in [*pages, reverse("studies:judge", args=[study.pk, judge.pseudonym])]:
        page = researcher_client.get(url)
        assert page.status_code == 200 and not any(secret in page.text for secret in (link.key, "WORKER1", judge.code))
    assert not researcher_client.get(pages[1], {"q": "WORKER1"}).context["page"]
    assert researcher_client.get(reverse("studies:links", args=[study.pk])).status_code == 403
    assert researcher_client.post(reverse("studies:act", args=[study.pk, "pause"])).status_code == 403


def test_links_are_made_and_turned_off(researcher_client, researcher):
    study = text_draft(researcher)
    shared, url = launch(study), reverse("studies:links", args=[study.pk])
    for form in ({"names": "Ann\r\n\r\n=Bo\r\n"}, {"open": "local"}, {"entrance": shared.pk}):
        researcher_client.post(url, form)
    ann, bo, local = study.entrances.filter(active=True)
    assert (ann.label, ann.personal, local.recruiter) == ("Ann", True, "local")
    join(ann)
    page = researcher_client.get(url).text
    assert "0 batches sent" in page and f">http://testserver{bo.path}<" in page and shared.path not in page
    listed = researcher_client.get(reverse("studies:personal_links", args=[study.pk])).text
    assert f"'=Bo,http://testserver{bo.path}" in listed and listed.startswith("\N{BYTE ORDER MARK}name,link")
    researcher_client.post(url, {"open": "link"})
    assert shared.path in researcher_client.get(study.get_absolute_url()).text


@pytest.mark.parametrize("launched", [False, True])
def test_every_page_opens_before_any_vote(researcher_client, researcher, launched):
    study = text_draft(researcher)
    if launched:
        launch(study)
    for name in PAGES.split():
        assert researcher_client.get(reverse(f"studies:{name}", args=[study.pk])).status_code == 200, name


def test_query_counts_do_not_grow_with_the_data(researcher_client, researcher):
    def queries(study):
        urls = [reverse("studies:list"), *(reverse(f"studies:{name}", args=[study.pk]) for name in PAGES.split())]
        with CaptureQueriesContext(connection) as captured:
            for url in urls:
                researcher_client.get(url)
        return len(captured)

    assert queries(judged_study(researcher, count=3, judges=2)) == queries(judged_study(researcher, count=30, judges=8))


@pytest.mark.parametrize("name", ["detail", "links"])
def test_a_link_that_no_one_else_can_open_says_so(researcher_client, researcher, settings, name):
    study, settings.ALLOWED_HOSTS = text_draft(researcher), ["*"]
    launch(study)
    url = reverse(f"studies:{name}", args=[study.pk])
    for host, local in {"127.0.0.1:8000": True, "localhost": True, "lab.example.org:8000": False}.items():
        assert ("this machine alone" in researcher_client.get(url, headers={"host": host}).text) == local


@pytest.mark.parametrize(("limit", "people", "each"), [(None, 5, 3), (2, 8, 2)])
def test_a_draft_says_how_much_work_it_is(researcher_client, researcher, limit, people, each):
    study = text_draft(researcher, questions=["geo"], methods=["geo"], batch_size=2, batches_per_judge=limit)
    page = researcher_client.get(study.get_absolute_url()).text
    assert f"People, at least</dt><dd>{people}<" in page and f"Batches each, at most</dt><dd>{each}<" in page
