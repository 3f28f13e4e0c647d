"""Studies with every feature at once. After each thing that can happen to one, all that is promised must still hold.

Each study has every kind of question, three arms, a sample of its clusters, practice, checks, repeats, questions about
the judge, early stopping, another language, and people who are paid by a link or by a service. One has an arm with
pictures, and goes through the judges' pages.
"""

import io
import json
from collections import Counter
from decimal import Decimal
from random import Random

import polars as pl
import pytest
from django.core.files.storage import default_storage
from django.db import connection

from evaluation.design import preset
from evaluation.design.kinds.name import Name
from evaluation.judging.admission.joining import join
from evaluation.judging.admission.tokens import withdrawal_path, work_path
from evaluation.judging.steering import lifecycle
from evaluation.judging.steering.inclusion import bring_back, leave_out
from evaluation.judging.steering.privacy import erase_judge, purge_external_ids
from evaluation.judging.steering.withdrawal import withdraw
from evaluation.judging.work.answers import follow_up_slot, views_in
from evaluation.judging.work.batches import finish, submit_batch, take_batch
from evaluation.judging.work.importing import ImportedVote, import_votes
from evaluation.judging.work.practice import save_practice, teaching_items
from evaluation.judging.work.survey import answer_survey
from evaluation.models import Assignment
from evaluation.protocol import Protocol
from evaluation.python_api import evaluate
from evaluation.recruitment import ledger, payments, postings
from evaluation.recruitment.terms import HandTerms, LinkTerms
from evaluation.stats.planning.resources import Resources
from evaluation.stats.reproducing import reproduce
from evaluation.stats.tables.catalogue import TABLES
from evaluation.studies import results
from evaluation.studies.drafting import clone_study, create_study, delete_draft, launch, problems, revise
from evaluation.studies.export import export_study
from evaluation.studies.origin import origin_of
from evaluation.studies.pictures import read_picture
from evaluation.studies.planning import apply_plan, last_plan, pilot_from
from evaluation.studies.setups import read_setup, setup_json, study_from_setup
from evaluation.studies.simulation import simulate_judges
from evaluation.studies.survey import survey_frame
from tagstudy.common.errors import InputError
from tagstudy.operations import backup, dumps, schema
from tests.support.designs import EVERY_KIND, OPTIONS, topic_study, topics
from tests.support.ethics import AGE, AI, LANGUAGE
from tests.support.forms import Browser
from tests.support.recruiting import Desk, fake_server, fakes  # noqa: F401
from tests.support.studies import clustering, stored_run

pytestmark = pytest.mark.django_db

CHOICE, RATING, *OTHER_KINDS = EVERY_KIND["questions"]
DESIGN = {
    "questions": [CHOICE, RATING | {"yes_from": 3}, *OTHER_KINDS],
    "arms": [{"key": "long"}, {"key": "short", "tags_shown": 4}, {"key": "told", "instructions": "Be strict."}],
    "before": [AGE, LANGUAGE],
    "after": [AI | {"screen_out": ["yes"]}],
}
SETTINGS = {
    "clusters_per_method": 2,
    "sample_seed": 5,
    "practice_items": 1,
    "checks_per_batch": 1,
    "repeats_per_batch": 1,
    "failed_checks": 9,
    "language": "ar",
    "wording": {"ar": {"I agree": "نعم، أوافق"}},
    "contact": "The lab",
    "debriefing": "It was about topics.",
    "withdraw_until": "2999-01-01",
    "main_comparisons": ["rating: lda vs nmf in long"],
}
PER_BATCH, SCREENED = Decimal("0.70"), Decimal("0.25")


def crowded_study(**settings):
    return topic_study(DESIGN, count=3, **SETTINGS | settings)


def work(judge, typed="A name", batches=9, ai="no"):
    """Go the whole way, typing the same wherever one can type. Returns the number of batches sent."""
    answer_survey(judge, "before", {"1": "young", "2": typed})
    # By the judge's place in the study, since on PostgreSQL the keys depend on which tests ran before.
    sent, rng = 0, Random(judge.study.judges.filter(pk__lte=judge.pk).count())
    while sent < batches and (batch := take_batch(judge, rng=rng)):
        question, answers = judge.study.protocol.question(batch.question), {}
        for position, view in enumerate(views_in(batch), 1):
            good = rng.random() < 0.6
            answers[position] = typed if isinstance(question, Name) else question.simulate(view, good, rng)
            if question.follow_up:
                answers[follow_up_slot(position)] = "high" if question.follow_up.options else ""
        submit_batch(batch, answers, seconds=60)
        sent += 1
    finish(judge)
    answer_survey(judge, "after", {"1": ai})
    return sent


