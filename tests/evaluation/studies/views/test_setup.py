import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from evaluation.judging.views.rendering import Shown, render_items
from evaluation.judging.work.answers import view_of
from evaluation.judging.work.batches import take_batch
from evaluation.models import Study
from evaluation.protocol import Protocol
from evaluation.studies.drafting import create_study, launch
from evaluation.studies.pictures import read_picture
from evaluation.studies.planning import pilot_from
from tagstudy.common.errors import InputError
from tests.support.judging import new_judge
from tests.support.studies import clusters, designed_study, judged_study, listed, small_protocol, stored_run, text_draft

NEW = {"encoding": "utf-8", "separator": "auto"}


def upload(content, name="mine.csv"):
    return SimpleUploadedFile(name, content.encode())


def as_shown(form):
    return {field.name: field.value() for field in form if field.value() not in (None, False)}


def test_a_study_of_a_run_and_an_upload(researcher_client, researcher):
    run, url = stored_run(researcher), reverse("studies:new")
    assert f'<option value="{run.pk}" selected>' in researcher_client.get(url, {"run": run.pk}).text
    theirs = upload(listed(["paris1", "rome1"]).write_csv())
    page = researcher_client.post(url, NEW | {"run": run.pk, "clusters": theirs}, follow=True)
    study = Study.objects.get()
    assert (study.name, study.owner, study.items.count()) == ("Study of Trips", researcher, 26)
    assert page.context["judgments"] == 26 * 20 * 2 and ">Launch<" in page.text


@pytest.mark.parametrize(
    ("given", "message"),
    [({}, "nothing to judge"), ({"clusters": "a,b\n1,2\n"}, "mine.csv"), ({"setup": "not JSON"}, "not valid JSON")],
)
def test_bad_input_stays_on_the_form(researcher_client, given, message):
    page = researcher_client.post(reverse("studies:new"), NEW | {name: upload(text) for name, text in given.items()})
    assert message in page.context["form"].non_field_errors()[0] and "scratch" not in page.text
    assert not Study.objects.exists()


def test_anothers_run_cannot_be_used(researcher_client):
    run = stored_run(None)
    assert researcher_client.get(reverse("studies:new"), {"run": run.pk}).status_code == 404
    assert "run" in researcher_client.post(reverse("studies:new"), NEW | {"run": run.pk}).context["form"].errors


def test_the_form_holds_every_setting_and_changes_only_what_was_changed(researcher_client, researcher):
    study = text_draft(researcher)
    url, before = reverse("studies:settings", args=[study.pk]), study.protocol
    page = researcher_client.get(url)
    assert set(Protocol.model_fields) - {"design", "wording"} <= set(re.findall(r'name="(\w+)"', page.text))
    shown = as_shown(page.context["form"])
    assert "tags_shown" in researcher_client.post(url, shown | {"tags_shown": 0}).context["form"].errors
    researcher_client.post(url, shown | {"tags_shown": 2, "consent": "One\r\n\r\nTwo", "name": "New"})
    study.refresh_from_db()
    assert (study.name, study.protocol) == ("New", before.changed({"tags_shown": 2, "consent": "One\n\nTwo"}))
    assert {len(item.tags) for item in study.items.all()} == {2}
    launch(study)
    assert "froze" in researcher_client.post(url, shown).context["form"].non_field_errors()[0]


def test_a_downloaded_study_can_be_set_up_again(researcher_client, researcher):
    study = text_draft(researcher, judges=7)
    saved = researcher_client.get(reverse("studies:setup_file", args=[study.pk])).text
    researcher_client.post(reverse("studies:new"), NEW | {"setup": upload(saved, "study.json")})
    assert [(each.protocol.judges, each.items.count()) for each in Study.objects.all()] == [(7, 6), (7, 6)]


def test_clusters_and_checks_are_added_on_their_pages(researcher_client, researcher):
    study = text_draft(researcher, questions=["geo"])
    extras, more = reverse("studies:extras", args=[study.pk]), upload(clusters(2, "lda").write_csv())
    researcher_client.post(reverse("studies:clusters", args=[study.pk]), NEW | {"clusters": more})
    assert (
        "needs 1 attention check"
        in researcher_client.post(extras, {"counts": "", "checks_per_batch": 1}, follow=True).text
    )
    researcher_client.post(extras, {"kind": "check", "question": "geo", "tags": "x, y, z z", "expected": "none"})
    researcher_client.post(reverse("studies:act", args=[study.pk, "launch"]))
    study.refresh_from_db()
    assert (study.protocol.judges, study.items.get(kind="check").tags) == (5, ["x", "y", "z z"])
    assert len(take_batch(new_judge(study)).item_ids) == 9


def test_the_preview_shows_each_arm_what_it_gets_after_launch(researcher_client, researcher):
    study = create_study("Trips", stored_run(researcher), small_protocol(questions=["geo"]), researcher)
    url = reverse("studies:preview", args=[study.pk])
    text, visual = (researcher_client.get(url, {"arm": arm}).text for arm in ("text", "visual"))
    previewed = {researcher_client.get(src).content for src in re.findall(r'<img src="(/studies/[^"]+)"', visual)}
    launch(study)
    assert "/pictures/" not in text
    assert previewed == {read_picture(item.picture) for item in study.items.all()}
    for position, item in enumerate(study.items.order_by("pk"), 1):
        view = view_of(study.protocol, "text", "anyone", item)
        assert render_items([Shown(study.protocol.question("geo"), view, position)]) in text


def test_the_planner_marks_the_studys_own_panel(researcher_client, researcher):
    url = reverse("studies:planner", args=[text_draft(researcher, judges=7).pk])
    rows = researcher_client.get(url).context["table"]["rows"]
    assert [[cell[0] for cell in row["cells"][:2]] for row in rows if row["marked"]] == [["7", "42"]]
    assert "share" in researcher_client.get(url, {"share": 100}).context["form"].errors


def test_the_planner_offers_only_pilots_with_votes_on_the_same_questions(researcher_client, researcher):
    def rated(*scale):
        return {"questions": [{"key": "rating", "kind": "rating", "prompt": "How good?", "scale": scale}]}

    design = rated("Poor", "Fair", "Good")
    alike, other_scale = (designed_study(each, researcher, count=1) for each in (design, rated("Poor", "Good")))
    launch(text_draft(researcher, design=design)), judged_study(researcher, count=1, judges=1)
    study = text_draft(researcher, design=design)
    form = researcher_client.get(reverse("studies:planner", args=[study.pk])).context["resources"]
    assert list(form.fields["pilot"].queryset) == [alike]
    with pytest.raises(InputError, match="no votes on rating"):
        pilot_from(other_scale, study)


@pytest.mark.parametrize("page", ["new", "clusters"])
def test_a_field_that_an_error_names_is_unfolded(researcher_client, researcher, page):
    url = reverse(f"studies:{page}", args=[text_draft(researcher).pk] * (page == "clusters"))
    file = SimpleUploadedFile("mine.csv", "method,cluster,rank,tag\nlda,1,1,café\n".encode("cp1252"))
    html = researcher_client.post(url, {"clusters": file, "encoding": "utf-8", "separator": "auto"}).text
    assert "“Encoding”" in html and re.findall(" open><summary>(.*?)<", html) == ["How to read the file of clusters"]
