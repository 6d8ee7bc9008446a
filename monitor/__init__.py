"""Stress, felt and perceived emotion from an eye tracker, a wristband and a webcam."""

from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

__version__ = "0.1.0"
__all__ = ["load", "replay"]


def load(
    *sources: Any,
    study: str | PathLike[str] | None = None,
    baseline: tuple[float, float] | str | None = None,
    phases: Any = None,
    ratings: Any = None,
    trials: Any = None,
    traits: str | PathLike[str] | None = None,
    rate_hz: Mapping[str, float] | float | None = None,
    participant: str | None = None,
) -> Any:
    """A visit or a study as pandas tables: `trials`, `phases`, `signals`, `epochs()` and more.

    Give files, folders, or arrays such as `{"eda": values}` with their `rate_hz`. One visit comes
    back as a `Visit`, and several as a `Dataset`, which has the same tables and its `visits`.
    `baseline` is a rest's start and end in seconds, or a phase's name. `phases`, `ratings` and
    `trials` are each a lab's table, as a file or a DataFrame. Bad input raises `MonitorError`.
    """
    from pathlib import Path

    from monitor.config.study import load_study
    from monitor.dataset import loading
    from monitor.dataset.labels import Labels

    settings = load_study(None if study is None else Path(study))
    tables = [table for table in (phases, ratings, trials) if table is not None]
    labels = Labels(tables, Path(traits) if traits else None, settings.analysis.time_zone)
    return loading.load(sources, settings, baseline, labels, rate_hz, participant)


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
