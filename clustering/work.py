"""Do one step of a run, with the pipeline's own functions."""

from clustering import steps, storage


def do_step(step_id: int, *, spread: bool) -> None:
    from clustering.core.pipeline import cluster_records

    if claim := steps.claim(step_id):
        run = claim.run
        with claim.kept_alive(), storage.scratch_folder() as scratch:
            cluster_records(
                run.dataset.paths(),
                scratch / "out",
                run.settings,
                run.read_options,
                progress=claim.progress,
                generated=run.dataset.generated,
            )
            storage.store_folder(scratch / "out", claim.folder)
        claim.finish_run("", False)
