"""The eye's sensor and features, and which of them the emotion paper uses."""

from monitor.features import eye_gaze, eye_pupil
from monitor.features.eye_sensor import Eye
from monitor.features.eye_steps import STEPS
from monitor.markers import REGIONS

__all__ = ["GROUPS", "SEQUENCE_FEATURES", "STEPS", "SUMMARY_FEATURES", "Eye"]

GROUPS = (*eye_pupil.GROUPS, *eye_gaze.GROUPS)

SEQUENCE_FEATURES = (
    "step_pupil",
    *(f"step_{name}" for name in eye_gaze.SACCADE_MEASURES),
    *(f"step_share_{region}" for region in REGIONS),
)
SUMMARY_FEATURES = (
    "pupil_change",
    "pupil_min",
    "pupil_max",
    "pupil_variance",
    *(
        f"fixation_{measure}_{statistic}"
        for measure in ("duration", "dispersion")
        for statistic in ("mean", "median", "variance")
    ),
    *eye_gaze.SACCADE_MEASURES,
    *(f"share_{region}" for region in REGIONS),
)
