"""Where people looked in the trials that count: dwell times, and maps of their fixations."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from monitor.analysis.measures import Measure
from monitor.contract.streams import Floats
from monitor.dataset.dataset import Dataset
from monitor.dataset.frames import stacked
from monitor.dataset.visit import Visit

MAX_AREAS = 8  # that are compared unless others are named: those that most trials have
MAX_MAPS = 12  # with more stimuli than these, all trials share one map
MIN_FIXATIONS = 5  # in a map
MAP_COLUMNS, MAP_ROWS = 192, 108
_TRIAL = ["recording", "start_s"]


class GazeMap(NamedTuple):
    stimulus: str  # "" for all of them
    share: Floats  # of the time in fixations, by row and column of the screen
    outlines: Mapping[str, Floats]  # the areas that most of its trials had, as corners x + iy
    aspect: float  # the screen's width over its height
    people: int
    fixations: int


def _with_gaze(dataset: Dataset) -> list[Visit]:
    return [visit for visit in dataset.visits if "gaze" in visit.facts.usable]


def counted_areas(trials: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """A row for each area in each of these trials in which gaze was known."""
    parts = []
    for visit in _with_gaze(dataset):
        if len(areas := visit.looks.areas.dropna(subset="dwell_s")):
            start_s = visit.trials.start_s.to_numpy()[areas.row.astype(int)]
            parts.append(areas.assign(recording=visit.name, start_s=start_s))
    if not parts:
        return pd.DataFrame()
    areas = stacked(parts).drop_duplicates([*_TRIAL, "area"])
    return areas.merge(trials[[*_TRIAL, "person"]].drop_duplicates(_TRIAL), on=_TRIAL)


def with_dwell_times(trials: pd.DataFrame, dataset: Dataset) -> tuple[pd.DataFrame, list[Measure]]:
    """Add `dwell_AREA_s` and `first_fixation_AREA_s` for each area, and name the chief of them."""
    if (areas := counted_areas(trials, dataset)).empty:
        return trials, []
    wide = areas.pivot(index=_TRIAL, columns="area", values=["dwell_s", "first_fixation_s"])
    wide.columns = [f"{name.removesuffix('_s')}_{area}_s" for name, area in wide.columns]
    measures = [
        Measure(f"dwell_{area}_s", f"Dwell time on {area}", "s", 2, "eye")
        for area in areas.area.value_counts().index[:MAX_AREAS]
    ]
    return trials.join(wide.drop(columns=list(trials), errors="ignore"), on=_TRIAL), measures


def _fixations(visit: Visit, trials: pd.DataFrame) -> pd.DataFrame:
    """A visit's fixations on the screen, cut to the trials that count, or all if it has none."""
    looks = visit.looks
    found = looks.fixations[looks.fixations.x.between(0, 1) & looks.fixations.y.between(0, 1)]
    own = visit.trials.reindex(found.row).set_index(found.index)
    found = found.assign(
        person=visit.person,
        stimulus=own.stimulus.astype("str").fillna(""),
        seconds=found.end_s.clip(upper=own.end_s) - found.start_s.clip(lower=own.start_s),
        outlines=[looks.outlines[row] if row >= 0 else {} for row in found.row],
    )
    if not len(visit.trials):
        return found
    return found[own.start_s.isin(trials.start_s[trials.recording == visit.name])]


def gaze_maps(dataset: Dataset) -> list[GazeMap]:
    """A map for each stimulus, in which each person weighs the same."""
    trials, visits = dataset.counted("trials"), _with_gaze(dataset)
    visits = [visit for visit in visits if len(visit.trials)] or visits
    if not visits:
        return []
    fixations = pd.concat([_fixations(visit, trials) for visit in visits])
    if fixations.stimulus.nunique() > MAX_MAPS:
        fixations["stimulus"] = ""
    screen = visits[0].facts.screen
    return [
        _map(str(stimulus), own, screen.width_cm / screen.height_cm)
        for stimulus, own in fixations[fixations.seconds > 0].groupby("stimulus")
        if len(own) >= MIN_FIXATIONS
    ]


def _map(stimulus: str, fixations: pd.DataFrame, aspect: float) -> GazeMap:
    people = fixations.person.nunique()
    weights = fixations.seconds / fixations.groupby("person").seconds.transform("sum") / people
    share, *_ = np.histogram2d(
        fixations.y, fixations.x, (MAP_ROWS, MAP_COLUMNS), [(0, 1), (0, 1)], weights=weights
    )
    shapes = Counter(
        (name, tuple(corners)) for areas in fixations.outlines for name, corners in areas.items()
    )
    outlines = {name: np.array(c) for (name, c), n in shapes.items() if n > len(fixations) / 2}
    return GazeMap(stimulus, share, outlines, aspect, people, len(fixations))
