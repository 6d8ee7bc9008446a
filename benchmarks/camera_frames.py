"""The frames that the camera's benchmark and its peers are timed on. Needs only OpenCV."""

import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

RATE_HZ = 30
Step = Callable[[np.ndarray, float], object]


def frame_ms(step: Step, faces: Path, width_px: int, height_px: int) -> float:
    """Mean CPU per frame, without decoding, over four talking faces taken as 30 Hz."""
    spent_s, count = 0.0, 0
    for clip in sorted(faces.glob("grid/*.mpg")):
        video = cv2.VideoCapture(str(clip))
        while (frame := video.read()[1]) is not None:
            frame = cv2.resize(
                frame, (round(height_px * frame.shape[1] / frame.shape[0]), height_px)
            )
            side_px = (width_px - frame.shape[1]) // 2
            frame = cv2.copyMakeBorder(frame, 0, 0, side_px, side_px, cv2.BORDER_REPLICATE)
            start = time.process_time()
            step(frame, count / RATE_HZ)
            spent_s += time.process_time() - start
            count += 1
    return 1000 * spent_s / count
