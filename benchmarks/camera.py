"""CPU per frame of a 30 Hz camera, beside MediaPipe's landmarker alone and the paper's pipeline."""

import subprocess
from contextlib import closing

import cv2
import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision

from benchmarks.camera_frames import RATE_HZ, frame_ms
from benchmarks.measure import DATA, PEERS_PYTHON, ROOT, Row, show
from monitor.config.study import Camera
from monitor.inputs.camera.reader import FaceReader, Pace
from monitor.store.bundles import SHIPPED, Bundle

FACES = DATA / "face"
LANDMARKER = FACES / "weights" / "face_landmarker.task"
SIZES = ((640, 480), (1920, 1080))
REPEATS = 3


def ours_ms(size: tuple[int, int], rate_hz: float) -> float:
    pace = Pace(rate_hz)
    with closing(FaceReader(LANDMARKER, Bundle(SHIPPED / "expression"))) as reader:

        def step(frame: np.ndarray, time_s: float) -> None:
            if pace.due(time_s):
                reader.read(frame, time_s)
            reader.patches.measure(frame, time_s)

        return frame_ms(step, FACES, *size)


def landmarker_ms(size: tuple[int, int]) -> float:
    options = vision.FaceLandmarkerOptions(
        BaseOptions(model_asset_path=str(LANDMARKER)),
        running_mode=vision.RunningMode.VIDEO,
        output_face_blendshapes=True,
    )
    with vision.FaceLandmarker.create_from_options(options) as landmarker:

        def step(frame: np.ndarray, time_s: float) -> None:
            colours = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, colours)
            landmarker.detect_for_video(image, round(time_s * 1000))

        return frame_ms(step, FACES, *size)


def haar_ms(size: tuple[int, int]) -> float | None:
    if not PEERS_PYTHON.exists():
        return None
    command = [PEERS_PYTHON, "-m", "benchmarks.camera_peer", FACES, *map(str, size)]
    return float(subprocess.check_output(command, cwd=ROOT))


def rows() -> list[Row]:
    cv2.setNumThreads(1)
    found = []
    for size in SIZES:
        rounds = [
            (ours_ms(size, Camera().rate_hz), ours_ms(size, RATE_HZ), landmarker_ms(size))
            for _ in range(REPEATS)
        ]
        usual, every, alone = np.min(rounds, axis=0)
        path = "Camera frame, {}x{}".format(*size)
        found += [
            Row(
                f"{path}, a third analysed (default)",
                "ms",
                usual,
                haar_ms(size),
                "Haar + mini-Xception",
            ),
            Row(f"{path}, a third analysed (default)", "ms", usual, alone, "landmarker alone"),
            Row(f"{path}, all analysed", "ms", every, alone, "landmarker alone"),
        ]
    return found


if __name__ == "__main__":
    show(rows())
