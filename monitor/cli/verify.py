"""`verify`: does a recording replay to what was published?"""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import DataDirOption, StudyOption, tell


def command(
    xdf: Annotated[Path, typer.Argument(help="A recording made by `run` or `demo`.")],
    data_dir: DataDirOption = None,
    study_file: StudyOption = None,
) -> None:
    """Check that a recording's replay equals what was published."""
    from monitor.config.study import load_study
    from monitor.errors import MonitorError
    from monitor.replays.verify import verify

    result = verify([xdf], load_study(study_file).overridden(data_dir=data_dir))
    for note in (*result.notes, *result.changes):
        tell(note)
    if result.different:
        cause = (
            "The model or version is different, and so are" if result.changes else "Different are"
        )
        count = f"{result.different} of {result.different + result.equal} messages"
        raise MonitorError("\n  ".join([f"{cause} {count}.", *result.examples]))
    if result.cut_short:
        raise MonitorError(
            f"{xdf} is incomplete: the disk was full, and its end has not been written. The "
            f"{result.equal} messages that it has equal their replay."
        )
    print(f"The replay equals what was published: {result.equal} messages.")
