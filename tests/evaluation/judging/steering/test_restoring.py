import pytest
from django.db import transaction

from evaluation.judging.steering.lifecycle import close
from evaluation.judging.steering.privacy import erase_judge, purge_external_ids
from evaluation.judging.steering.signals import forgetting
from evaluation.models import Study
from tagstudy import forgotten
from tagstudy.common.errors import InputError
from tests.support.judging import check_books, judge_everything, make_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def home(settings, tmp_path):
    settings.HOME = tmp_path
    return tmp_path


def undone(act):
    """Do it, and then have the database as it was before, as a restore does."""
    with transaction.atomic():
        act()
        transaction.set_rollback(True)


def test_a_purge_is_repeated_once_and_in_its_own_study_alone(home):
    study = make_study()
    judge_everything(study, external_id="ada")
    close(study)
    undone(lambda: purge_external_ids(study))
    with (home / forgotten.FILE).open("a") as file:
        file.write('\n{"kind": "era')

    def in_another_homes_study():
        Study.objects.update(created_at="2020-01-01T00:00Z")
        assert forgotten.forget_again(home) == []

    undone(in_another_homes_study)
    assert forgotten.forget_again(home) == [f"Study {study.pk}: the judges' ids are purged again."]
    assert study.judges.get().external_id == "" and forgotten.forget_again(home) == []


def test_an_erasure_that_must_wait_for_pay_still_deletes_the_answers_and_says_what_is_left(home, request):
    study = make_study()
    judge = judge_everything(study, external_id="ada")
    undone(lambda: erase_judge(judge))
    assert "ada" not in (home / forgotten.FILE).read_text().replace(judge.pseudonym, "")

    def refuse(**signal):
        raise InputError("Pay them first.")

    forgetting.connect(refuse)
    request.addfinalizer(lambda: forgetting.disconnect(refuse))
    (said,) = forgotten.forget_again(home)
    assert f"Pay them first. Erase {judge.pseudonym} again" in said and not study.judgments.exists()
    forgotten.note(forgotten.entries_in(home)[0])  # as when two homes' lists are joined
    assert forgotten.forget_again(home) == [said]
    check_books(study)
