"""`tagstudy reproduce`."""

from pathlib import Path

import click

from tagstudy.common.outputs import write_files


@click.command()
@click.argument("bundle", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Also write the results to this folder.")
def command(bundle: Path, out: Path | None) -> None:
    """Compute every number in BUNDLE again from its votes, and fail if any differs."""
    from evaluation.stats.output.bundle import versions
    from evaluation.stats.output.folder import result_files
    from evaluation.stats.reproducing import reproduce

    result = reproduce(bundle)
    if out:
        write_files(out, "reproduce", result_files(result.evaluation), [bundle])
    for name, now in versions().items():
        if result.versions.get(name) != now:
            click.echo(f"The bundle was made with {name} {result.versions.get(name)}; this is {now}.", err=True)
    if not result.with_intervals:
        others = f", and nor are the tables {', '.join(result.skipped)}" if result.skipped else ""
        click.echo(
            f"That version computed intervals and tests in another way, so they are not compared{others}.", err=True
        )
    if result.differences:
        raise click.ClickException(
            f"{bundle}: its votes don't give its results. Check that it is unedited, and try the versions that its "
            "manifest.json names.\n" + "\n".join(result.differences)
        )
    click.echo(f"All {result.cells:,} cells of {result.tables} tables are the same as in the bundle.")
