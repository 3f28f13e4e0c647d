"""What commands show on a terminal: progress, and tables that hold users' tags."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click


@contextmanager
def shown_progress(titles: Mapping[str, str]) -> Iterator[Callable[[str, float], None]]:
    """A bar for each stage on a terminal, and a line for each in a log."""
    started: dict[str, Any] = {}
    if not sys.stderr.isatty():

        def log(stage: str, fraction: float) -> None:
            if stage not in started:
                started[stage] = True
                click.echo(f"{titles[stage]}...", err=True)

        yield log
        return

    from rich import console, progress

    columns = "{task.description}", progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    with progress.Progress(*columns, console=console.Console(stderr=True), refresh_per_second=4) as bars:

        def draw(stage: str, fraction: float) -> None:
            if stage not in started:
                started[stage] = bars.add_task(titles[stage], total=1)
            bars.update(started[stage], completed=fraction)

        yield draw


def show_table(headings: Sequence[str], rows: Iterable[Iterable[object]], right: Sequence[str] = ()) -> None:
    """Cells stay text, with no markup or control character. The columns named in `right` are aligned that way."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(name, overflow="fold", justify="right" if name in right else "left") for name in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text("".join(filter(str.isprintable, str(cell)))) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=1000)).print(table)
