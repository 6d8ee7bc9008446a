"""`report`: an HTML report of a recording or a study."""

from monitor.cli import batch, conditions
from monitor.cli.common import DataDirOption, StudyOption, tell


def command(
    paths: batch.PathsArgument,
    out: batch.OutOption,
    ratings: batch.RatingsOption = None,
    traits: batch.TraitsOption = None,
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
    """Write an HTML report of a recording, or of a study."""
    from monitor.analysis.report.page import write_reports
    from monitor.dataset.labels import Labels

    study = batch.settings(study_file, data_dir)
    labels = Labels(ratings or (), traits, study.analysis.time_zone)
    work = batch.Batch(batch.find_visits(paths, study, jobs), jobs, scheduler)
    dataset = work.dataset(study, baseline, labels, out)
    request = conditions.request(within, between, measure, contrast)
    tell(f"Wrote {write_reports(dataset, out, work.failed, request)}.")
    work.raise_if_any_failed()
