import socket
from contextlib import ExitStack

import httpx


def test_stalled_clients_hold_up_no_one_else(start_site):
    site = start_site("--processes=1", "--no-worker")
    with ExitStack() as stack:
        for sent in (b"", b"GET / HTTP/1.1\r\n", b"GET / HTTP/1.1\r\nHost: localhost\r\n"):
            stack.enter_context(socket.create_connection(("127.0.0.1", site.port))).sendall(sent)
        assert httpx.get(f"{site.url}/accounts/sign-in/", timeout=30).status_code == 200


def test_a_client_that_has_stopped_sending_still_gets_every_answer(start_site):
    site = start_site("--processes=1", "--no-worker")
    with socket.create_connection(("127.0.0.1", site.port), timeout=60) as client:
        client.sendall(b"GET /accounts/sign-in/ HTTP/1.1\r\nHost: localhost\r\n\r\n" * 3)
        client.shutdown(socket.SHUT_WR)
        with client.makefile("rb") as answers:
            assert answers.read().count(b"HTTP/1.1 200 OK") == 3
