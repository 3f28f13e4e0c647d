import os
from collections.abc import Callable
from typing import Any

import click

from tagstudy.cli.home import open_home

DEFAULT_PROCESSES = min(max(os.cpu_count() or 1, 2), 4)


def address_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    port = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
    host = click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 opens it to the network.")
    return port(host(command))


@click.command()
@address_flags
@click.option("--processes", type=click.IntRange(1), default=DEFAULT_PROCESSES, help="Web processes.")
@click.option("--worker/--no-worker", default=True, help="Leave the worker out when others run elsewhere.")
def command(host: str, port: int, processes: int, worker: bool) -> None:
    """Migrate the home (TAGSTUDY_HOME), then start the web server and a worker. Ctrl-C stops both."""
    from tagstudy.operations.serve import listen, network_addresses, serve

    with listen(host, port) as listener:
        open_home()
        from django.conf import settings
        from django.db import connection

        from tagstudy.accounts.people import first_account_path

        welcome = first_account_path()
        connection.close()

        def announce(address: str) -> None:
            lines = [f"tagstudy is serving {settings.HOME} at {address}"]
            lines += [f"On your network it is at {other}" for other in network_addresses(listener)]
            if welcome:
                lines.append(f"Make the first account here: {settings.PUBLIC_URL or address}{welcome}")
            click.echo("\n".join(lines))

        serve(listener, processes=processes, with_worker=worker, announce=announce)
