"""The recent course of skin conductance, as the felt model's LSTM reads it."""

import numpy as np

from monitor.contract.streams import Floats
from monitor.sensors.eda.activity import COLUMNS
from monitor.sensors.sensor import Features, Group, Sensor
from monitor.sensors.steps import STEPS, filled

# A response takes seconds to come and longer to fade, so a short trial is read with its past.
SHORTEST_SPAN_S = 150.0
# Steps shorten toward the present, from 15 s to under 3: a long memory, yet a quick answer.
EDGES = np.linspace(1, 0, STEPS + 1) ** 1.5
MIN_SIGNAL_S = 15


def _sequence(features: Features[Sensor]) -> dict[str, Floats]:
    windows = features.windows
    span_s = np.maximum(windows.end - windows.start, SHORTEST_SPAN_S)
    edges = windows.end[:, None] - span_s[:, None] * EDGES
    steps = windows.between(features.sensor.rings["skin_activity"], edges[:, :-1], edges[:, 1:])
    # The ring holds no NaN, so its rows can be counted once for all columns.
    seconds = np.where(steps.rows > 0, steps.rows, np.nan)
    seconds[steps.rows.sum(axis=1) < MIN_SIGNAL_S] = np.nan
    means = np.concatenate([steps.sum(column) / seconds for column in COLUMNS])
    if np.isnan(seconds).any():
        means = filled(means)
    by_column = means.reshape(len(COLUMNS), len(windows), STEPS)
    return dict(zip(SEQUENCE_FEATURES, by_column, strict=True))


SEQUENCE_FEATURES = tuple(f"step_skin_{column}" for column in COLUMNS)
GROUPS = (Group(dict.fromkeys(SEQUENCE_FEATURES, "log ratio"), ("eda",), _sequence, steps=STEPS),)
