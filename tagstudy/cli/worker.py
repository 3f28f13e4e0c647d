import click

from tagstudy.cli.home import open_home


@click.command()
@click.option("--concurrency", type=click.IntRange(1), default=1, show_default=True, help="Tasks at once.")
@click.option("--beat", is_flag=True, help="Also schedule the periodic tasks; needed once, if serve has --no-worker.")
def command(concurrency: int, beat: bool) -> None:
    """Start a worker alone. On another machine it needs the server's DATABASE_URL, REDIS_URL and S3 settings."""
    open_home(migrate=False)
    from tagstudy.operations.processes import supervise
    from tagstudy.operations.serve import workers

    supervise(workers(concurrency=concurrency, beat=beat))
