"""A served home in a scratch folder, used through its REST API."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

TAGSTUDY = [sys.executable, "-m", "tagstudy"]
MAKE_TOKEN = """
from tagstudy.cli.home import open_home
open_home()
from tagstudy.accounts.models import User
from tagstudy.accounts.tokens import create_token
print(create_token(User.objects.create_user("benchmark", role="admin"), "benchmark"))
"""


def environment(folder: Path, **extra: str) -> dict[str, str]:
    """A home of its own, whatever servers the caller's environment names."""
    ours = ("TAGSTUDY_", "DATABASE_URL", "REDIS_URL")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return inherited | {"TAGSTUDY_HOME": str(folder / "home")} | extra


@contextmanager
def process(command: list[Any], env: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as started:
        try:
            yield started
        finally:
            started.send_signal(signal.SIGTERM)
            started.wait()


@contextmanager
def served(env: dict[str, str], *flags: str) -> Iterator[tuple[httpx.Client, int]]:
    """Yields an admin's client and the server's process id."""
    token = subprocess.check_output([sys.executable, "-c", MAKE_TOKEN], env=env, text=True).strip()
    with process([*TAGSTUDY, "serve", "--port", "0", *flags], env) as server:
        assert server.stdout
        (address,) = re.findall(r"http://\S+", server.stdout.readline())
        with httpx.Client(
            base_url=f"{address}/api",
            headers={"Authorization": f"Bearer {token}", "Connection": "close"},
            event_hooks={"response": [httpx.Response.raise_for_status]},
            timeout=600,
            trust_env=False,
        ) as client:
            yield client, server.pid


def upload(client: httpx.Client, file: Path) -> dict[str, Any]:
    with file.open("rb") as content:
        return client.post("/datasets", files={"files": content}).json()
