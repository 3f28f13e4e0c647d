"""The web server and the workers, started and ended together."""

import errno
import http.client
import ipaddress
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress

import psutil

from tagstudy.common.errors import InputError
from tagstudy.operations.processes import Child, supervise

SECONDS_TO_ANSWER = 120
WORKER_NICENESS = int(os.environ.get("TAGSTUDY_WORKER_NICENESS", 10))  # judges are waiting; a run is not


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Stop what uses it, or choose another with --port.") from error
        raise InputError(f"Can't listen on {host}, port {port} ({error.strerror}). Check --host and --port.") from error


def network_addresses(listener: socket.socket) -> list[str]:
    """Where other machines may reach a server that listens on every interface and has no public address."""
    host, port = listener.getsockname()[:2]
    if not ipaddress.ip_address(host).is_unspecified or os.environ.get("TAGSTUDY_URL"):
        return []
    running_now = {name for name, interface in psutil.net_if_stats().items() if interface.isup}
    own = [
        ipaddress.ip_address(each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in running_now and each.family == listener.family
    ]
    return [_url(str(address), port) for address in own if not (address.is_loopback or address.is_link_local)]


def serve(listener: socket.socket, *, processes: int, with_worker: bool, announce: Callable[[str], None]) -> None:
    """Serve until Ctrl-C; call `announce` with the address once it answers."""
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    if not address.is_loopback and not os.environ.get("TAGSTUDY_URL"):
        # Opened to the network with no name given, as in a classroom: any name of this machine will do.
        os.environ.setdefault("TAGSTUDY_ALLOWED_HOSTS", "*")
    if address.is_unspecified:
        host = "127.0.0.1" if address.version == 4 else "::1"
    web = _web_server(listener, processes)
    deadline = time.monotonic() + SECONDS_TO_ANSWER
    supervise(
        [web, *(workers(concurrency=1, beat=True) if with_worker else [])],
        is_ready=lambda: _answers(web, host, port, deadline),
        announce=lambda: announce(_url(host, port)),
    )


def workers(*, concurrency: int, beat: bool) -> list[Child]:
    from tagstudy.celery import worker_commands

    # SIGQUIT is Celery's cold shutdown: a run that is cut off is picked up at the next start.
    return [Child(command, signal.SIGQUIT, WORKER_NICENESS) for command in worker_commands(concurrency, beat)]


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _web_server(listener: socket.socket, processes: int) -> Child:
    command = [sys.executable, "-P", "-m", "tagstudy.operations.web_server", str(listener.fileno()), str(processes)]
    return Child(command, signal.SIGTERM, pass_fds=(listener.fileno(),))


def _answers(web: Child, host: str, port: int, deadline: float) -> bool:
    if web.process.poll() is not None or time.monotonic() > deadline:
        raise InputError(
            "The web server did not start; its own message is above. `tagstudy doctor` may find the cause."
        )
    with suppress(OSError), closing(http.client.HTTPConnection(host, port, timeout=1)) as connection:
        connection.request("GET", "/static/tagstudy/icon.svg", headers={"Host": "localhost"})
        connection.getresponse().read()
        return True
    return False
