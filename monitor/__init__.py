"""Stress, felt and perceived emotion from an eye tracker, a wristband and a webcam."""

from collections.abc import Iterator
from os import PathLike
from typing import Any

__version__ = "0.1.0"
__all__ = ["replay"]


def replay(
    *paths: str | PathLike[str],
    study: str | PathLike[str] | None = None,
    baseline: tuple[float, float] | None = None,
) -> Iterator[dict[str, Any]]:
    """The messages of one visit's files, in order of time.

    `study` names a study file, and `baseline` the start and end of a rest in seconds. Bad input
    raises `monitor.errors.MonitorError`; damage that can be read past is logged as a warning.
    """
    import logging
    from pathlib import Path

    from monitor.config.study import load_study
    from monitor.replays.opening import open_visit
    from monitor.replays.replay import Replay

    settings = load_study(None if study is None else Path(study))
    opened = Replay(open_visit([Path(path) for path in paths], settings), baseline=baseline)
    for note in opened.notes:
        logging.getLogger(__name__).warning(note)
    return opened.messages()
