"""Judges who follow the forms over real HTTP, with no scripts, no cookies and no pause for thought."""

import random
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from html import unescape
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode

from evaluation.protocol import CHOICES

FORM = re.compile(r'<form method="post" action="([^"]+)"')
HIDDEN = re.compile(r'<input type="hidden" name="([^"]+)" value="([^"]*)"')
RADIO_GROUP = re.compile(r'<input type="radio" name="([^"]+)" value="none"')
FORMS_TO_A_BATCH = 5


class OutOfWork(Exception):
    """The server offered no batch."""


class Visitor:
    """One person. Each request opens a connection of its own, as in the Turkle script."""

    def __init__(self, port: int, link: str) -> None:
        self.port, self.link, self.page = port, link, ""
        self.refused = 0
        self.errors: list[str] = []
        self.milliseconds: list[float] = []
        self.acknowledged: dict[str, list[str]] = {}  # the choices in order, by the address they were sent to

    def request(self, path: str, form: dict[str, str] | None = None) -> tuple[int, str, str]:
        """Returns the status, the body and any redirect."""
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        start = time.monotonic()
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            try:
                connection.request("GET" if form is None else "POST", path, urlencode(form or {}) or None, headers)
                response = connection.getresponse()
                return response.status, response.read().decode(), response.getheader("Location", "")
            finally:
                self.milliseconds.append(1000 * (time.monotonic() - start))

    def open(self, path: str) -> None:
        status, self.page, _ = self.request(path)
        if status != 200:
            raise HTTPException(f"status {status} from a page")

    def post(self, answers: dict[str, str]) -> None:
        """Send the page's first form, and follow the redirect."""
        action = unescape(FORM.findall(self.page)[0])
        status, _, following = self.request(action, dict(HIDDEN.findall(self.page)) | answers)
        if status == 200 and not answers:
            raise OutOfWork
        if status != 303:
            raise HTTPException(f"status {status} from a form")
        if answers:
            self.acknowledged[action] = list(answers.values())
        self.open(following)

    def find_batch(self) -> list[str]:
        """Go on to a batch, and return the names of its radio groups."""
        if not self.page:
            self.open(self.link)
        for _ in range(FORMS_TO_A_BATCH):
            if names := RADIO_GROUP.findall(self.page):
                return names
            if "<h1>Thank you" in self.page or not FORM.search(self.page):
                break
            self.post({})
        raise OutOfWork

    def complete_one(self) -> None:
        self.post({name: random.choice(CHOICES) for name in self.find_batch()})

    def work(self, go_on: Callable[[], bool]) -> None:
        """Judge for as long as `go_on` says. After any trouble, start again from the link."""
        while go_on():
            try:
                self.complete_one()
            except OutOfWork:
                self.refused += 1
                self.page = ""
            except (OSError, HTTPException) as error:
                self.errors.append(repr(error))
                self.page = ""


def rush(port: int, link: str, judges: int, seconds: float) -> tuple[list[Visitor], float]:
    """Set the judges to work; return them, and the time until the last had finished the batch in hand."""
    visitors, start = [Visitor(port, link) for _ in range(judges)], time.monotonic()
    with ThreadPoolExecutor(judges) as pool:
        list(pool.map(lambda visitor: visitor.work(lambda: time.monotonic() < start + seconds), visitors))
    return visitors, time.monotonic() - start
