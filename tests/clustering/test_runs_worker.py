import subprocess
import sys

from tests.support.environment import for_home

WORKER = """
import gc, threading, weakref
from celery import signals
from clustering import runs_worker

class Run:
    def __init__(self):
        self.itself = self

def after(*sent, idle):
    runs_worker.IDLE_SECONDS = idle
    run = weakref.ref(Run())
    for signal in sent:
        signal.send(sender=None)
    for timer in threading.enumerate():
        if isinstance(timer, threading.Timer):
            timer.join()
    return "kept" if run() else "freed"

gc.disable()
print(after(signals.task_postrun, signals.task_prerun, idle=1000), after(signals.task_postrun, idle=0))
"""


def test_a_runs_memory_is_freed_once_no_further_step_has_come(tmp_path):
    told = subprocess.check_output([sys.executable, "-c", WORKER], env=for_home(tmp_path), text=True, timeout=120)
    assert told.split() == ["kept", "freed"]
