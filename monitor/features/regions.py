"""What a scene shows at a given time: how bright it is, and where the parts of the face are."""

from collections.abc import Iterator

import numpy as np

from monitor.features.scenes import Scene, Scenes
from monitor.markers import REGIONS, Hulls
from monitor.streams import Bools, Floats, Ints

OUTSIDE = REGIONS.index("outside")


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


def brightness_at(scenes: Scenes, t: Floats) -> Floats:
    """The whole screen's mean grey level at rising times; NaN if unknown."""
    brightness = np.full(len(t), np.nan)
    for scene, rows in _stretches(scenes, t):
        if scene.brightness is not None:
            brightness[rows] = scene.brightness
        elif scene.clip:
            frames = scene.clip.frames
            own = np.array([frames[i].brightness for i in _frames(scene, t[rows]).tolist()])
            area = min(scene.rect[2] * scene.rect[3], 1.0)
            brightness[rows] = own * area + (scene.background or 0.0) * (1 - area)
    return brightness


def regions_at(scenes: Scenes, t: Floats, x: Floats, y: Floats) -> Floats:
    """Indices into `REGIONS` for points in screen fractions, at rising times.

    NaN where the point or the face is unknown. Where hulls overlap, the first in `REGIONS` wins.
    """
    found = np.full(len(t), np.nan)
    for scene, rows in _stretches(scenes, t):
        if scene.regions:
            hulls = _corners([scene.regions])
        elif scene.clip:
            frames = scene.clip.frames
            hulls = _corners([frames[i].regions for i in _frames(scene, t[rows]).tolist()])
        else:
            continue
        left, top, width, height = scene.rect
        points = (x[rows] - left) / width + 1j * ((y[rows] - top) / height)
        inside = _surrounded(hulls - points[:, None, None])
        region = np.where(inside.any(axis=1), inside.argmax(axis=1), OUTSIDE)
        found[rows] = np.where(np.isnan(points) | np.isnan(hulls).all(axis=(1, 2)), np.nan, region)
    return found


def _stretches(scenes: Scenes, t: Floats) -> Iterator[tuple[Scene, slice]]:
    if len(t):
        index = scenes.index(t)
        changes = ((index[1:] != index[:-1]).nonzero()[0] + 1).tolist()
        for first, stop in zip([0, *changes], [*changes, len(t)], strict=True):
            yield scenes.shown[index[first]], slice(first, stop)


def _frames(scene: Scene, t: Floats) -> Ints:
    """The last frame stays on the screen."""
    assert scene.clip
    frame = np.minimum((t - scene.start_s) * scene.clip.rate_hz, len(scene.clip.frames) - 1)
    return np.maximum(frame, 0).astype(np.int64)


def _corners(faces: list[Hulls]) -> np.ndarray:
    """Faces x regions x points, as x + iy. Short lists repeat a point; absent ones are NaN."""
    most = max((len(points) for face in faces for points in face.values()), default=1)
    corners = np.full((len(faces), OUTSIDE, most, 2), np.nan)
    for i, face in enumerate(faces):
        for region, points in face.items():
            corners[i, REGIONS.index(region)] = points + points[-1:] * (most - len(points))
    return corners.view(np.complex128)[..., 0]


def _surrounded(offsets: np.ndarray) -> Bools:
    """A point is inside the convex hull of others if they leave no half turn around it empty."""
    angles = np.sort(np.angle(offsets))
    widest = np.diff(angles, append=angles[..., :1] + 2 * np.pi).max(axis=-1)
    return widest <= np.pi
