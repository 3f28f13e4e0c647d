"""`tagstudy wording`."""

from pathlib import Path

import click

from evaluation.design import load_design
from evaluation.protocol import Protocol
from tagstudy.cli.flags import settings_from
from tagstudy.cli.home import open_home


@click.command()
@click.argument("language")
@click.option("--design", default="paper", metavar="NAME|FILE", help="Whose texts are listed.  [default: paper]")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The TOML file to write.")
def command(language: str, design: str, out: Path) -> None:
    """Write every sentence that judges read in LANGUAGE, such as es, beside its English.

    Change any of them, or fill them in for a new language, and give the file to `tagstudy launch --wording`.
    """
    protocol = settings_from(Protocol, {"language": language, "design": load_design(design)})
    if out.exists():
        raise click.ClickException(f"{out} exists, and may hold your own wording. Give --out another name.")
    open_home()
    from evaluation.studies.wording import in_use, wording_file

    out.write_text(wording_file(in_use(protocol)), "utf-8")
    click.echo(f"Wrote {out}. The shipped translations are model-made: have the consent checked.")
