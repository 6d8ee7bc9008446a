"""`stimuli`: analyse a folder of clips before they are shown."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.common import StudyOption, printable, progress, tell
from monitor.errors import MonitorError

if TYPE_CHECKING:
    from monitor.store.clips import Manifest

_ROW = "{:<32} {:>8} {:>7} {:>6} {:>11}  {}"


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Video clips or still pictures.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write here instead of beside the clips.")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Redo clips that have not changed.")
    ] = False,
    study: StudyOption = None,
) -> None:
    """Find face regions, brightness and expression in each clip."""
    from monitor.config.study import load_study
    from monitor.inputs.camera.download import landmarker_file
    from monitor.store.clips import FOLDER, find_clips, unplayable

    settings = load_study(study)
    clips = find_clips(folder)
    landmarker = landmarker_file(settings)
    from monitor.inputs.stimuli.analysis import Analyst

    failed = 0
    with closing(Analyst(folder, out or folder, landmarker, settings)) as analyst:
        print(_ROW.format("clip", "seconds", "frames", "face", "brightness", "emotion"))
        for path in progress(clips, "Clips"):
            try:
                stored = None if again else analyst.stored(path)
                print(_row(stored or analyst.analyse(path)), flush=True)
            except MonitorError as error:
                tell(str(error))
                failed += 1
    tell(f"Regions and previews are in {(out or folder) / FOLDER}. Look at the previews, then")
    tell(f"put `folder = '{(out or folder).resolve()}'` under [stimuli] in the study file.")
    if problem := unplayable(clips):
        tell(f"If no program of your own shows the clips: {problem}")
    if failed:
        raise MonitorError(f"{failed} of {len(clips)} clips could not be analysed.")


def _row(manifest: Manifest) -> str:
    clip = manifest.clip
    count = len(clip.frames)
    return _ROW.format(
        printable(manifest.source),
        f"{count / clip.rate_hz:.1f}" if count > 1 else "still",
        count,
        f"{sum(bool(frame.regions) for frame in clip.frames) / count:.0%}",
        f"{sum(frame.brightness for frame in clip.frames) / count:.2f}",
        f"{clip.emotion} (from the {manifest.emotion_from})" if clip.emotion else "unknown",
    )
