import json
import subprocess
import sys

import pytest

from tests.support.environment import for_home

LOADED = """
import gc, json, pathlib
import tagstudy.wsgi
from django.db import connections

def pool():
    names = (path.read_text().strip() for path in pathlib.Path("/proc/self/task").glob("*/comm"))
    return [name for name in names if name.removeprefix("polars-").isdigit() or name.startswith("async-executor")]

found = {"collecting": gc.isenabled(), "frozen": gc.get_freeze_count(), "pool": pool()}
found["connections"] = [each.alias for each in connections.all() if each.connection]
import polars, time
polars.DataFrame({"a": [2, 1]}).group_by("a").len()
while not pool():
    time.sleep(0.01)
print(json.dumps(found))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the threads' names from /proc")
def test_the_loaded_application_is_safe_to_fork(tmp_path):
    """The script ends only once it sees Polars' pool, so a pool under other names fails too."""
    found = json.loads(subprocess.check_output([sys.executable, "-c", LOADED], env=for_home(tmp_path), timeout=120))
    assert found.pop("frozen") > 100_000
    assert found == {"collecting": True, "pool": [], "connections": []}
