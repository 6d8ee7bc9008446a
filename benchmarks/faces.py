"""How well faces are read, through the whole pipeline: video file in, `expression` messages out.

python -m benchmarks.faces DATASETS/face
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from monitor.config.study import Study
from monitor.contract.face import EXPRESSIONS, PROBABILITIES
from monitor.contract.messages import Message
from monitor.dsp.windows import Windows
from monitor.inputs.camera.frames import VideoFile
from monitor.inputs.files.video import video_recording
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.sensors.face.sensor import GROUPS, Face
from monitor.sensors.sensor import Features

RATE_HZ = 10
SHOWN_S = 1.2  # each portrait; the last message then rests on it alone


def likeliest(scores: Mapping[str, np.ndarray]) -> list[str]:
    return [EXPRESSIONS[i] for i in np.argmax([scores[name] for name in PROBABILITIES], axis=0)]


def replayed(video: Path, study: Study) -> tuple[list[Message], list[str]]:
    """The messages, and the net's own label for each analysed frame."""
    outcome = Replay(open_visit(video_recording(video, study), study)).collect(["face"])
    messages = [message for message in outcome.messages if message["kind"] == "expression"]
    return messages, likeliest(outcome.rings["face"])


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


def corrected_frames(clip: Path, study: Study) -> list[str]:
    """What a message would say just after each of the clip's frames."""
    face = Face()
    for block in video_recording(clip, study).tracks[0].blocks():
        face.push("face", block.stamps, block.values)
    ends = np.array(list(VideoFile(clip).times())) + 0.001
    return likeliest(Features(face, GROUPS, Windows.ending(ends, 0.5)))


def grid(folder: Path, study: Study) -> None:
    every_frame = study.overridden(camera__rate_hz=60)
    clips = sorted(folder.glob("*.mpg"))
    for title, labels in {
        "messages": [message["label"] for clip in clips for message in replayed(clip, study)[0]],
        "frames, corrected": [label for clip in clips for label in corrected_frames(clip, study)],
        "frames, net alone": [label for clip in clips for label in replayed(clip, every_frame)[1]],
    }.items():
        wrong = Counter(label for label in labels if label != "neutral")
        print(f"GRID speech read as an emotion: {wrong.total()} of {len(labels)} {title}", *wrong)


if __name__ == "__main__":
    faces = Path(sys.argv[1])
    settings = Study(camera={"landmarker": faces / "weights" / "face_landmarker.task"})
    grid(faces / "grid", settings)
    london(faces / "london", settings)
