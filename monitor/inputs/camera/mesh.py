"""One face as MediaPipe's 478-point mesh, and the named parts of it.

Left and right are the person's own: their right eye is on the left of an unmirrored picture.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]  # (height, width, 3) in OpenCV's blue, green, red

RIGHT_EYE = (33, 246, 161, 160, 159, 158, 157, 173, 133, 155, 154, 153, 145, 144, 163, 7)
LEFT_EYE = (263, 466, 388, 387, 386, 385, 384, 398, 362, 382, 381, 380, 374, 373, 390, 249)
RIGHT_BROW = (70, 63, 105, 66, 107, 55, 65, 52, 53, 46)
LEFT_BROW = (300, 293, 334, 296, 336, 285, 295, 282, 283, 276)
NOSE = (6, 122, 351, 129, 358, 98, 327, 2)
LIPS = (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146)

# The mesh points nearest to the 68 of the iBUG 300-W scheme, which dlib and the stress paper use.
POINTS_68 = (
    *(127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356),  # jaw
    *(70, 63, 105, 66, 107, 336, 296, 334, 293, 300),  # brows
    *(168, 197, 5, 4, 98, 97, 2, 326, 327),  # nose
    *(33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380),  # eyes
    *(61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181),  # outer lips
    *(78, 82, 13, 312, 308, 317, 14, 87),  # inner lips
)

OUTER_EYE_CORNERS = (33, 263)


@dataclass(frozen=True)
class Mesh:
    points_px: NDArray[np.float64]  # (478, 3): right, down, and away from the camera
    blendshapes: dict[str, float]  # MediaPipe's 52 scores, 0..1
    rotation: NDArray[np.float64]  # (3, 3): head to camera, with y up and z toward the camera

    @cached_property
    def centre_px(self) -> NDArray[np.float64]:
        flat = self.points_px[:, :2]
        centre: NDArray[np.float64] = (flat.min(0) + flat.max(0)) / 2
        return centre

    @cached_property
    def size_px(self) -> float:
        """The longer side of the box around the face."""
        return float(np.ptp(self.points_px[:, :2], axis=0).max())

    @cached_property
    def eye_span_px(self) -> float:
        """The distance between the outer eye corners, in 3D, so a turn does not change it."""
        right, left = OUTER_EYE_CORNERS
        return float(np.linalg.norm(self.points_px[left] - self.points_px[right]))

    def distance_px(self, other: "Mesh") -> float:
        return float(np.hypot(*(self.centre_px - other.centre_px)))

    def head_pose_deg(self) -> tuple[float, float, float]:
        """Yaw toward the picture's right, pitch upward, and roll clockwise in the picture."""
        nose, across = self.rotation[:, 2], self.rotation[:, 0]
        yaw = np.arctan2(nose[0], nose[2])
        pitch = np.arctan2(nose[1], np.hypot(nose[0], nose[2]))
        roll = np.arctan2(-across[1], across[0])
        return float(np.degrees(yaw)), float(np.degrees(pitch)), float(np.degrees(roll))
