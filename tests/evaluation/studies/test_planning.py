"""Planning a stored study, by the page, the API and the command line, and the sample that it takes."""

import polars as pl
import pytest
from click.testing import CliRunner
from django.urls import reverse

from evaluation.models import Study
from evaluation.protocol import Protocol
from evaluation.recruitment import planning as pricing
from evaluation.recruitment.terms import HandTerms
from evaluation.stats.planning.resources import Resources
from evaluation.studies import drafting
from evaluation.studies.planning import apply_plan, best_design, pilot_from, pool_of
from evaluation.studies.results import snapshot
from tagstudy.cli import main
from tagstudy.common.errors import InputError
from tests.support.api import Api
from tests.support.studies import clusters, judged_study

pytestmark = pytest.mark.django_db
LESSON = {"people": 10, "minutes": 10, "effect": 10}


def two_methods():
    return pl.concat([clusters(100, "lda"), clusters(100, "nmf")])


def draft(owner=None, **settings):
    return drafting.create_study("Plan", two_methods(), Protocol(**{"questions": ["geo"], **settings}), owner)


def judged(study):
    return set(study.items.values_list("cluster__method", "cluster__name"))


def test_a_sample_is_by_method_seeded_nested_shared_by_the_questions_and_reported():
    study = draft(clusters_per_method=10, questions=["geo", "temporal"])
    assert pool_of(study) == {key: {"lda": 10, "nmf": 10} for key in ("geo", "temporal")}
    assert len(judged(study)) == 20
    assert judged(study) == judged(draft(clusters_per_method=10)) < judged(draft(clusters_per_method=20))
    assert judged(study) != judged(draft(clusters_per_method=10, sample_seed=1))
    drafting.launch(study)
    said = "The clusters are a random sample within each method (seed 0): 10 of the 100 of lda, 10 of the 100 of nmf."
    assert said in snapshot(study).facts.protocol_notes and said in drafting.notes(study)
    assert snapshot(study).clusters.n_unique(["method", "cluster"]) == 20


def test_a_second_plan_starts_from_all_the_clusters_and_a_launched_study_takes_none():
    study = draft()
    small = apply_plan(study, Resources(**LESSON))
    assert study.items.count() == small.items < 200 and study.protocol.judges == small.protocol.judges <= 5
    assert best_design(study, Resources(**LESSON)).changes == small.changes
    assert apply_plan(study, Resources(people=40, minutes=30)).items == study.items.count() == 200
    assert study.protocol.lease_minutes < 10
    apply_plan(study, Resources(budget=50))
    assert (study.protocol.batch_size, study.protocol.lease_minutes) == (25, 30)
    drafting.launch(study)
    with pytest.raises(InputError):
        apply_plan(study, Resources(**LESSON))


def test_the_page_shows_the_plan_and_its_button_applies_it(researcher_client, researcher):
    study = draft(researcher)
    url, given = reverse("studies:planner", args=[study.pk]), {"have-people": 10, "have-minutes": 10, "have-effect": 10}
    shown = researcher_client.get(url, given)
    assert "Nothing that fits" in shown.text and study.items.count() == 200
    assert "Give both people and minutes" in researcher_client.get(url, {"have-people": 10}).text
    assert "Nothing fits" in researcher_client.post(url, {"have-budget": 1}).text
    assert "random sample" in researcher_client.post(url, given, follow=True).text
    assert study.items.count() == shown.context["proposal"].items


def test_the_api_proposes_and_applies_with_a_pilots_timing(researcher):
    api, study, pilot = Api(researcher), draft(researcher), judged_study(researcher)
    seconds = pilot_from(pilot, study).seconds_per_item
    proposed = api("POST", f"/studies/{study.pk}/plan?pilot={pilot.pk}", LESSON)
    assert f"{seconds:g} seconds, as in the pilot of" in " ".join(proposed["summary"]) and seconds != 8
    assert not proposed["enough"] and study.items.count() == 200
    assert api("PUT", f"/studies/{study.pk}/plan?pilot={pilot.pk}", LESSON) == proposed
    assert study.items.count() == proposed["items"]
    assert api.send("POST", f"/studies/{study.pk}/plan?pilot={judged_study().pk}", LESSON).status_code == 404


def test_flags_show_or_apply_a_plan(tmp_path):
    two_methods().write_csv(tmp_path / "c.csv")

    def launch(flags):
        return CliRunner().invoke(main, ["launch", str(tmp_path / "c.csv"), *flags.split()], catch_exceptions=False)

    assert "% power for 30 points" in launch("--budget 40 --plan-only").stdout
    assert "The plan decides --judges" in launch("--budget 40 --judges 5").stderr
    assert "nothing to plan for" in launch("--plan-only").stderr and "Nothing fits" in launch("--budget 1").stderr
    assert not Study.objects.exists()
    assert "Nothing that fits" in launch("--people 10 --minutes 10 --effect 10").stderr
    assert Study.objects.get(state="open").protocol.clusters_per_method < 100


def test_a_posting_has_the_plans_people_and_minutes_and_says_when_power_is_short():
    study = draft()
    plan = apply_plan(study, Resources(effect=25, seconds_per_item=5))
    drafting.launch(study)
    posting = pricing.plan(study, "local", HandTerms())
    assert (posting.judges, posting.minutes, posting.shortfall) == (plan.people, plan.minutes, "")
    weak = draft(clusters_per_method=10)
    drafting.launch(weak)
    assert "power to find 30 points in “geo: lda vs nmf”" in pricing.plan(weak, "local", HandTerms()).shortfall
    assert pricing._shortfall(study, posting.batches, 0.5)
