"""Child processes that come back when they die, and that never outlive their parent.

Only the parent hears the terminal. It tells each child once to stop, however often Ctrl-C is pressed.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import psutil

SECONDS_TO_STOP = 5
SECONDS_BEFORE_RESTART = 2
SECONDS_BETWEEN_LOOKS = 0.05
PR_SET_PDEATHSIG = 1
ENDINGS = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)


@dataclass
class Child:
    command: list[str]
    stop_signal: signal.Signals
    niceness: int = 0
    pass_fds: tuple[int, ...] = ()
    process: subprocess.Popen[bytes] = field(init=False)

    def start(self) -> None:
        # Logs go to standard error; standard output carries only the children's banners.
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=self.pass_fds,
            process_group=0,  # not a session: Linux weighs niceness only within one
            preexec_fn=self._prepare,
        )

    def _prepare(self) -> None:
        os.nice(self.niceness)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # a terminal may otherwise suspend another group that logs
        # If the parent is killed, nothing is left to end a child that hangs as it stops, as Celery can.
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def supervise(
    children: list[Child], is_ready: Callable[[], bool] = lambda: True, announce: Callable[[], None] = lambda: None
) -> None:
    """Start the children, announce when they are ready, keep them alive until Ctrl-C or SIGTERM, and end them all."""
    heard: list[int] = []
    for ending in ENDINGS:
        if ending != signal.SIGHUP or signal.getsignal(ending) != signal.SIG_IGN:  # respect nohup
            # An exception could strike anywhere, even halfway through starting or ending a child.
            signal.signal(ending, lambda number, _: heard.append(number))

    def wait_until(condition: Callable[[], bool]) -> bool:
        """False if it is time to end."""
        while not heard and not condition():
            time.sleep(SECONDS_BETWEEN_LOOKS)
        return not heard

    started: list[Child] = []
    try:
        for child in children:
            child.start()
            started.append(child)
        if wait_until(is_ready):
            announce()
        while wait_until(_after(SECONDS_BEFORE_RESTART)):
            for child in started:
                if (status := child.process.poll()) is not None:
                    print(f"A process ended with status {status}; starting it again.", file=sys.stderr)
                    child.start()
    finally:
        _end(started)


def _after(seconds: float) -> Callable[[], bool]:
    deadline = time.monotonic() + seconds
    return lambda: time.monotonic() > deadline


def _end(children: list[Child]) -> None:
    descendants = psutil.Process().children(recursive=True)
    for child in children:
        child.process.send_signal(child.stop_signal)
    deadline = time.monotonic() + SECONDS_TO_STOP
    for child in children:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.process.wait(max(0, deadline - time.monotonic()))
    for process in descendants:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    for child in children:
        child.process.wait()
