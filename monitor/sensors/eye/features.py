"""The eye's features, and which of them the emotion paper uses."""

from monitor.sensors.eye import gaze_features, pupil_features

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
