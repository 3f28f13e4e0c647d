import os
import re
import signal
import socket
import time
from types import SimpleNamespace

import httpx
import psutil
import pytest

from evaluation.demo.photos import generate_photos
from tagstudy.operations.serve import network_addresses
from tests.support.servers import accepts, wait_until
from tests.support.site import FROM_A_TERMINAL, TAGSTUDY

WEB_SERVER = "tagstudy.operations.web_server"


def child_with(site, argument):
    (child,) = [child for child in psutil.Process(site.process.pid).children() if argument in child.cmdline()]
    return child


def in_every_process(code, folder):
    """The environment in which Python starts with this code."""
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])}


def healthy(site):
    return httpx.get(f"{site.url}/health/", timeout=30).status_code == 200


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_first_start_is_healthy_private_and_offers_the_first_account(new_site):
    site = new_site().start()
    wait_until(lambda: healthy(site), "a healthy site")
    assert site.tagstudy("doctor").stdout.count("ok ") == 5
    (welcome,) = re.findall(r"first account here: (\S+)", site.log)
    assert "Make the first account" in httpx.get(welcome).text
    listening = [
        link.laddr.ip for link in psutil.Process(site.process.pid).net_connections() if link.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]

    second = site.tagstudy("serve", "--port", site.port, check=False)
    assert second.returncode == 1
    assert second.stderr == f"Error: Port {site.port} is in use. Stop what uses it, or choose another with --port.\n"


@pytest.mark.parametrize("ending", ["ctrl-c", "ctrl-backslash", "hang-up", "terminate", "kill"])
def test_no_process_is_left_behind(site, ending):
    wait_until(lambda: healthy(site), "a healthy site")
    family = psutil.Process(site.process.pid).children(recursive=True)
    assert len(family) >= 3
    if ending == "kill":
        # Celery can hang while it shuts down, and nothing is left then to end it.
        child_with(site, "--queues=quick").suspend()
    if ending in FROM_A_TERMINAL:
        for _ in range(50):  # as a key that is held down
            os.killpg(site.process.pid, FROM_A_TERMINAL[ending])  # a terminal signals the whole group
            time.sleep(0.001)
    else:
        getattr(site.process, ending)()
    status = site.process.wait(30)
    wait_until(lambda: not any(map(is_alive, family)), "the children to end", 30 if ending == "kill" else 2)
    assert not accepts(site.port)
    assert ending == "kill" or (status == 0 and "Traceback" not in site.log)


def test_a_server_under_nohup_outlives_its_terminal(new_site):
    site = new_site().with_tables()
    site.program = ["nohup", *TAGSTUDY]
    site.start("--no-worker", "--processes", "1")
    web = child_with(site, WEB_SERVER)
    os.killpg(site.process.pid, signal.SIGHUP)
    web.terminate()  # only a server that goes on starts it again
    wait_until(lambda: "starting it again" in site.log, "the web server's return")
    assert site.stop() == 0


def test_ctrl_c_during_the_start_is_quiet(new_site):
    site = new_site().with_tables()
    site.spawn("serve", "--port", str(site.port))
    server = psutil.Process(site.process.pid)
    wait_until(lambda: sum(sum(each.cpu_times()[:2]) > 0.1 for each in server.children()) == 3, "their imports")
    family = server.children(recursive=True)
    os.killpg(site.process.pid, signal.SIGINT)
    assert site.process.wait(30) == 0
    assert "Traceback" not in site.log
    wait_until(lambda: not any(map(is_alive, family)), "the children to end")


def test_a_web_process_that_is_told_to_stop_again_at_its_last_moment_ends_well(start_site, tmp_path):
    """A service manager signals every process, and each then hears it from its parent too."""
    told_again = "import os, signal\nend = os._exit\nos._exit = lambda n: (signal.raise_signal(signal.SIGTERM), end(n))"
    site = start_site("--no-worker", "--processes", "1", **in_every_process(told_again, tmp_path))
    child_with(site, WEB_SERVER).terminate()
    (ending,) = wait_until(lambda: re.findall(r".*(?:status|signal) -?\d.*", site.log)[:1], "word of its end")
    assert ending == "A process ended with status 0; starting it again."
    assert "Traceback" not in site.log


def test_the_schedule_and_a_run_work_where_processes_are_spawned(start_site, tmp_path):
    as_on_macos = "import billiard, sys\nif 'celery' in sys.orig_argv: billiard.set_start_method('spawn')"
    site = start_site(**in_every_process(as_on_macos, tmp_path))
    wait_until(lambda: healthy(site), "a healthy site")
    assert any("spawn_main" in str(each.cmdline()) for each in psutil.Process(site.process.pid).children(True))
    first = (site.home / "broker/worker-seen").stat().st_mtime

    api = httpx.Client(base_url=f"{site.url}/api", headers={"Authorization": f"Bearer {site.add_user()}"}, timeout=60)
    dataset = api.post("/datasets", files={"files": ("photos.csv", generate_photos().head(5000).write_csv())}).json()
    run = api.post(f"/datasets/{dataset['id']}/runs", json={"settings": {"clusters": 3}}).json()
    wait_until(lambda: api.get(f"/runs/{run['id']}").json()["state"] == "done", "the run")
    wait_until(lambda: (site.home / "broker/worker-seen").stat().st_mtime > first, "the schedule's next heartbeat")
    assert "Traceback" not in site.log


def test_a_web_server_that_dies_comes_back(site):
    web = child_with(site, WEB_SERVER)
    for process in [*web.children(), web]:
        process.kill()
    assert httpx.get(f"{site.url}/accounts/sign-in/", timeout=60).status_code == 200


@pytest.mark.parametrize(("host", "named"), [("0.0.0.0", ["http://192.0.2.7:8000"]), ("127.0.0.1", [])])
def test_a_server_open_to_the_network_names_the_addresses_that_others_can_use(monkeypatch, host, named):
    interfaces = {"lo": "127.0.0.1", "wifi": "192.0.2.7", "unplugged": "192.0.2.8", "unconfigured": "169.254.0.9"}
    addresses = {name: [SimpleNamespace(family=socket.AF_INET, address=each)] for name, each in interfaces.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {n: SimpleNamespace(isup=n != "unplugged") for n in interfaces})
    assert network_addresses(SimpleNamespace(family=socket.AF_INET, getsockname=lambda: (host, 8000))) == named


def test_doctor_names_what_is_down(new_site, redis_server):
    redis_server.stop()
    done = new_site(REDIS_URL=redis_server.url).tagstudy("doctor", check=False)
    assert done.returncode == 1
    assert re.findall(r"FAILED (\w+)", done.stdout) == ["migrations", "broker", "worker"]
    assert "Check REDIS_URL" in done.stdout
