"""Finds one face, small ones too, and stays on it.

The largest face is taken first and followed in a window around it. Other faces in view are noted
as bystanders, so that losing the followed face gives no face and not somebody else's.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from monitor.inputs.camera.landmarker import Landmarker, Square
from monitor.inputs.camera.mesh import Mesh, Picture

WINDOW_PER_FACE = 2.2  # room for the mesh network's own margin, and for a quick move
RECENTRE_AT = 0.15  # of the face's size; a still window lets MediaPipe's smoothing work
# The detector needs a face of an eighth of its view, so the second size finds 1/16 of a picture.
TILE_SHARES = (1.0, 0.5)
MAX_TILES_ALONG = 12
BYSTANDER_CHECK_S = 1.0
PLACE_KEPT_S = 30.0  # how long a lost face's place is kept from bystanders
BACKGROUND_SIZE = 0.5  # a face this much smaller than the lost one is somebody further back


class Tracker:
    """Follows one face. `search_every_s` limits the tiled search, which is far costlier."""

    def __init__(self, model_file: Path, search_every_s: float = 0.0) -> None:
        self._follower = Landmarker(model_file, follow=True)
        self._searcher = Landmarker(model_file, follow=False, faces=3)
        self._search_every_s = search_every_s
        self.forget()

    def forget(self) -> None:
        """Start afresh: the next picture may show anybody, at any time."""
        self._follower.forget()
        self._face: Mesh | None = None
        self._window: Square | None = None
        self._bystanders: list[Mesh] = []
        self._seen_s = self._searched_s = self._checked_s = -math.inf

    def find(self, picture: Picture, time_s: float) -> Mesh | None:
        if self._face and time_s - self._seen_s > PLACE_KEPT_S:
            self.forget()
        face = self._follow(picture, time_s)
        if face is None and time_s - self._searched_s >= self._search_every_s:
            self._searched_s = time_s
            face = self._search(picture, time_s)
        if face is None:
            return None
        self._face, self._seen_s = face, time_s
        self._keep_in_window(face)
        if time_s - self._checked_s >= BYSTANDER_CHECK_S:
            self._checked_s = time_s
            self._bystanders = self._others(picture, face)
        return face

    def close(self) -> None:
        self._follower.close()
        self._searcher.close()

    def _follow(self, picture: Picture, time_s: float) -> Mesh | None:
        if self._window is None:
            return None
        # A call that loses its track gives nothing; the one after it runs the detector.
        for _ in range(2):
            for face in self._follower.find(picture, self._window, time_s):
                if not self._is_somebody_else(face):
                    return face
                self._follower.forget()
                return None
        return None

    def _search(self, picture: Picture, time_s: float) -> Mesh | None:
        for share in TILE_SHARES:
            faces = self._scan(picture, share)
            strangers = [face for face in faces if self._is_somebody_else(face)]
            candidates = [face for face in faces if not self._is_somebody_else(face)]
            self._bystanders = strangers or self._bystanders
            if candidates:
                largest = max(candidates, key=lambda face: face.size_px)
                self._window = _around(largest)
                return self._follow(picture, time_s) or largest
        return None

    def _scan(self, picture: Picture, share: float) -> list[Mesh]:
        return [
            face
            for tile in _tiles(picture, share)
            for face in self._searcher.find(picture, tile, 0.0)
        ]

    def _others(self, picture: Picture, face: Mesh) -> list[Mesh]:
        """Look for other faces. With ours blanked, a person alone costs only the detector."""
        others = picture.copy()
        left, top = np.maximum(face.centre_px - face.size_px / 2, 0).astype(int)
        right, bottom = np.maximum(face.centre_px + face.size_px / 2, 0).astype(int)
        others[top:bottom, left:right] = 0
        found = self._scan(others, TILE_SHARES[0])
        return [other for other in found if other.distance_px(face) > face.size_px / 2]

    def _is_somebody_else(self, face: Mesh) -> bool:
        if self._face is None:
            return False
        reach_px = min(face.distance_px(self._face), face.size_px)
        at_a_bystander = any(face.distance_px(other) < reach_px for other in self._bystanders)
        return at_a_bystander or face.size_px < BACKGROUND_SIZE * self._face.size_px

    def _keep_in_window(self, face: Mesh) -> None:
        old, new = self._window or _around(face), _around(face)
        moved_px = math.hypot(new.x_px - old.x_px, new.y_px - old.y_px)
        resized_px = abs(new.side_px - old.side_px) / WINDOW_PER_FACE
        self._window = new if max(moved_px, resized_px) > RECENTRE_AT * face.size_px else old


def _around(face: Mesh) -> Square:
    return Square(face.centre_px[0], face.centre_px[1], WINDOW_PER_FACE * face.size_px)


def _tiles(picture: Picture, share: float) -> Iterator[Square]:
    """Squares of `share` of the shorter side that overlap by half, so no face is only ever cut."""
    height, width = picture.shape[:2]
    side = share * min(height, width)

    def centres(length: int) -> list[float]:
        count = min(MAX_TILES_ALONG, math.ceil(2 * length / side - 1))
        return list(np.linspace(side / 2, length - side / 2, count))

    return (Square(x, y, side) for y in centres(height) for x in centres(width))
