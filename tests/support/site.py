"""A real `tagstudy serve` on a home of its own."""

import json
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
from functools import cache
from pathlib import Path

from tests.support.environment import for_home
from tests.support.servers import free_port, kill_tree, wait_until, watch

PASSWORD = "correct horse battery"
TAGSTUDY = [sys.executable, "-m", "tagstudy"]
DATABASE = "tagstudy.sqlite3"
FROM_A_TERMINAL = {"ctrl-c": signal.SIGINT, "ctrl-backslash": signal.SIGQUIT, "hang-up": signal.SIGHUP}


class Site:
    program = TAGSTUDY

    def __init__(self, home, **environment):
        self.home, self.port, self.process = home, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = for_home(home, **environment)
        self.log_path = home.with_suffix(".log")

    @property
    def log(self):
        return self.log_path.read_text()

    def with_tables(self):
        """Spare a new home on SQLite its migrations, which take longer than the rest of a start."""
        if "DATABASE_URL" not in self.env:
            self.home.mkdir(0o700)
            (self.home / DATABASE).write_bytes(_migrated_database())
        return self

    def start(self, *flags, command="serve"):
        self.spawn(command, "--port", str(self.port), *flags)
        wait_until(lambda: self.url in self.log, "the server's address")
        return self

    def start_worker(self, *flags):
        self.spawn("worker", *flags)

    def spawn(self, *arguments):
        self.launch([*self.program, *arguments], self.env)

    def launch(self, command, environment, folder=None):
        # In a session of its own, so that a test can signal its whole group as a terminal would.
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=_hear_the_terminal,
            )
        watch(self.process, self.log_path)

    def stop(self):
        """As Ctrl-C would."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    def kill(self):
        if self.process and self.process.poll() is None:
            kill_tree(self.process)

    def tagstudy(self, *arguments, check=True):
        """Run a command on this home."""
        done = subprocess.run([*self.program, *map(str, arguments)], env=self.env, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def python(self, code):
        """Run code with Django set up on this home; return what it assigns to `result`, through JSON."""
        script = "import json\nfrom tagstudy.cli.home import open_home\nopen_home()\nresult = None\n"
        script += textwrap.dedent(code) + "\nprint(json.dumps(result, default=str))"
        done = subprocess.run([sys.executable, "-c", script], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    def add_user(self, name="admin", role="admin"):
        """Make an account whose password is PASSWORD; return an API token for it."""
        return self.python(f"""
            from tagstudy.accounts.models import User
            from tagstudy.accounts.tokens import create_token
            result = create_token(User.objects.create_user({name!r}, password={PASSWORD!r}, role={role!r}), "test")
        """)

    def make_first_account(self, page):
        page.goto(re.findall(r"first account here: (\S+)", self.log)[0])
        for label, text in {"Username": "founder", "Password": PASSWORD, "Password confirmation": PASSWORD}.items():
            page.get_by_label(label, exact=True).fill(text)
        page.get_by_role("button", name="Make the account").click()

    def sign_in(self, page, name="admin", password=PASSWORD):
        page.goto(f"{self.url}/accounts/sign-in/")
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()


def _hear_the_terminal():
    """Tests that were started with `nohup` or `&` ignore these signals, and a server would inherit that."""
    for number in FROM_A_TERMINAL.values():
        signal.signal(number, signal.SIG_DFL)


@cache
def _migrated_database():
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder, "home"))
        site.python("from django.db import connection\nconnection.close()")  # which empties the log into the file
        return (site.home / DATABASE).read_bytes()
