from pathlib import Path

import click

from tagstudy.cli.home import open_home


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the home's rows, files and secret to FILE, a zip. Judges can go on working meanwhile."""
    open_home(must_exist=True)
    from tagstudy.operations.backup import back_up

    back_up(file)
    click.echo(f"Wrote {file}. It holds the home's secret and judges' ids: keep it private.")
