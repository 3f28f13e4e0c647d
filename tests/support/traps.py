"""The tests' side of trapped_settings.py."""

import contextlib
from pathlib import Path

from tests.support.servers import wait_until


def trapped(traps):
    """The environment of a site whose workers heed the traps in this folder."""
    return {
        "DJANGO_SETTINGS_MODULE": "tests.support.trapped_settings",
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "TRAPS": str(traps),
    }


@contextlib.contextmanager
def holding(traps, stage):
    (traps / "held").unlink(missing_ok=True)
    (traps / f"hold-{stage}").touch()
    yield lambda: wait_until((traps / "held").exists, f"a worker to reach {stage}")
    (traps / f"hold-{stage}").unlink()
