"""Action units from a face mesh: MediaPipe's blendshapes where they respond, geometry elsewhere.

These are likenesses of FACS's units, not a coder's intensities. A typical face at rest scores
about 0 and a strong action about 1. Geometric scores are signed, since faces differ both ways;
the engine subtracts the person's own resting values.
"""

from typing import NamedTuple

import numpy as np

from monitor.contract.face import ACTION_UNITS
from monitor.contract.streams import Floats
from monitor.inputs.camera.mesh import Mesh


class Length(NamedTuple):
    """The mean distance between pairs of mesh points, in spans between the outer eye corners."""

    pairs: tuple[tuple[int, int], ...]
    at_rest: float  # the median of the London set's neutral faces
    at_full: float  # about the furthest that FER-2013's faces go

    def between(self, points: Floats) -> Floats:
        """Measure it in `points`, which is points x axes, or frames of them."""
        one, other = zip(*self.pairs, strict=True)
        return np.linalg.norm(points[..., one, :] - points[..., other, :], axis=-1).mean(axis=-1)

    def score(self, points: Floats, eye_span: Floats | float) -> Floats:
        return (self.between(points) / eye_span - self.at_rest) / (self.at_full - self.at_rest)


_LIP_GAP = ((13, 14),)
_NOSE_WINGS = ((129, 358),)

# The blendshapes for cheek and nose never leave zero, and the others have none.
GEOMETRY = {
    "au06_cheek_raiser": Length(((33, 118), (263, 347)), 0.233, 0.16),  # eye corner to cheek
    "au09_nose_wrinkler": Length(((55, 48), (285, 278)), 0.579, 0.42),  # inner brow to nose wing
    "au23_lip_tightener": Length(((0, 13), (14, 17)), 0.108, 0.07),  # the red of the lips
    "au25_lips_part": Length(_LIP_GAP, 0.004, 0.2),
    "au27_mouth_stretch": Length(_LIP_GAP, 0.2, 0.4),  # only what lies beyond speech
    "au38_nostril_dilator": Length(_NOSE_WINGS, 0.438, 0.53),
    "au39_nostril_compressor": Length(_NOSE_WINGS, 0.438, 0.36),
    "au41_lid_droop": Length(((159, 145), (386, 374)), 0.112, 0.02),  # between the lids
}


def _both(shape: str) -> tuple[str, str]:
    return f"{shape}Left", f"{shape}Right"


BLENDSHAPES = {
    "au01_inner_brow_raiser": ("browInnerUp",),
    "au02_outer_brow_raiser": _both("browOuterUp"),
    "au04_brow_lowerer": _both("browDown"),
    "au05_upper_lid_raiser": _both("eyeWide"),
    "au07_lid_tightener": _both("eyeSquint"),
    "au10_upper_lip_raiser": _both("mouthUpperUp"),
    "au12_lip_corner_puller": _both("mouthSmile"),
    "au14_dimpler": _both("mouthDimple"),
    "au15_lip_corner_depressor": _both("mouthFrown"),
    "au16_lower_lip_depressor": _both("mouthLowerDown"),
    "au17_chin_raiser": ("mouthShrugLower",),
    "au18_lip_puckerer": ("mouthPucker",),
    "au20_lip_stretcher": _both("mouthStretch"),
    "au22_lip_funneler": ("mouthFunnel",),
    "au24_lip_pressor": _both("mouthPress"),
    "au26_jaw_drop": ("jawOpen",),
    "au28_lip_suck": ("mouthRollLower", "mouthRollUpper"),
    "au43_eyes_closed": _both("eyeBlink"),
}


def action_units(mesh: Mesh) -> list[float]:
    """A face's action units, in the order of `ACTION_UNITS`."""
    scores = {
        unit: float(length.score(mesh.points_px, mesh.eye_span_px))
        for unit, length in GEOMETRY.items()
    }
    scores["au27_mouth_stretch"] = max(scores["au27_mouth_stretch"], 0.0)
    for unit, shapes in BLENDSHAPES.items():
        scores[unit] = sum(mesh.blendshapes[shape] for shape in shapes) / len(shapes)
    return [scores[unit] for unit in ACTION_UNITS]
