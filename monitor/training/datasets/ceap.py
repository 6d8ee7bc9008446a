"""CEAP-360VR: pupil size of 32 people, who rated their feelings by joystick during eight videos.

Its gaze is that of a headset in a full panorama, and unlike any on a screen, so it is not read.
"""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from monitor.contract.cards import Credit
from monitor.contract.streams import Floats, Recording
from monitor.dataset.arrays import recording_of
from monitor.training.rows import Rows
from monitor.training.visits import LabelledVisit

FOLDER = "felt/ceap-360vr"
CREDIT = Credit(
    name="CEAP-360VR",
    credit="T. Xue, A. El Ali, T. Zhang, G. Ding and P. Cesar (2021), IEEE Transactions on "
    "Multimedia, doi:10.1109/TMM.2021.3124080",
    licence="CC BY-NC 4.0",
)
VIDEO_S = 60.0
SETTLING_S = 5.0  # the joystick starts each video at its centre
EVERY_S = 3  # so that windows do not overlap

_PUPIL = "ML_Analysis/Processed_PD_Data/{}_PD_ProcessedData.json"
_QUESTIONNAIRE = "CEAP-360VR/2_QuestionnaireData/{}_Questionnaire_Data.json"
_JOYSTICK = "CEAP-360VR/3_AnnotationData/Transformed/{}_Annotation_TransData.json"
_BRIGHTNESS = "CEAP-360VR/1_Stimuli/VideoLuminance.csv"


def visits(root: Path) -> list[LabelledVisit]:
    people = sorted(file.name.partition("_")[0] for file in root.glob(_PUPIL.format("*")))
    return [
        LabelledVisit(one, [root / _PUPIL.format(one)], read=partial(_recording, root, one))
        for one in people
    ]


def rated(rows: Rows, root: Path) -> Rows:
    """The windows in videos, with ratings, and with the brightness that the engine cannot use."""
    rows = rows.where(rows.t % EVERY_S == 0)
    table = np.genfromtxt(root / _BRIGHTNESS, delimiter=",", names=True)
    parts = []
    for person in dict.fromkeys(rows.person.tolist()):
        own, starts_s = rows.where(rows.person == person), _starts_s(root, person)
        joystick = _read(root, _JOYSTICK, person)["ContinuousAnnotation_TransData"][0]
        for video in joystick["Video_Annotation_TransData"]:
            name = video["VideoID"]
            frames = table[name][np.isfinite(table[name])] / 255
            parts.append(_rated(own, starts_s[name], video, frames))
    return Rows.joined(parts)


def _read(root: Path, pattern: str, person: str) -> Any:
    return json.loads((root / pattern.format(person)).read_bytes())


def _starts_s(root: Path, person: str) -> dict[str, float]:
    """When each video began, counted from the first."""
    answers = _read(root, _QUESTIONNAIRE, person)["QuestionnaireData"][0]
    unix_ms = {
        video["VideoID"]: video["Start_End_TimeStamp"][0]["UnixTimeStamp"]
        for video in answers["Video_SAMRating_VideoTime_Data"]
    }
    return {name: (ms - min(unix_ms.values())) / 1000 for name, ms in unix_ms.items()}


def _recording(root: Path, person: str) -> Recording:
    starts_s = _starts_s(root, person)
    videos = _read(root, _PUPIL, person)["Video_PD_Data"]
    pieces = []
    for video in sorted(videos, key=lambda video: starts_s[video["VideoID"]]):
        into_s = np.linspace(0, VIDEO_S, len(video["LPD"]), endpoint=False)
        pieces.append((starts_s[video["VideoID"]] + into_s, video["LPD"], video["RPD"]))
    t, *eyes = np.concatenate(pieces, axis=1)
    return recording_of(person, {"pupil": (t, np.column_stack(eyes))})


def _rated(rows: Rows, start_s: float, video: Any, frames: Floats) -> Rows:
    rows = rows.where((rows.t >= start_s + SETTLING_S) & (rows.t <= start_s + VIDEO_S))
    samples = video["TimeStamp_Valence_Arousal"]
    stamps, valence, arousal = np.array(
        [(sample["TimeStamp"], sample["Valence"], sample["Arousal"]) for sample in samples]
    ).T
    frame_s = start_s + np.linspace(0, VIDEO_S, len(frames))
    shown = (frame_s >= rows.start[:, None]) & (frame_s < rows.t[:, None])
    return replace(
        rows,
        features={**rows.features, "screen_brightness": shown @ frames / shown.sum(axis=1)},
        labels={
            "felt_valence": np.interp(rows.t - start_s, stamps, valence),
            "felt_arousal": np.interp(rows.t - start_s, stamps, arousal),
        },
        stimulus=np.full(len(rows), video["VideoID"]),
    )
