"""Scenes and videos made from the public portraits."""

import cv2
import numpy as np


def portrait(data, name="001_neutral"):
    return cv2.imread(str(data / "face" / "london" / f"{name}.jpg"))


def scene(*people, size=(1280, 720)):
    """A grey room with each (portrait, left, top, side) in it. A face fills 0.4 of a portrait."""
    room = np.full((size[1], size[0], 3), 170, np.uint8)
    for picture, left, top, side in people:
        small = cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)
        room[top : top + side, left : left + side] = small
    return room


def write_video(path, pictures, rate_hz=10, codec="MJPG"):
    writer = cv2.VideoWriter(
        str(path), cv2.VideoWriter.fourcc(*codec), rate_hz, pictures[0].shape[1::-1]
    )
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return path
