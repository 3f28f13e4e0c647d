import multiprocessing
from random import SystemRandom

from django.utils.crypto import get_random_string

from evaluation.models.people import new_key
from tests.support.seeding import seeded


def draws():
    return new_key(), get_random_string(32), SystemRandom().random()


def test_a_test_draws_the_same_each_time_and_another_test_does_not():
    found = []
    for name in ("one", "one", "other"):
        with seeded(name):
            found.append(draws())
    assert found[0] == found[1] and not set(found[0]) & set(found[2])


def test_a_forked_process_draws_its_own():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert not set(pool.apply(draws)) & set(draws())
