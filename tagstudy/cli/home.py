"""Opening the home, for the commands that need its database."""

import fcntl
import os

import click

from tagstudy.home import home_path


def open_home(*, migrate: bool = True) -> None:
    """Set Django up, and bring the database up to date."""
    import django
    from django.core.management import call_command
    from django.db import OperationalError

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tagstudy.settings")
    django.setup()
    if not migrate:
        return
    from tagstudy.operations.health import pending_migrations

    try:
        with (home_path() / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # two commands may open a new home at once
            if pending_migrations():
                call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        cause = str(error).splitlines()[0]
        raise click.ClickException(f"The database did not answer ({cause}). Check DATABASE_URL.") from error
