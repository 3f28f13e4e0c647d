import pytest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import escape

import tagstudy
from evaluation.judging.steering.inclusion import leave_out
from evaluation.studies.drafting import create_study, launch
from evaluation.studies.export import export_study
from evaluation.studies.forms import ProtocolForm
from evaluation.studies.results import evaluate_study
from evaluation.studies.simulation import simulate_judges
from tagstudy.common.errors import InputError
from tests.support.api import Api
from tests.support.judging import make_draft
from tests.support.scoring import EVERY_KIND, TOPICS
from tests.support.studies import designed_study, small_protocol, stored_run


def test_every_kind_in_three_arms_reaches_the_pages_and_its_export_gives_their_numbers(
    researcher, researcher_client, tmp_path
):
    study = designed_study(EVERY_KIND, researcher)
    leave_out(study.judges.earliest("pk"))
    result = evaluate_study(study)

    def page(name, *args, **query):
        response = researcher_client.get(reverse(f"studies:{name}", args=[study.pk, *args]), query)
        assert response.status_code == 200
        return response.text

    sections = (page("section", slug) for slug in ("differences", "clusters", "agreement", "votes"))
    shown = "".join([page("results"), page("judges"), *sections])
    assert [name for name, title in result.tables.items() if escape(title) not in shown] == [
        "main_comparisons",
        "labels",
        "second_labels",
    ]
    cluster = page("cluster", method="lda", cluster="1")
    assert all(text in cluster for text in ("Share right:", "Share preferred:", "said yes", "Intruder", "Name?"))
    export_study(study, tmp_path)
    again = tagstudy.evaluate(tmp_path / "judgments.csv", tmp_path / "clusters.csv")
    assert again.methods_paragraph == result.methods_paragraph and result.table("both_ways").frame.height
    for name in result.tables:
        assert again.table(name).frame.equals(result.table(name).frame), name
    with pytest.raises(InputError, match="had another design"):
        tagstudy.evaluate(tmp_path / "judgments.csv", design="paper")


def test_a_study_without_labels_shows_nothing_about_them(researcher, researcher_client):
    study = designed_study(TOPICS, researcher)
    for name in ("results", "downloads", "judges"):
        text = researcher_client.get(reverse(f"studies:{name}", args=[study.pk]), {"screen": "on"}).text
        assert not any(word in text for word in ("relevant", "Threshold", 'name="agreement"', "pictures"))
        assert "Back to the study's own rules" in text
    assert not any("unfinished" in notice for notice in evaluate_study(study).notices)
    live, settings, closing = (
        researcher_client.get(reverse(f"studies:{name}", args=[study.pk, *args])).text
        for name, *args in (["detail"], ["settings"], ["confirm", "close"])
    )
    assert "figures/mean_scores.svg" in live and "curves" not in live
    assert "Judges per item" in settings and "Agreement" not in settings and "Early stopping" not in settings
    assert "24 judgments will then count, and 0 will be missing." in closing and "a label" not in closing


def test_the_settings_form_offers_what_the_design_can_use_and_an_example_that_it_can_make(db):
    def form_of(**settings):
        return ProtocolForm(study=make_draft(**settings))

    rated, paper = form_of(design="topics", questions=["rating"]), form_of(arms=["text", "visual"])
    assert paper.fields.keys() - rated.fields.keys() == {"agreement", "stop", "cross_questions"}
    assert "Labels and early stopping" not in rated.render() and 'value="30"' in str(rated["lease_minutes"])
    assert "“rating: motion vs cooccurrence”" in rated["main_comparisons"].help_text
    example = "“geo: motion vs cooccurrence in text, geo: visual vs text in motion”"
    assert example in paper["main_comparisons"].help_text


def test_a_runs_cluster_is_not_called_irrelevant_by_a_question_without_labels(researcher, rf):
    run, request = stored_run(researcher), rf.get("/")
    study = create_study("Rated", run, small_protocol(design=TOPICS, questions=["rating"]), researcher)
    launch(study)
    simulate_judges(study, lambda *_: 1)
    request.user = researcher
    text = render_to_string("studies/cluster_relevance.html", {"run": run, "method": "geo", "cluster": 2}, request)
    assert "2 votes" in text and "relevant" not in text


def test_the_api_lists_the_tables_of_the_design_and_picks_among_its_questions(researcher):
    api, at = Api(researcher), f"/studies/{designed_study(TOPICS, researcher).pk}/results"
    tables = api("GET", at)["tables"]
    assert "mean_scores" in tables and "shares" not in tables
    rows = api("GET", f"{at}/mean_scores?questions=rating")["items"]
    assert [(row["question"], row["method"]) for row in rows] == [("rating", "lda"), ("rating", "nmf")]
    assert api("GET", f"{at}/shares")["notes"] == ["This does not apply to the study's design."]
