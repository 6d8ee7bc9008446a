"""A contact sheet of a clip with its regions drawn in, to check them by eye."""

from pathlib import Path

import cv2
import numpy as np

from monitor.contract.markers import Hulls
from monitor.inputs.camera.frames import VideoFile
from monitor.inputs.camera.mesh import Picture
from monitor.store.atomic import atomic_file
from monitor.store.clips import Manifest

TILE_PX = 300
CLOSE_UPS = 5
MARGIN = 1.7  # a close-up's side, in sides of the box around the regions
# Blue, green, red; from the Okabe-Ito palette, which colour-blind readers can tell apart.
COLOURS = {
    "eyes": (233, 180, 86),
    "eyebrows": (66, 228, 240),
    "nose": (115, 158, 0),
    "mouth": (0, 94, 213),
}
_SUBPIXEL_BITS = 4


def draw_preview(clip_path: Path, manifest: Manifest, out: Path) -> None:
    """Draw the whole first frame, then the face at even steps through the clip."""
    frames = manifest.clip.frames
    wanted = sorted(set(np.linspace(0, len(frames) - 1, CLOSE_UPS).round().astype(int)))
    video = VideoFile(clip_path)
    tiles: list[Picture] = []
    for time_s in video.times():
        index = min(round(time_s * video.rate_hz), len(frames) - 1)
        if index < wanted[0]:
            continue
        picture, regions = video.picture(), frames[index].regions
        if not tiles:
            tiles.append(_tile(picture, regions, manifest.clip.emotion or "", close_up=False))
        caption = f"{time_s:.1f} s: {manifest.expressions[index] or 'no face'}"
        tiles.append(_tile(picture, regions, caption, close_up=bool(regions)))
        if not (wanted := wanted[1:]):
            break
    with atomic_file(out, private=False) as file:
        file.write(cv2.imencode(".jpg", np.hstack(tiles))[1].tobytes())


def _tile(picture: Picture, regions: Hulls, caption: str, *, close_up: bool) -> Picture:
    size_px = np.array(picture.shape[1::-1], dtype=float)
    hulls_px = {region: np.array(hull) * size_px for region, hull in regions.items()}
    centre, side_px = size_px / 2, size_px.max()
    if close_up:
        points = np.concatenate(list(hulls_px.values()))
        centre, side_px = points.mean(axis=0), MARGIN * np.ptp(points, axis=0).max()
    scale, corner = TILE_PX / side_px, centre - side_px / 2
    to_tile = np.column_stack((np.eye(2) * scale, (0.5 - corner) * scale - 0.5))
    tile = cv2.warpAffine(picture, to_tile, (TILE_PX, TILE_PX))
    for region, hull in hulls_px.items():
        outline = (((hull - corner) * scale - 0.5) * 2**_SUBPIXEL_BITS).round().astype(np.int32)
        cv2.polylines(
            tile, [outline], True, COLOURS[region], 1 + close_up, cv2.LINE_AA, _SUBPIXEL_BITS
        )
    tile[-26:] = 0
    cv2.putText(
        tile, caption, (8, TILE_PX - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255,) * 3, 1, cv2.LINE_AA
    )
    return np.asarray(tile, np.uint8)
