"""The stress paper's face path, without its dlib step. The Haar cascade needs OpenCV 4."""

import sys
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from benchmarks.camera_frames import frame_ms


def main(faces: Path, width_px: int, height_px: int) -> None:
    cv2.setNumThreads(1)
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    net = onnxruntime.InferenceSession(faces / "weights" / "mini_xception.onnx", options)

    def step(frame: np.ndarray, _: float) -> None:
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        for x, y, width, height in cascade.detectMultiScale(grey, 1.3, 5):
            face = cv2.resize(grey[y : y + height, x : x + width], (64, 64))
            net.run(None, {"input": face[None, None].astype(np.float32) / 127.5 - 1})

    print(frame_ms(step, faces, width_px, height_px))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
