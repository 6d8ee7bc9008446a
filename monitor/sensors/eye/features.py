"""The eye's sensor and features, and which of them the emotion paper uses."""

from monitor.sensors.eye import gaze_features, pupil_features
from monitor.sensors.eye.sensor import Eye
from monitor.sensors.steps import STEPS

__all__ = ["GROUPS", "SEQUENCE_FEATURES", "STEPS", "SUMMARY_FEATURES", "Eye"]

GROUPS = (*pupil_features.GROUPS, *gaze_features.GROUPS)

SEQUENCE_FEATURES = tuple(
    f"step_{name}" for name in ("pupil", *gaze_features.SACCADE_UNITS, *gaze_features.REGION_UNITS)
)
SUMMARY_FEATURES = (
    "pupil_change",
    "pupil_min",
    "pupil_max",
    "pupil_variance",
    *gaze_features.FIXATION_UNITS,
    *gaze_features.SACCADE_UNITS,
    *gaze_features.REGION_UNITS,
)
