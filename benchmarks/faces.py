"""How well faces are read, through the whole pipeline: video file in, `expression` messages out.

python -m benchmarks.faces DATASETS/face
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from monitor.messages import Message
from monitor.runtime.replay import Replay
from monitor.settings.study import Study
from monitor.signals.face import EXPRESSIONS, PROBABILITIES
from monitor.vision.video import video_recording

RATE_HZ = 10
SHOWN_S = 1.2  # each portrait; the last message then rests on it alone


def replayed(video: Path, study: Study) -> tuple[list[Message], list[str]]:
    """The messages, and the net's own label for each analysed frame."""
    outcome = Replay(video_recording(video, study), study).collect(["face"])
    scores = np.column_stack([outcome.rings["face"][name] for name in PROBABILITIES])
    messages = [message for message in outcome.messages if message["kind"] == "expression"]
    return messages, [EXPRESSIONS[best] for best in scores.argmax(axis=1)]


def portrait_labels(portrait: Path, study: Study, scratch: Path) -> tuple[str, str]:
    picture, video = cv2.imread(str(portrait)), scratch / "portrait.avi"
    writer = cv2.VideoWriter(
        str(video), cv2.VideoWriter.fourcc(*"FFV1"), RATE_HZ, picture.shape[1::-1]
    )
    for _ in range(round(SHOWN_S * RATE_HZ)):
        writer.write(picture)
    writer.release()
    messages, frames = replayed(video, study)
    return messages[-1]["label"], frames[-1]


def london(folder: Path, study: Study) -> None:
    right = {}
    with tempfile.TemporaryDirectory() as scratch:
        for pose, label in (("neutral", "neutral"), ("smiling", "happy")):
            portraits = sorted(folder.glob(f"*_{pose}.jpg"))
            right[pose] = (
                np.array([portrait_labels(path, study, Path(scratch)) for path in portraits])
                == label
            )
    both = np.mean(list(right.values()), axis=0)
    print(f"{'London portraits read rightly':<46}messages  net alone")
    for title, rows in {
        "all": both,
        **right,
        "1st, 3rd, ... sitter (chose the smile gain)": both[0::2],
        "2nd, 4th, ... sitter (chose nothing)": both[1::2],
    }.items():
        print("  {:<44}{:>8.1%}{:>11.1%}".format(title, *rows.mean(axis=0)))


def grid(folder: Path, study: Study) -> None:
    every_frame = study.overridden(camera__rate_hz=60)
    clips = sorted(folder.glob("*.mpg"))
    messages = [message["label"] for clip in clips for message in replayed(clip, study)[0]]
    frames = [label for clip in clips for label in replayed(clip, every_frame)[1]]
    for title, labels in (("messages", messages), ("frames, net alone", frames)):
        wrong = sum(label != "neutral" for label in labels)
        print(f"GRID speech not read as neutral: {wrong} of {len(labels)} {title}")


if __name__ == "__main__":
    faces = Path(sys.argv[1])
    settings = Study(camera={"landmarker": faces / "weights" / "face_landmarker.task"})
    grid(faces / "grid", settings)
    london(faces / "london", settings)
