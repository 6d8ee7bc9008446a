"""The acted emotion, as a clip's file name gives it. Imports neither OpenCV nor MediaPipe."""

import re
from pathlib import Path

from monitor.contract.markers import EMOTIONS

# Actor, sentence, emotion and intensity, as in 1001_DFA_ANG_XX.flv.
_CREMA_D = re.compile(r"(?<!\d)\d{4}_[a-z]{3}_(ang|dis|fea|hap|neu|sad)_")


def named_emotion(clip: Path) -> str | None:
    """The emotion in a CREMA-D name, or the only one that stands as a word, as in sad-03.mp4."""
    name = clip.stem.lower()
    if code := _CREMA_D.search(name):
        return next(emotion for emotion in EMOTIONS if emotion.startswith(code[1]))
    words = set(re.findall(r"[^\W\d_]+", name)).intersection(EMOTIONS)
    return words.pop() if len(words) == 1 else None
