"""Rows of the face stream from dlib's 68 points, for data sets that hold nothing richer.

Flat points show fewer action units than a mesh, and on scales of their own: a model trained on
these rows does not carry over to the camera's.
"""

import numpy as np

from monitor.contract.face import COLUMNS, POINTS, PROBABILITIES
from monitor.contract.streams import Floats
from monitor.inputs.camera.action_units import Length

_OUTER_EYE_CORNERS = Length(((36, 45),), 0.0, 1.0)
_LIDS = ((37, 41), (38, 40), (43, 47), (44, 46))
_INNER_BROWS = ((21, 39), (22, 42))
_MOUTH_CORNERS, _LIP_GAP, _NOSE_WINGS = ((48, 54),), ((62, 66),), ((31, 35),)

GEOMETRY = {
    "au01_inner_brow_raiser": Length(_INNER_BROWS, 0.269, 0.38),
    "au02_outer_brow_raiser": Length(((18, 36), (25, 45)), 0.254, 0.35),
    "au04_brow_lowerer": Length(_INNER_BROWS, 0.269, 0.14),
    "au05_upper_lid_raiser": Length(_LIDS, 0.098, 0.14),
    "au09_nose_wrinkler": Length(((21, 31), (22, 35)), 0.744, 0.54),
    "au10_upper_lip_raiser": Length(((33, 51),), 0.167, 0.09),
    "au12_lip_corner_puller": Length(((36, 48), (45, 54)), 0.792, 0.62),
    "au16_lower_lip_depressor": Length(((33, 57),), 0.36, 0.73),
    "au18_lip_puckerer": Length(_MOUTH_CORNERS, 0.566, 0.38),
    "au20_lip_stretcher": Length(_MOUTH_CORNERS, 0.566, 0.8),
    "au23_lip_tightener": Length(((51, 62), (66, 57)), 0.094, 0.05),
    "au25_lips_part": Length(_LIP_GAP, 0.003, 0.2),
    "au26_jaw_drop": Length(((33, 8),), 0.782, 1.14),
    "au38_nostril_dilator": Length(_NOSE_WINGS, 0.35, 0.45),
    "au39_nostril_compressor": Length(_NOSE_WINGS, 0.35, 0.28),
    "au41_lid_droop": Length(_LIDS, 0.098, 0.01),
}


def face_rows(points: Floats, expressions: Floats) -> Floats:
    """From frames x 68 x 2 and frames x 7, to frames x `COLUMNS`. What is not known is NaN."""
    eye_span = _OUTER_EYE_CORNERS.between(points)
    eye_span = np.where(eye_span > 0, eye_span, np.nan)
    known = {
        "found": np.isfinite(eye_span) | np.isfinite(expressions).all(axis=1),
        **dict(zip(PROBABILITIES, expressions.T, strict=True)),
        **dict(zip(POINTS, points.reshape(len(points), len(POINTS)).T, strict=True)),
        **{unit: length.score(points, eye_span) for unit, length in GEOMETRY.items()},
    }
    unknown = np.full(len(points), np.nan)
    return np.column_stack([known.get(column, unknown) for column in COLUMNS])
