"""`export`: tidy tables and BIDS files of recordings."""

from typing import Annotated

import typer

from monitor.cli import batch
from monitor.cli.common import DataDirOption, StudyOption, tell


def command(
    paths: batch.PathsArgument,
    out: batch.OutOption,
    ratings: batch.RatingsOption = None,
    traits: batch.TraitsOption = None,
    baseline: batch.RestOption = None,
    parquet: Annotated[bool, typer.Option("--parquet", help="Also write Parquet.")] = False,
    bids: Annotated[bool, typer.Option(help="Write the raw signals as BIDS, in DIR/bids.")] = True,
    jobs: batch.JobsOption = None,
    scheduler: batch.SchedulerOption = None,
    data_dir: DataDirOption = None,
    study_file: StudyOption = None,
) -> None:
    """Write tidy tables of trials, epochs, phases and windows, their dictionary, and BIDS files."""
    from monitor.analysis.export.bids import prepare
    from monitor.analysis.export.tables import FACE_NOTICE, check_folder, write_tables
    from monitor.dataset.labels import Labels

    if parquet:
        import pyarrow  # noqa: F401  (its absence should show before the replay, not after)

    study = batch.settings(study_file, data_dir)
    labels = Labels(ratings or (), traits, study.analysis.time_zone)
    check_folder(out, [*(ratings or ()), *filter(None, [traits])])
    work = batch.Batch(batch.find_visits(paths, study, jobs), jobs, scheduler)
    dataset = work.dataset(study, baseline, labels, out)
    rows = write_tables(dataset, out, parquet)
    if bids:
        list(work.run(prepare(dataset, out.resolve() / "bids", study), "Writing BIDS"))
    tell(f"Wrote {out}, with {', '.join(f'{name} {count}' for name, count in rows.items())}.")
    if simulated := sum(visit.simulated for visit in dataset.visits):
        tell(f"{simulated} of the recordings are simulated; the column `source` marks their rows.")
    if dataset.has_face:
        tell(FACE_NOTICE)
    work.raise_if_any_failed()
