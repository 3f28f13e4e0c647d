import click

from tagstudy.cli.home import open_home
from tagstudy.home import home_path


@click.command()
def command() -> None:
    """Check the database, migrations, storage, broker and worker. Exits with 1 if any fails."""
    open_home(migrate=False)
    from tagstudy.operations.health import examine

    click.echo(f"Home: {home_path()}")
    findings = examine()
    for finding in findings:
        verdict = click.style("ok    ", fg="green") if finding.ok else click.style("FAILED", fg="red")
        click.echo(f"{verdict} {finding.part}: {finding.detail}")
    if not all(finding.ok for finding in findings):
        raise SystemExit(1)
