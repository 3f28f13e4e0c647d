"""The Celery app: its broker, its two queues, its schedule, and how to start and check its workers.

Messages only say "look at this row". The database holds the work, and the periodic tasks send again what was lost.
"""

import logging
import os
import sys
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import redis
from celery import Celery, platforms, signals
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tagstudy.settings")
logger = logging.getLogger(__name__)
# Six lines per process in any container, about a danger that lies in pickled messages, which we refuse.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")

# Runs take minutes and have workers of their own, so that nothing else waits behind one.
RUNS_QUEUE = "runs"
QUICK_QUEUE = "quick"
QUICK_PROCESSES = 3
# A run whose worker has been silent this long goes to another.
RUN_LEASE_SECONDS = float(os.environ.get("TAGSTUDY_RUN_LEASE", 30))
SECONDS_BETWEEN = {
    "tagstudy.celery.heartbeat": 10,
    "clustering.tasks.recover": RUN_LEASE_SECONDS / 3,
    "clustering.tasks.sweep": 600,
    "evaluation.tasks.tend": 30,
    "evaluation.recruitment.tasks.reconcile": 30,
}
REDIS_TIMEOUTS: dict[str, Any] = {"socket_connect_timeout": 1, "socket_timeout": 5}
SECONDS_OF_SILENCE = 60  # with no heartbeat for this long, there is no worker
HEARTBEAT_KEY = "tagstudy:worker-seen"
WORKERS_KEY = "tagstudy:workers-for-runs"  # a sorted set: each process that takes steps, and when it last said so
SECONDS_BETWEEN_CALLS = RUN_LEASE_SECONDS / 3


def _configuration() -> dict[str, Any]:
    return {
        "accept_content": ["json"],
        "task_serializer": "json",
        "result_serializer": "json",
        "imports": ["evaluation.studies.tasks"],  # the apps' own tasks.py are found unasked
        "task_ignore_result": True,
        "task_default_queue": QUICK_QUEUE,
        "task_routes": {"clustering.tasks.do_step": {"queue": RUNS_QUEUE}},
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "worker_enable_remote_control": False,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
        # KiB, at the peak. A fresh process takes seconds to start, which only the steps of a huge run can spare.
        "worker_max_memory_per_child": 4_000_000,
        "worker_proc_alive_timeout": 60,
        "beat_scheduler": "celery.beat:Scheduler",  # keeps no file that a crash could spoil
        "beat_schedule": {
            task: {"task": task, "schedule": seconds, "options": {"expires": 3 * seconds}}
            for task, seconds in SECONDS_BETWEEN.items()
        },
        **(_redis_broker() if settings.REDIS_URL else _folder_broker()),
    }


def _redis_broker() -> dict[str, Any]:
    return {
        "broker_url": settings.REDIS_URL,
        "broker_transport_options": {**REDIS_TIMEOUTS, "max_retries": 0},  # a page never waits for a dead Redis
        # A busy worker holds back no message that an idle one could take.
        "task_acks_late": True,
        "worker_prefetch_multiplier": 1,
    }


def _folder_broker() -> dict[str, Any]:
    folder = str(_broker_folder())
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "tagstudy.folder_broker:Transport",
        "broker_transport_options": {"data_folder_in": folder, "data_folder_out": folder},
        # On this transport a worker that has reached a prefetch limit looks again only after two seconds.
        "worker_prefetch_multiplier": 0,
    }


def _broker_folder() -> Path:
    return Path(settings.HOME) / "broker"


def _redis() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, **REDIS_TIMEOUTS)


app = Celery("tagstudy")
app.conf.update(_configuration())  # a spawned process, as on macOS, would not get what add_defaults gives
app.set_default()
app.autodiscover_tasks()


def worker_commands(concurrency: int, beat: bool) -> list[list[str]]:
    """The processes that make up one machine's worker: `concurrency` steps of runs at once, and the quick tasks."""

    def worker(module: str, queue: str, processes: int) -> list[str]:
        return [
            *("env", f"TAGSTUDY_HOME={settings.HOME}", "CELERY_SKIP_CHECKS=1"),  # the checks import every view
            *(sys.executable, "-P", "-m", "celery", f"--app={module}", "--quiet"),
            # Celery imports from its working folder first, and the user's may hold a clustering.py of their own.
            *(f"--workdir={settings.HOME}", "worker"),
            *(f"--queues={queue}", f"--concurrency={processes}", f"--hostname={queue}-{os.getpid()}@%h"),
            *("--loglevel=WARNING", "--without-gossip", "--without-mingle", "--without-heartbeat"),
        ]

    quick = worker("tagstudy.celery", QUICK_QUEUE, QUICK_PROCESSES) + (["--beat"] if beat else [])
    return [worker("clustering.runs_worker", RUNS_QUEUE, concurrency), quick]


def check_broker() -> None:
    """Raise if no message could be sent."""
    if settings.REDIS_URL:
        with _redis() as client:
            client.ping()
    else:
        _broker_folder().mkdir(parents=True, exist_ok=True)
        (_broker_folder() / "checked").write_text("writable")


@app.task
def heartbeat() -> None:
    """Show that the schedule, the broker and a worker all work."""
    if settings.REDIS_URL:
        with _redis() as client:
            client.set(HEARTBEAT_KEY, time.time())
    else:
        (_broker_folder() / "worker-seen").touch()


def seconds_since_worker_seen() -> float | None:
    """None if no worker has been seen, or the broker cannot say."""
    try:
        if settings.REDIS_URL:
            with _redis() as client:
                seen: Any = client.get(HEARTBEAT_KEY)
        else:
            seen = (_broker_folder() / "worker-seen").stat().st_mtime
    except (OSError, redis.RedisError):
        return None
    return None if seen is None else max(0.0, time.time() - float(seen))


def workers_for_runs() -> int:
    """How many steps can be taken at once, as far as is known. Without Redis a run is never shared."""
    if not settings.REDIS_URL:
        return 1
    with suppress(redis.RedisError), _redis() as client:
        client.zremrangebyscore(WORKERS_KEY, 0, _redis_time(client) - 3 * SECONDS_BETWEEN_CALLS)
        return max(cast(int, client.zcard(WORKERS_KEY)), 1)
    return 1


def report_for_runs(sender: Any, **kwargs: Any) -> None:
    """Keep a worker's processes in the count, for as long as it lives. `sender` is its consumer."""
    names = [f"{sender.hostname} {number}" for number in range(sender.controller.concurrency)]

    def report() -> None:
        while True:
            with suppress(redis.RedisError), _redis() as client:
                client.zadd(WORKERS_KEY, dict.fromkeys(names, _redis_time(client)))
            time.sleep(SECONDS_BETWEEN_CALLS)

    if settings.REDIS_URL:
        threading.Thread(target=report, daemon=True).start()


def _redis_time(client: redis.Redis) -> float:
    """The workers' own clocks may differ."""
    seconds, microseconds = client.time()
    return seconds + microseconds / 1e6


@signals.beat_embedded_init.connect
def _start_schedule(**kwargs: Any) -> None:
    platforms.set_pdeathsig("SIGKILL")  # as the pool's processes do: a killed worker leaves nothing behind
    try:
        for task in SECONDS_BETWEEN:  # the schedule's own first round comes only after a full interval
            app.send_task(task, retry=False, ignore_result=True)
    except Exception as error:
        logger.warning("The broker cannot be reached yet: %s", error)
