import os
import time
from concurrent.futures import ThreadPoolExecutor
from queue import Empty

import pytest
from kombu import Connection

from tagstudy import celery
from tagstudy.web.jobs import enqueue


def test_every_scheduled_task_exists_and_none_waits_behind_a_run():
    celery.app.loader.import_default_modules()
    queues = {task: celery.app.amqp.router.route({}, task)["queue"].name for task in celery.app.tasks}
    assert {queues[task] for task in celery.SECONDS_BETWEEN} == {celery.QUICK_QUEUE}
    assert queues["clustering.tasks.do_step"] == celery.RUNS_QUEUE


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
