"""What a face shows of felt valence: smiling and frowning, beyond the person's resting face."""

from collections.abc import Mapping

import numpy as np

from monitor.contract.roles import FACE
from monitor.contract.streams import Floats
from monitor.dsp.ring import HISTORY_S
from monitor.sensors.face.sensor import MAX_RESTING_PULL, SMILE, Face
from monitor.sensors.sensor import Features, Group

UNITS = {"face_smile": SMILE, "face_frown": "au04_brow_lowerer"}
# A higher mean is a smile that has lasted. Resting brows differ too much for such a limit.
MAX_USUAL = {"face_smile": 0.3, "face_frown": np.inf}
SLIGHT = 0.1  # beyond this, an action counts by its logarithm
SPEECH_WEIGHT = 0.5  # speaking moves the lips and brows by itself


def beyond_rest(action: Floats, resting: Floats) -> Floats:
    """How far an action unit's score exceeds its resting one."""
    return np.arcsinh(np.maximum(action - resting, 0.0) / SLIGHT)


def _actions(features: Features[Face]) -> Mapping[str, Floats]:
    windows, sensor = features.windows, features.sensor
    now = windows.whole(sensor.face)
    before = windows.between(sensor.face, windows.end - HISTORY_S, windows.start)
    weight = 1 - (1 - SPEECH_WEIGHT) * windows.whole(sensor.state).mean("speaking")
    found = {}
    for name, unit in UNITS.items():
        resting = np.minimum(before.mean(unit), MAX_USUAL[name])
        if unit in features.baseline:
            resting[:] = min(features.baseline[unit], max(MAX_USUAL[name], MAX_RESTING_PULL))
        found[name] = weight * beyond_rest(now.mean(unit), resting)
    return found


GROUPS = (Group(dict.fromkeys(UNITS, "asinh of score above rest"), (FACE,), _actions),)
