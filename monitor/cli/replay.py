"""`replay`: estimates from recorded files."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli import batch, serving
from monitor.cli.common import DataDirOption, StudyOption, printable, progress, tell
from monitor.errors import MonitorError

if TYPE_CHECKING:
    from monitor.replays.batch import VisitFiles
    from monitor.replays.job import ReplayJob


def command(
    paths: batch.PathsArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print a message per line.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write CSV tables.")] = None,
    baseline: batch.BaselineOption = None,
    video: Annotated[Path | None, typer.Option(metavar="FILE", help="The face's video.")] = None,
    video_offset: Annotated[
        float,
        typer.Option("--video-offset", "--offset", metavar="S", help="`t` of its first frame."),
    ] = 0.0,
    serve: Annotated[
        bool, typer.Option("--serve", help="Pace it into the dashboard and MQTT.")
    ] = False,
    station: serving.StationOption = None,
    mqtt: serving.MqttOption = None,
    broker_port: serving.BrokerPortOption = None,
    port: serving.PortOption = None,
    duration: serving.DurationOption = None,
    no_browser: serving.NoBrowserOption = False,
    jobs: batch.JobsOption = None,
    scheduler: batch.SchedulerOption = None,
    data_dir: DataDirOption = None,
    study_file: StudyOption = None,
) -> None:
    """Estimate from XDF, E4, EmbracePlus, Gazepoint or video files."""
    from monitor.config.study import load_study
    from monitor.replays.job import ReplayJob
    from monitor.replays.opening import open_visit
    from monitor.replays.replay import Video

    study = load_study(study_file).overridden(
        station=station,
        data_dir=data_dir and data_dir.resolve(),
        mqtt__url=mqtt,
        mqtt__embedded_port=broker_port,
        server__port=port,
    )
    rest = batch.parse_baseline(baseline)
    visits = batch.find_visits(paths, study, jobs)
    if len(visits) > 1 and (serve or video):
        raise MonitorError(f"--serve and --video take one visit, and these are {len(visits)}.")
    if serve:
        from monitor.cli.review import serve_replay

        if as_json or out or video:
            raise MonitorError("--serve does not go with --json, --out or --video.")
        serve_replay(visits[0].paths, study, rest, no_browser, duration)
        return
    face = Video(video, video_offset) if video else None
    job = ReplayJob(study, rest, face, out and out.resolve(), as_json)
    if len(visits) == 1 and not scheduler:
        name, visit = visits[0].name, open_visit(visits[0].paths, study)
        notes, summary = job.run(visit, name, out, sys.stdout.buffer.write, progress=progress)
        _show(notes, summary, as_json)
    else:
        _replay_many(job, batch.Batch(visits, jobs, scheduler))


def _show(notes: list[str], summary: str, as_json: bool, visit: VisitFiles | None = None) -> None:
    for note in notes:
        tell(f"{visit.name}: {note}" if visit else note)
    if not as_json:
        print(printable(summary))


def _replay_many(job: ReplayJob, work: batch.Batch) -> None:
    skipped = 0
    for visit, replayed in work.run(job, "Replaying"):
        skipped += replayed.skipped
        sys.stdout.buffer.write(replayed.json)
        _show(replayed.notes, replayed.summary, job.as_json, visit)
    if skipped:
        tell(f"Skipped {skipped} recordings whose tables were up to date.")
    work.raise_if_any_failed()
