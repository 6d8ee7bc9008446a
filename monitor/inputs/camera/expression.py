"""Cuts a face out as FER-2013 frames its faces, and asks the expression net."""

import cv2
import numpy as np
from numpy.typing import NDArray

from monitor.contract.streams import Floats
from monitor.inputs.camera.mesh import OUTER_EYE_CORNERS, Mesh, Picture
from monitor.store.bundles import Bundle

CROP_PX = 48
# Eye corners, nose root and base, forehead and temples: points that expressions hardly move.
ANCHORS = [33, 133, 263, 362, 168, 2, 10, 234, 454]
# Their centre and spread in a crop: medians over 1,000 of FER-2013's training pictures.
ANCHOR_CENTRE_PX = (24.0, 19.5)
ANCHOR_RADIUS_PX = 15.6
OVERSAMPLING = 3  # the crop is cut larger and averaged down, or a large face would alias

INNER_FACE = np.s_[12:44, 12:36]  # brows to lower lip, with no background
# Its grey levels are brought to about those of FER-2013. Otherwise a bright wall, behind a dark
# or backlit face, would take up the range that the net needs for the face.
USUAL_LEVEL, USUAL_CONTRAST = 140.0, 45.0
# Standard deviation in grey levels. The landmarker still finds a face in a darker picture, but
# a camera's noise is then as large as the shading that an expression is read from.
MIN_CONTRAST = 3.0


def crop(picture: Picture, mesh: Mesh) -> NDArray[np.uint8]:
    """The face in grey, `CROP_PX` square, with the eyes level."""
    anchors = mesh.points_px[ANCHORS]
    centre = anchors.mean(axis=0)
    radius_px = np.sqrt(np.square(anchors - centre).sum(axis=1).mean())
    right, left = mesh.points_px[list(OUTER_EYE_CORNERS), :2]
    x, y = (left - right) / np.hypot(*(left - right))
    turn = np.array([[x, -y], [y, x]]) * radius_px / (ANCHOR_RADIUS_PX * OVERSAMPLING)
    # OpenCV counts from the centre of the first pixel, the mesh from its corner.
    origin = centre[:2] - 0.5 - turn @ (np.array(ANCHOR_CENTRE_PX) * OVERSAMPLING - 0.5)
    large = cv2.warpAffine(
        picture,
        np.column_stack((turn, origin)),
        (CROP_PX * OVERSAMPLING,) * 2,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    grey = cv2.cvtColor(large, cv2.COLOR_BGR2GRAY)
    return np.asarray(cv2.resize(grey, (CROP_PX, CROP_PX), interpolation=cv2.INTER_AREA), np.uint8)


def read_expression(bundle: Bundle, picture: Picture, mesh: Mesh) -> Floats | None:
    """Probabilities in the order of `contract.face.EXPRESSIONS`; None if the face is too dark."""
    face = crop(picture, mesh).astype(np.float32)
    level, contrast = face[INNER_FACE].mean(), face[INNER_FACE].std()
    if contrast < MIN_CONTRAST:
        return None
    face = np.clip((face - level) * USUAL_CONTRAST / contrast + USUAL_LEVEL, 0, 255)
    return bundle.predict({"face": face[None, None]})["expression"][0]
