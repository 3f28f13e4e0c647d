import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Empty

import pytest
from kombu import Connection

from tagstudy import celery
from tagstudy.web.jobs import enqueue
from tests.support.environment import for_home


@pytest.mark.slow
def test_a_worker_knows_every_task_and_only_runs_wait_behind_a_run(tmp_path):
    root = Path(__file__).parents[2]
    written = {
        ".".join([*path.relative_to(root).with_suffix("").parts, name])
        for package in ("clustering", "evaluation", "tagstudy")
        for path in (root / package).rglob("*.py")
        for name in re.findall(r"@(?:shared_task|app.task).*\ndef (\w+)", path.read_text())
    }
    # In a process of its own, since other tests import tasks that a worker would not.
    script = "from tagstudy.celery import app; app.loader.import_default_modules(); print(*app.tasks)"
    known = subprocess.check_output([sys.executable, "-c", script], env=for_home(tmp_path), text=True).split()
    assert set(celery.SECONDS_BETWEEN) < written <= set(known)
    slow = {task for task in written if celery.app.amqp.router.route({}, task)["queue"].name != celery.QUICK_QUEUE}
    assert slow == {"clustering.tasks.do_step"}


def test_the_folder_broker_hands_out_each_message_once_and_whole(tmp_path):
    def queue():
        options = {"data_folder_in": str(tmp_path), "data_folder_out": str(tmp_path)}
        return Connection(transport="tagstudy.folder_broker:Transport", transport_options=options).SimpleQueue(
            "q", True
        )

    def take(source):
        taken = []
        while True:
            try:
                number = source.get_nowait().payload[0]
            except Empty:
                continue
            if number is None:
                return taken
            taken.append(number)

    (tmp_path / "0_cut-short.q.msg").touch()
    with ThreadPoolExecutor(3) as pool:
        takers, sender = [pool.submit(take, queue()) for _ in range(3)], queue()
        for number in [*range(60), None, None, None]:
            sender.put([number, "x" * 20_000])
    assert sorted(number for taker in takers for number in taker.result()) == list(range(60))


def test_a_worker_is_seen_by_its_heartbeat(settings, tmp_path):
    settings.HOME, settings.REDIS_URL = tmp_path, ""
    celery.check_broker()
    assert celery.seconds_since_worker_seen() is None
    celery.heartbeat()
    assert celery.seconds_since_worker_seen() < 50
    os.utime(tmp_path / "broker/worker-seen", (time.time() - 100,) * 2)
    assert celery.seconds_since_worker_seen() >= 100


def test_over_redis_too_and_a_dead_one_is_reported(settings, redis_server):
    settings.REDIS_URL = redis_server.url
    celery.check_broker()
    assert celery.seconds_since_worker_seen() is None
    celery.heartbeat()
    assert celery.seconds_since_worker_seen() < 50

    redis_server.stop()
    assert celery.seconds_since_worker_seen() is None
    with pytest.raises(Exception, match="refused"):
        celery.check_broker()


@pytest.mark.django_db
def test_a_task_is_sent_after_the_commit_and_a_dead_broker_is_no_error(django_capture_on_commit_callbacks, caplog):
    class Unsendable:
        name = "some.task"

        def apply_async(self, args, retry):
            raise ConnectionError(f"no broker for {args}")

    with django_capture_on_commit_callbacks(execute=True):
        enqueue(Unsendable(), 7)
        assert not caplog.text
    assert "no broker for (7,)" in caplog.text
