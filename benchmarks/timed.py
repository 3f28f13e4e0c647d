"""What a command costs as a whole process, from start to exit."""

import os
import subprocess
import sys
import time
from typing import Any, NamedTuple


class Usage(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_bytes: int


def run_timed(command: list[Any], **env: str) -> Usage:
    """Its output is shown only if it fails."""
    words, started = list(map(str, command)), time.perf_counter()
    with subprocess.Popen(words, env=os.environ | env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        raise RuntimeError(f"{' '.join(words)} failed: {said}")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
