"""CASE: skin conductance of 30 people, who rated their feelings by joystick during eight clips."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from monitor.contract.cards import Credit
from monitor.contract.streams import Floats, Recording
from monitor.dataset.arrays import recording_of
from monitor.training.rows import Rows
from monitor.training.visits import LabelledVisit

FOLDER = "felt/case-eda"
CREDIT = Credit(
    name="CASE",
    credit="K. Sharma, C. Castellini, E. L. van den Broek, A. Albu-Schaeffer and F. Schwenker "
    "(2019), Scientific Data 6:196, doi:10.1038/s41597-019-0209-0",
    licence="CC0 1.0",
)
CLIPS = tuple(f"{mood} {n}" for mood in ("amusing", "boring", "relaxing", "scary") for n in (1, 2))
SETTLING_S = 10.0  # the joystick starts each clip at its centre
EVERY_S = 5  # neighbouring seconds repeat each other


def visits(root: Path) -> list[LabelledVisit]:
    files = sorted(root.glob("preprocessed_data/sub_*.csv"))
    return [LabelledVisit(file.stem, [file], read=partial(_recording, file)) for file in files]


def rated(rows: Rows, root: Path) -> Rows:
    """The windows in clips, each with the joystick's place at its end."""
    rows = rows.where(rows.t % EVERY_S == 0)
    parts = (_rated(rows.where(rows.person == one.person), one.paths[0]) for one in visits(root))
    return Rows.joined(list(parts))


def _columns(file: Path) -> Floats:
    """Milliseconds, µS, the video's number, valence and arousal."""
    return np.loadtxt(file, delimiter=",", skiprows=1, unpack=True)


def _recording(file: Path) -> Recording:
    time_ms, eda_us, *_ = _columns(file)
    return recording_of(file.stem, {"eda": (time_ms / 1000, eda_us[:, None])})


def _rated(rows: Rows, file: Path) -> Rows:
    time_ms, _, video, valence, arousal = _columns(file)
    now, earlier = (time_ms[:-1].searchsorted(1000 * (rows.t - s)) for s in (0, SETTLING_S))
    in_clip = (video[now] <= len(CLIPS)) & (video[now] == video[earlier])
    now = now[in_clip]
    return replace(
        rows.where(in_clip),
        labels={"felt_valence": valence[now], "felt_arousal": arousal[now]},
        stimulus=np.array(CLIPS)[video[now].astype(np.int64) - 1],
    )