def tables():
    return schema.tables_at(schema.latest_migrations())


@pytest.fixture(scope="module")
def rows_of_home(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        stored = tables()
    return lambda: {name: [json.loads(line) for line in dumps.dump(table)] for name, table in stored.items()}


def holds(rows, text):
    return [name for name, found in rows.items() if text.lower() in json.dumps(found).lower()]


def check_places(study):
    """Each panel's counters, against a recount of the stored votes."""
    counted, yes = Counter(), Counter()
    votes = study.judgments.filter(status="counted")
    for item, arm, question, choice in votes.values_list("item", "judge__arm", "item__question", "choice"):
        counted[item, arm] += 1
        yes[item, arm] += study.protocol.question(question).is_yes(choice)
    for panel in study.panels.all():
        key = panel.item_id, panel.arm
        assert (panel.size, panel.counted, panel.yes) == (study.protocol.judges, counted[key], yes[key])
        assert not panel.stopped or study.protocol.question(panel.question).has_labels
    assert not votes.filter(judge__left_out=True).exists()


def check_export(study, folder):
    """`evaluate` on the files gives the page, and the page's labels are the live ones."""
    export_study(study, folder)
    page, again = results.evaluate_study(study), evaluate(folder / "judgments.csv", folder / "clusters.csv")
    for name in TABLES:
        assert again.table(name).frame.equals(page.table(name).frame), name
    assert (again.methods_paragraph, again.findings) == (page.methods_paragraph, page.findings)


def check_labels(study):
    labelled = results.evaluate_study(study).labels.drop_nulls("relevant")
    live = study.panels.filter(question__in=["choice", "rating"], relevant__isnull=False)
    assert set(labelled.select("arm", "question", "method", "cluster", "relevant").rows()) == set(
        live.values_list("arm", "question", "item__cluster__method", "item__cluster__name", "relevant")
    )


def owed(posting):
    postings.check_now(posting)
    found = Counter()
    for judge, amount in ledger.payments_of(posting).values_list("submission__judge", "amount"):
        found[judge] += amount
    return found


def content(study):
    fields = (
        "kind",
        "question",
        "cluster__method",
        "cluster__name",
        "other_cluster__name",
        "tags",
        "content",
        "expected",
    )
    return study.protocol, sorted(map(json.dumps, study.items.values_list(*fields)))


def copies(study):
    saved = read_setup(io.BytesIO(setup_json(study).encode()), "study.json")
    return clone_study(study), study_from_setup(saved)


@pytest.fixture
def restore(settings, tmp_path, rows_of_home):
    """Back the home up, empty it and restore it. Every row must come back."""
    settings.HOME = tmp_path

    def there_and_back():
        before = rows_of_home()
        backup.back_up(tmp_path / "home.zip")
        connection.check_constraints()  # PostgreSQL empties no table whose checks the test's transaction still defers
        dumps.clear(tables().values())
        for name in list(backup.stored_files()):
            default_storage.delete(name)
        results._kept.cache_clear()
        backup.restore(tmp_path / "home.zip")
        assert rows_of_home() == before

    return there_and_back


@pytest.mark.parametrize("stop", ["exact", "predictive"])
def test_a_study_with_everything_keeps_every_promise_at_every_step(stop, tmp_path, rows_of_home, restore, client):
    study = crowded_study(stop=stop, judges=3)
    posting = postings.launch(study, "link", LinkTerms(pay_per_batch=PER_BATCH, screen_out_pay=SCREENED))
    due, people, gone = Counter(), {}, []

    def arrive(name, **how):
        people[name] = judge = join(posting.entrance, external_id=f"id-{name}", rng=Random(0))
        due[judge.pk] = PER_BATCH * work(judge, **how)

    def check():
        study.refresh_from_db()
        check_places(study), check_labels(study)
        assert owed(posting) == +due
        rows = rows_of_home()
        assert [holds(rows, text) for text in gone] == [[]] * len(gone)
        assert sum(arm.joined for arm in results.snapshot(study).facts.flow.values()) == study.judges.count()

    arrive("ada", typed="Secret of Ada")
    arrive("bob", typed="Secret of Bob")
    arrive("cyd", typed="اسألID-BOB أو id-cyd")
    arrive("dee", ai="yes")
    minor = join(posting.entrance, external_id="id-minor")
    answer_survey(minor, "before", {"1": "minor", "2": "Secret of a minor"})
    due[minor.pk], gone = SCREENED, ["Secret of a minor"]
    for name in ("eve", "fay", "gil", "hal"):
        arrive(name)
    assert set(study.judgments.values_list("item__question", flat=True)) == set(study.protocol.questions)
    assert all(holds(rows_of_home(), text) for text in ("Secret of Ada", "Secret of Bob", "id-bob"))
    assert study.panels.filter(stopped=True).exists()
    check()

    leave_out(people["eve"], reason="Sat beside id-bob"), check()
    reasons = [results.snapshot(study).facts.judges[people[name].pseudonym].left_out for name in ("dee", "eve")]
    assert reasons == ["a screening answer", "the researcher's decision"]
    withdraw(study, people["ada"].code), gone.append("Secret of Ada"), check()
    lifecycle.add_judges(study, 4), arrive("ivy"), arrive("jon", batches=2), check()
    erase_judge(people["bob"]), gone.extend(["Secret of Bob", "id-bob"]), check()
    bring_back(people["eve"]), bring_back(people["ada"]), check()
    lifecycle.undo_raise(study), check()
    lifecycle.close(study), check()
    payments.mark_paid(posting, list(ledger.payments_of(posting).values_list("pk", flat=True)))
    purge_external_ids(study), gone.extend(f"id-{name}" for name in people), check()

    restore(), check()
    assert people["fay"].pseudonym in survey_frame(study)["judge"]
    page = client.post(withdrawal_path(study), {"code": people["fay"].code})
    assert 'lang="ar"' in page.text and 'dir="rtl"' in page.text
    check()
    assert people["fay"].pseudonym not in survey_frame(study)["judge"] and not people["fay"].judgments.exists()
    assert sum(arm.withdrew for arm in results.snapshot(study).facts.flow.values()) == 2
    if stop == "exact":
        check_export(study, tmp_path / "export")
        assert reproduce(tmp_path / "export" / "bundle.zip").differences == []


def test_a_clone_and_a_study_file_ask_the_same_of_new_people():
    study = crowded_study(stop="exact")
    work(judge := join(study.entrances.get(), external_id="id-ada"))
    withdraw(study, judge.code), lifecycle.add_judges(study, 3), lifecycle.close(study), purge_external_ids(study)
    for copy in copies(study):
        assert content(copy) == content(study) and copy.clusters.count() == 6
        assert (copy.judges.count(), copy.events.count(), copy.analysis_plan) == (0, 0, "")
        assert work(join(launch(copy), external_id="id-ada")) == 5


def test_a_class_fills_a_plan_for_every_kind_that_was_copied():
    pilot = crowded_study(stop="exact")
    work(judge := join(pilot.entrances.get())), work(join(pilot.entrances.get())), withdraw(pilot, judge.code)
    draft = create_study(
        "Class", topics(30), Protocol(design=DESIGN, language="ja", main_comparisons=SETTINGS["main_comparisons"])
    )
    apply_plan(draft, Resources(people=9, minutes=30, leaving=0), pilot_from(pilot, draft))
    draft.refresh_from_db()
    assert draft.protocol.clusters_per_method < 30
    for study in copies(draft):
        assert content(study) == content(draft) and last_plan(study) == last_plan(draft)
    link = launch(study, seed=0)
    for judge in [join(link) for _ in range(9)]:
        work(judge, batches=99)
    assert set(study.panels.values_list("counted", flat=True)) == {study.protocol.judges}


def test_a_sample_of_two_runs_survives_forgetting_a_backup_and_copying(researcher, restore, rows_of_home):
    design = DESIGN | {"questions": [CHOICE, RATING, *OTHER_KINDS[:2]]}
    protocol = Protocol(
        design=design, language="es", methods=["temporal"], clusters_per_method=2, judges=2, stop="exact"
    )
    study = create_study("Two", stored_run(researcher), protocol, researcher, added=[clustering(("oslo",))])
    assert sorted(Counter(study.items.filter(question="name").values_list("cluster__method")).values()) == [2, 2]
    launch(study, seed=0)
    posting = postings.launch(study, "link", LinkTerms(pay_per_batch=PER_BATCH))
    ada, bob, cyd = (join(posting.entrance, external_id=f"id-{name}") for name in ("ada", "bob", "cyd"))
    due = {judge.pk: PER_BATCH * work(judge) for judge in (ada, bob, cyd)}
    withdraw(study, ada.code), erase_judge(bob), leave_out(cyd), restore(), bring_back(cyd)
    check_places(study), check_labels(study)
    assert owed(posting) == due and holds(rows_of_home(), "id-bob") == []
    for copy in copies(study):
        assert content(copy) == content(study) and not copy.postings.exists()
        assert work(join(launch(copy))) == 4
        methods = results.evaluate_study(copy).methods_paragraph
        assert "random sample" in methods and "further run" in methods


@pytest.mark.parametrize("service", ["mturk", "prolific"])
def test_a_service_pays_for_every_kind_whatever_becomes_of_the_answers(service, fakes, restore):  # noqa: F811
    desk = Desk(service, fakes)
    desk.study = study = crowded_study(stop="exact")
    desk.start(batches=5, reward=Decimal("4.00"), budget=500)
    people = [desk.work(number, batches=0) for number in range(4)]
    for number, judge in enumerate(people):
        assert work(judge, ai="yes" if number == 0 else "no") == 5
        desk.leave(number, code=judge.code)
    withdraw(study, people[1].code), leave_out(people[2])
    desk.round(), restore(), desk.approve_all(), desk.round(), desk.round()
    assert list(desk.payments().values_list("state", "amount")) == [("paid", Decimal("4.00"))] * 4
    assert set(study.judgments.filter(status="counted").values_list("judge", flat=True)) == {people[3].pk}
    desk.check_books(), check_places(study)


def pictures_in(study):
    items = study.items.exclude(picture="").values_list("question", "cluster__name", "picture")
    return {(question, cluster): read_picture(name) for question, cluster, name in items}


def test_an_arm_with_pictures_meets_every_other_feature(researcher, fakes, restore, rows_of_home):  # noqa: F811
    pair, name, intrusion = OTHER_KINDS
    pictured = [CHOICE | {"picture": "map"}, RATING | {"picture": "year"}, name | {"picture": "map"}]
    design = {"questions": [*pictured, pair, intrusion | {"words": 2}], "arms": preset("paper").arms}
    settings = {"methods": ["geo", "motion"], "clusters_per_method": 1, "judges": 2, "agreement": 50, "stop": "exact"}
    run, desk = stored_run(researcher), Desk("prolific", fakes)
    desk.study = study = create_study("Seen", run, Protocol(design=design, language="de", **settings), researcher)
    launch(study, seed=0), desk.start(batches=5, reward=Decimal("4.00"), judges=8, budget=500)
    drawn = pictures_in(study)
    people = [desk.work(number, batches=0) for number in range(8)]
    for number, judge in enumerate(people):
        work(judge), desk.leave(number, code=judge.code), desk.round()
    assert len(drawn) == 6 and study.panels.filter(arm="visual", stopped=True).exists()
    ada, bob, cyd, *_ = [judge for judge in people if judge.arm == "visual"]
    gone = bob.external_id
    leave_out(ada), withdraw(study, ada.code), erase_judge(bob), leave_out(cyd), restore()
    desk.approve_all(), desk.round(), desk.round(), check_places(study)
    assert [line.amount for line in desk.fake.books] == [400] * 8 and holds(rows_of_home(), gone) == []
    methods = results.evaluate_study(study).methods_paragraph
    assert "left out 2 judges" in methods and "left out include 1 erased judge" in methods

    # Those three have freed places in one arm alone, which someone with an account takes.
    account = postings.launch(study, "local", HandTerms(pay_per_batch=PER_BATCH))
    newcomer = join(account.entrance, user=researcher)
    assert newcomer.arm == "visual"
    sent = work(newcomer, batches=1)
    while not study.protocol.question(asked := take_batch(newcomer).question).picture:
        sent += work(newcomer, batches=1)
    page = Browser(work_path(newcomer), user=researcher)
    served = {page.client.get(address).content for address in page.pictures}
    assert 'lang="de"' in page.html and served == {drawn[key] for key in drawn if key[0] == asked}
    withdraw(study, newcomer.code), erase_judge(newcomer)
    assert owed(account) == {newcomer.pk: sent * PER_BATCH}

    # The clusters outside the sample have no pictures, and a study from a file cannot draw them.
    clone, from_file = copies(study)
    revise(clone, clone.protocol.changed({"language": "fr", "questions": ["choice"]})), launch(clone)
    assert len(pictures_in(clone)) == 2 and not set(pictures_in(clone).values()) & set(drawn.values())
    for changes in ({"language": "fr"}, {"clusters_per_method": 2}):
        with pytest.raises(InputError, match="need new pictures"):
            revise(from_file, from_file.protocol.changed(changes))
    again = copies(from_file)
    delete_draft(from_file), restore()
    for copy in again:
        assert (content(copy), pictures_in(copy), problems(copy)) == (content(study), drawn, [])
        assert origin_of(copy).sampled == {"geo": (1, 3), "motion": (1, 3)}


def test_the_copies_of_a_rehearsed_study_can_have_real_judges(fakes):  # noqa: F811
    desk = Desk("mturk", fakes)
    desk.launch(mode="sandbox"), desk.study.refresh_from_db()
    assert desk.study.simulated and desk.plan().problems
    for copy in copies(desk.study):
        launch(copy)
        desk.study = copy
        assert (copy.simulated, copy.budgets.count(), desk.plan().problems) == (False, 0, [])


@pytest.mark.parametrize("forget", ["erase", "purge"])
def test_an_id_goes_from_names_not_yet_sent_but_a_tag_stays(forget, rows_of_home):
    study = topic_study(questions=["name"], practice_items=1, judges=3)
    link, tag = study.entrances.get(), study.items.filter(kind="real").first().tags[1]
    named, namesake, typist = join(link, external_id="Planted"), join(link, external_id=tag), join(link)
    work(join(link), typed=f"{tag} says PLANTED")
    save_practice(typist, {len(teaching_items(study, "practice")): "By planted"})
    Assignment.objects.filter(pk=take_batch(typist).pk).update(answers={"1": "By planted", "2": "Kept"})
    if forget == "erase":
        erase_judge(named), erase_judge(namesake)
    else:
        lifecycle.close(study), purge_external_ids(study)
    assert holds(rows_of_home(), "planted") == []
    assert typist.assignments.get().answers == {"2": "Kept"}
    for name, tags in study.judgments.values_list("choice", "item__tags"):
        assert name == f"{tag if tag in tags else '[erased]'} says [erased]"


def test_imported_judges_did_not_drop_out():
    study = crowded_study()
    item = study.items.filter(kind="real", question="rating").first()
    import_votes(link := study.entrances.get(), [ImportedVote("A1", "long", item.pk, "3")])
    join(link), lifecycle.close(study)
    flow = results.snapshot(study).facts.flow.values()
    assert (sum(arm.joined for arm in flow), sum(arm.dropped_out for arm in flow)) == (2, 1)


def test_figures_tell_ten_arms_apart():
    arms = [str(number) for number in range(10)]
    design = {"questions": [{"key": "good", "kind": "choice", "prompt": "Good?", "options": OPTIONS}]}
    clusters = topics().filter(method="lda").with_columns(second_moment=1 / (1 + pl.col("cluster").cast(int)))
    protocol = Protocol(design=design | {"arms": [{"key": arm} for arm in arms]}, judges=1)
    launch(study := create_study("Ten", clusters, protocol), seed=0)
    simulate_judges(study, lambda question, arm, tags: tags[0] != "t1x")
    for name in ("curves", "shares", "mean_scores", "sweep"):
        key = results.evaluate_study(study).figure(name).legends[0]
        assert [text.get_text() for text in key.texts if text.get_text().endswith(" arm")] == list(
            map("{} arm".format, arms)
        )
