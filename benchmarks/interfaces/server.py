"""A real server: how soon it answers, and what its very first requests cost.

CPU time and memory are those of all its processes.
"""

import html
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.interfaces.commands import time_command
from benchmarks.interfaces.inputs import Inputs
from benchmarks.interfaces.measures import PAGE_SECONDS, PATIENCE_SECONDS, Cost, Sheet, Timing
from benchmarks.judging.crowd import Visitor
from benchmarks.served import TAGSTUDY, process, upload
from tagstudy.cli.home import open_home

INTERFACE = "server"
DEMO_SECONDS = 20
SECONDS_TO_WAIT = 600


def time_all(inputs: Inputs, scratch: Path, sheet: Sheet) -> None:
    _time_serving(inputs, sheet)
    if inputs.times > 1:  # no input changes the others
        return
    for command, target in (("demo", DEMO_SECONDS), ("rehearse", None)):
        if sheet.wants(INTERFACE, feature := f"{command} on a fresh home, until it answers"):
            with _started(command, TAGSTUDY_HOME=str(scratch / command)) as (_, cost):
                sheet.add(Timing(INTERFACE, feature, cost, target=target, covers=[f"tagstudy {command}"]))
    if sheet.wants(INTERFACE, feature := "worker, until it is idle"):
        with process([*TAGSTUDY, "worker"], dict(os.environ)):
            sheet.add(Timing(INTERFACE, feature, _cost_to_server(_wait_until_idle), covers=["tagstudy worker"]))


def _time_serving(inputs: Inputs, sheet: Sheet) -> None:
    features = starting, idle, *_ = (
        "serve, until it answers",
        "serve, from then until it is idle",
        "first judge, from the link to a batch",
        "first list of studies",
        "first results page",
        "first tag page, with its pictures",
        "upload and run through the API, until done",
        "GET /health/",
        "doctor",
    )
    if not any(sheet.wants(INTERFACE, feature) for feature in features):
        return
    names = inputs.names()
    headers, link = _signed_in(names["paper_open"])
    with (
        _started("serve") as (address, cost),
        httpx.Client(base_url=address, headers=headers, timeout=SECONDS_TO_WAIT, trust_env=False) as client,
    ):

        def get(url: str) -> str:
            return client.get(url).raise_for_status().text

        def tag_page() -> None:
            page = get(f"/explore/{names['run']}/tags/?tag={names['tag']}")
            for picture in re.findall(r'<img src="(/explore/[^"]+)"', page):
                client.get(html.unescape(picture)).raise_for_status()

        def upload_and_run() -> None:
            client.base_url = httpx.URL(f"{address}/api")
            settings = {"paper": True, "tags": inputs.tags, "clusters": inputs.clusters}
            run = client.post(f"/datasets/{upload(client, inputs.records)['id']}/runs", json={"settings": settings})
            while (state := client.get(f"/runs/{run.json()['id']}").json()["state"]) != "done":
                if state == "failed":
                    raise RuntimeError("The run failed.")
                time.sleep(0.2)

        sheet.add(Timing(INTERFACE, starting, cost, covers=["tagstudy serve"]))
        sheet.add(Timing(INTERFACE, idle, _cost_to_server(_wait_until_idle)))
        # Each with its target, and what no other row covers.
        steps: list[tuple[Callable[[], object], float | None, list[str]]] = [
            (Visitor(client.base_url.port or 80, link).find_batch, PAGE_SECONDS, []),
            (lambda: get("/studies/"), PAGE_SECONDS, []),
            (lambda: get(f"/studies/{names['paper']}/results/"), PATIENCE_SECONDS, []),
            (tag_page, PATIENCE_SECONDS, []),
            (upload_and_run, None, []),
            (lambda: get(f"{address}/health/"), PAGE_SECONDS, ["/health/"]),
        ]
        for feature, (step, target, covers) in zip(features[2:-1], steps, strict=True):
            if sheet.wants(INTERFACE, feature):
                sheet.add(Timing(INTERFACE, feature, _cost_to_server(step), target=target, covers=covers))
        time_command(sheet, "doctor", ["doctor"])  # it fails unless a worker runs


def _signed_in(open_study: int) -> tuple[dict[str, str], str]:
    """A researcher's headers, and the path of the study's link."""
    open_home()
    from django.test import Client

    from evaluation.judging.admission.entrances import public_link
    from evaluation.models import Study
    from tagstudy.accounts.models import User
    from tagstudy.accounts.tokens import create_token

    user, browser = User.objects.earliest("pk"), Client()
    browser.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    headers = {
        "Authorization": f"Bearer {create_token(user, 'benchmark')}",
        "Cookie": f"sessionid={browser.cookies['sessionid'].value}",
    }
    return headers, public_link(Study.objects.get(pk=open_study)).path


@contextmanager
def _started(command: str, **env: str) -> Iterator[tuple[str, Cost]]:
    started, before = time.perf_counter(), _cpu_seconds()
    with process([*TAGSTUDY, command, "--port=0"], os.environ | env) as server:
        assert server.stdout
        address = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        yield address, Cost(time.perf_counter() - started, _cpu_seconds() - before, _megabytes())


def _wait_until_idle() -> None:
    while True:
        before = _cpu_seconds()
        time.sleep(0.5)
        if _cpu_seconds() - before < 0.03:
            return


def _cost_to_server(action: Callable[[], object]) -> Cost:
    before, started = _cpu_seconds(), time.perf_counter()
    action()
    return Cost(time.perf_counter() - started, _cpu_seconds() - before, _megabytes())


def _over_children(measure: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += measure(child)
    return total


def _cpu_seconds() -> float:
    return _over_children(lambda child: sum(child.cpu_times()[:4]))  # its own, and that of its children who ended


def _megabytes() -> float:
    """Memory that processes share counts once."""
    return _over_children(lambda child: child.memory_full_info().pss) / 2**20
