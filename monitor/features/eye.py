"""The eye's sensor and features, and which of them the emotion paper uses."""

from monitor.features import eye_gaze, eye_pupil
from monitor.features.eye_sensor import Eye
from monitor.features.steps import STEPS

__all__ = ["GROUPS", "SEQUENCE_FEATURES", "STEPS", "SUMMARY_FEATURES", "Eye"]

GROUPS = (*eye_pupil.GROUPS, *eye_gaze.GROUPS)

SEQUENCE_FEATURES = tuple(
    f"step_{name}" for name in ("pupil", *eye_gaze.SACCADE_UNITS, *eye_gaze.REGION_UNITS)
)
SUMMARY_FEATURES = (
    "pupil_change",
    "pupil_min",
    "pupil_max",
    "pupil_variance",
    *eye_gaze.FIXATION_UNITS,
    *eye_gaze.SACCADE_UNITS,
    *eye_gaze.REGION_UNITS,
)
