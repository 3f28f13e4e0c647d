from pathlib import Path

import click

from tagstudy.cli.home import open_home, reaching_database
from tagstudy.home import home_path


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Bring a backup into an empty home, on whichever database and storage the environment names."""
    open_home(migrate=False)
    from tagstudy.operations.backup import restore

    with reaching_database():
        notes = restore(file)
    click.echo(f"Restored {file} into {home_path()}.")
    for note in notes:
        click.echo(note)
