"""`tagstudy cluster`"""

from contextlib import suppress
from pathlib import Path

import click

from clustering.core.progress import TITLES
from clustering.core.settings import RunSettings
from tagstudy.cli.display import shown_progress
from tagstudy.cli.flags import flags_from
from tagstudy.common.options import as_input_error
from tagstudy.common.process_settings import claim_memory, tune_for_runs

tune_for_runs()

from clustering.core.reading import ReadOptions  # noqa: E402 (it imports Polars)

BYTES_PER_RECORD, MOST_CLAIMED = 80, 800 * 2**20


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The folder for the results."
)
@click.option("--no-report", is_flag=True, help="Don't draw report.html.")
@click.option(
    "--layer",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="GeoJSON to draw under the maps and to name places by.",
)
@click.option("--layer-names", metavar="PROPERTY", help="The property that names the layer's features.")
@click.option("--generated", is_flag=True, help="Mark the results as coming from generated data.")
@click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Use only such records; != leaves them out. Repeat it for more values or columns.",
)
@click.option("--exclude", metavar="FILE", help="Tags to leave out, one on each line. * stands for any text.")
@click.option("--aliases", metavar="FILE", help="A CSV file of tag,alias. The alias is counted as the tag.")
@flags_from(RunSettings, exclude=("where", "exclude", "aliases"))
@flags_from(ReadOptions, "read_options")
def command(
    files: tuple[Path, ...],
    out: Path,
    no_report: bool,
    layer: Path | None,
    layer_names: str | None,
    generated: bool,
    settings: RunSettings,
    read_options: ReadOptions,
    **lists: str | tuple[str, ...] | None,
) -> None:
    """Cluster the tags of FILES by where and when they are used, and by which are used together.

    By place and time, only tags with a pattern beyond chance are clustered, unless k-means is chosen.
    A second run into the same folder with another algorithm, k, seed or norm uses its counts again.
    """
    if not (out / "summary.json").exists():  # or the counts may be used again
        claim_memory(min(sum(map(_memory_for, files)), MOST_CLAIMED))
    from clustering.core.choosing.lists import with_lists_read
    from clustering.core.geography.layer import Layer
    from clustering.core.pipeline import cluster_records

    with as_input_error():
        given = with_lists_read({name: value for name, value in lists.items() if value})
        settings = RunSettings(**settings.model_dump(exclude_unset=True), **given)
    shapes = Layer.read(layer, layer_names) if layer else None
    with shown_progress(TITLES) as progress:
        clustering = cluster_records(
            list(files), out, settings, read_options, progress=progress, generated=generated, layer=shapes
        )
        if not no_report:
            from clustering.core.report import write_report

            progress("report", 0)
            write_report(clustering, out)
            progress("report", 1)
    if "read" not in clustering.summary["seconds"]:
        click.echo(f"Reused the counts in {out}.")
    click.echo("\n".join(clustering.describe()))
    click.echo(f"Wrote {out if no_report else out / 'report.html'}")


def _memory_for(file: Path) -> int:
    """A low guess, from the length of its first lines."""
    with suppress(OSError):  # the reader will tell
        if file.is_file():
            with file.open("rb") as stream:
                head = stream.read(2**16)
            return int(file.stat().st_size * min(BYTES_PER_RECORD * head.count(b"\n") / max(len(head), 1), 1))
    return 0
