"""The web processes: `python -m tagstudy.operations.web_server SOCKET PROCESSES`, with a listening socket's number."""

import asyncio
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from typing import NoReturn

import psutil
from tornado.httpserver import HTTPServer
from tornado.process import fork_processes

from tagstudy.operations.gateway import Gateway
from tagstudy.operations.processes import ENDINGS
from tagstudy.wsgi import application

PATIENCE_SECONDS = float(os.environ.get("TAGSTUDY_CLIENT_TIMEOUT", 30))
SECONDS_TO_FINISH = 3
OPEN_FILES = 10_240  # each connection is one, and macOS starts with 256


def main(listener: socket.socket, processes: int) -> None:
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(OPEN_FILES, most)), most))
    for ending in ENDINGS:
        signal.signal(ending, _end_children)
    parent = os.getpid()
    fork_processes(processes)  # returns in the children only, and replaces any that die
    asyncio.run(_serve(listener, parent))


def _end_children(*_: object) -> None:
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            child.terminate()


async def _serve(listener: socket.socket, parent: int) -> NoReturn:
    gateway, ended = Gateway(application, PATIENCE_SECONDS), asyncio.Event()
    for ending in ENDINGS:
        asyncio.get_running_loop().add_signal_handler(ending, ended.set)
    # Django knows the limit on each address's body.
    server = HTTPServer(gateway, idle_connection_timeout=PATIENCE_SECONDS, max_body_size=sys.maxsize)
    listener.setblocking(False)
    server.add_socket(listener)
    while not ended.is_set() and os.getppid() == parent:
        with suppress(TimeoutError):
            await asyncio.wait_for(ended.wait(), 1)
    server.stop()
    if gateway.answering:
        await asyncio.wait(gateway.answering, timeout=SECONDS_TO_FINISH)
    # Here, so as not to wait for a thread that is stuck, and because a loop that closes can't take another signal.
    os._exit(0)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]))
