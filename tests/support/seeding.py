"""Make a test's tokens, pseudonyms, arms and shuffles the same in every run. TEST_SEED picks other ones."""

import contextlib
import os
import random
from unittest import mock

SEED = os.environ.get("TEST_SEED", "0")

_source = random.Random()
# A child that repeated its parent's tokens would look idempotent when it is not.
os.register_at_fork(after_in_child=_source.seed)


@contextlib.contextmanager
def seeded(name):
    """Feed `secrets`, `SystemRandom` and Django's tokens. `uuid4` stays random: it names what tests must not share."""
    _source.seed(f"{SEED} {name}")
    random.seed(_source.random())
    with mock.patch.object(random, "_urandom", _source.randbytes):
        yield
