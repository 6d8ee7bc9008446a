"""What a scene shows at a given time: how bright it is, and where the parts of the face are."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from monitor.contract.markers import REGIONS, Clip, Hulls
from monitor.contract.scenes import Scene, Scenes
from monitor.contract.streams import Floats, Ints

OUTSIDE = REGIONS.index("outside")
Points: TypeAlias = NDArray[np.complex128]


def screen_hulls(scene: Scene, t: float) -> Hulls:
    """The face's regions at time `t`, in screen fractions. Empty if no face is known."""
    left, top, width, height = scene.rect
    hulls = scene.regions or {}
    if scene.clip and not hulls:
        hulls = scene.clip.frames[_frames(scene, np.array([t]))[0]].regions
    return {
        region: [(left + x * width, top + y * height) for x, y in points]
        for region, points in hulls.items()
    }


class _Frames(NamedTuple):
    """A clip as arrays."""

    clip: Clip  # held, so that its id stays its own
    brightness: Floats
    corners: Points


class SceneLookup:
    """Looks up brightness and regions by time. Times must rise within one call."""

    def __init__(self, scenes: Scenes) -> None:
        self._scenes = scenes
        self._clips: dict[int, _Frames] = {}

    def brightness(self, t: Floats) -> Floats:
        """The whole screen's mean grey level; NaN if unknown."""
        brightness = np.full(len(t), np.nan)
        for scene, rows in self._stretches(t):
            if scene.brightness is not None:
                brightness[rows] = scene.brightness
            elif scene.clip:
                own = self._arrays(scene.clip).brightness[_frames(scene, t[rows])]
                area = min(scene.rect[2] * scene.rect[3], 1.0)
                brightness[rows] = own * area + (scene.background or 0.0) * (1 - area)
        return brightness

    def regions(self, t: Floats, x: Floats, y: Floats) -> Floats:
        """Indices into `REGIONS` for points in screen fractions; NaN if point or face is unknown.

        Where hulls overlap, the first in `REGIONS` wins.
        """
        found = np.full(len(t), np.nan)
        for scene, rows in self._stretches(t):
            if scene.regions:
                corners = _corners([scene.regions])
            elif scene.clip:
                corners = self._arrays(scene.clip).corners[_frames(scene, t[rows])]
            else:
                continue
            left, top, width, height = scene.rect
            points = (x[rows] - left) / width + 1j * ((y[rows] - top) / height)
            found[rows] = _region(corners - points[:, None, None])
        return found

    def _arrays(self, clip: Clip) -> _Frames:
        if id(clip) not in self._clips:
            brightness = np.array([frame.brightness for frame in clip.frames])
            corners = _corners([frame.regions for frame in clip.frames])
            self._clips[id(clip)] = _Frames(clip, brightness, corners)
        return self._clips[id(clip)]

    def _stretches(self, t: Floats) -> Iterator[tuple[Scene, slice]]:
        if len(t):
            index = self._scenes.index(t)
            changes = ((index[1:] != index[:-1]).nonzero()[0] + 1).tolist()
            for first, stop in pairwise([0, *changes, len(t)]):
                yield self._scenes.shown[index[first]], slice(first, stop)


def _frames(scene: Scene, t: Floats) -> Ints:
    """The frame shown at each time. The last one stays on the screen."""
    assert scene.clip
    frame = np.minimum((t - scene.start_s) * scene.clip.rate_hz, len(scene.clip.frames) - 1)
    return np.maximum(frame, 0).astype(np.int64)


def _corners(faces: list[Hulls]) -> Points:
    """Faces x regions x points, as x + iy. Short lists repeat a point; absent ones are NaN."""
    most = max((len(points) for face in faces for points in face.values()), default=1)
    corners = np.full((len(faces), OUTSIDE, most, 2), np.nan)
    for i, face in enumerate(faces):
        for region, points in face.items():
            corners[i, REGIONS.index(region)] = points + points[-1:] * (most - len(points))
    return corners.view(np.complex128)[..., 0]


def _region(offsets: Points) -> Floats:
    """Each point's region: the convex hull whose corners leave no half turn around it empty."""
    angles = np.sort(np.angle(offsets.astype(np.complex64)))
    around = angles[..., 0] + 2 * np.pi - angles[..., -1]
    widest = np.maximum((angles[..., 1:] - angles[..., :-1]).max(axis=-1, initial=0), around)
    inside = widest <= np.pi
    region = np.where(inside.any(axis=1), inside.argmax(axis=1), OUTSIDE)
    return np.where(np.isnan(widest).all(axis=1), np.nan, region)
