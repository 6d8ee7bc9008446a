"""`analyze`: the statistics of a study."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import batch, conditions
from monitor.cli.common import DataDirOption, StudyOption, printable
from monitor.errors import MonitorError


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Recordings, folders, or tables of trials."),
    ],
    out: batch.OutOption,
    ratings: batch.RatingsOption = None,
    traits: batch.TraitsOption = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=THEIRS", help="What a table among the paths calls a column."),
    ] = None,
    within: conditions.WithinOption = None,
    between: conditions.BetweenOption = None,
    measure: conditions.MeasureOption = None,
    contrast: conditions.ContrastOption = None,
    baseline: batch.RestOption = None,
    jobs: batch.JobsOption = None,
    scheduler: batch.SchedulerOption = None,
    data_dir: DataDirOption = None,
    study_file: StudyOption = None,
) -> None:
    """Compare conditions, and relate ratings to signals and traits."""
    from monitor.analysis.stats.analysis import analyze
    from monitor.dataset.dataset import Dataset
    from monitor.dataset.labels import Labels
    from monitor.dataset.rated_rows import is_table, read_rated_rows

    study = batch.settings(study_file, data_dir)
    labels = Labels(ratings or (), traits, study.analysis.time_zone)
    tables = list(dict.fromkeys(filter(is_table, paths)))
    recordings = [path for path in paths if path not in tables]
    if (ratings and not recordings) or (column and not tables):
        raise MonitorError("--ratings is for recordings, and --column for a table among the paths.")
    given = [read_rated_rows(path, _renamed(column or []), labels) for path in tables]
    work = batch.Batch(batch.find_visits(recordings, study, jobs), jobs, scheduler)
    visits = work.dataset(study, baseline, labels, out).visits if recordings else []
    request = conditions.request(within, between, measure, contrast)
    print(printable(analyze(Dataset(visits, given), out, request)), end="")
    work.raise_if_any_failed()


def _renamed(options: list[str]) -> dict[str, str]:
    from monitor.store.delimited import fold

    pairs = [option.partition("=") for option in options]
    if not all(ours and theirs for ours, _, theirs in pairs):
        raise MonitorError("--column takes OURS=THEIRS, as in stimulus=song_id.")
    return {fold(theirs): fold(ours) for ours, _, theirs in pairs}
