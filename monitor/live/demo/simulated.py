"""A simulated participant, for the demo and for tests of machinery. It says nothing of accuracy.

The wrist's streams are laid out as the public E4 bridge's, and the eye's as a Gazepoint's.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.contract.markers import EMOTIONS, Hulls, Marker
from monitor.contract.streams import Floats, Recording, Samples, StreamInfo, Track

Course = Callable[[Floats], Floats]  # from seconds to a level of 0..1
SLOW_HZ = 4.0
BLOCK_S = 30.0
REST_S = 90.0
TRIAL_EVERY_S, TRIAL_S = 10.0, 3.0
FACE_RECT = (0.3, 0.1, 0.4, 0.8)
FACE: Hulls = {
    "eyebrows": [(0.2, 0.26), (0.5, 0.22), (0.8, 0.26), (0.8, 0.31), (0.2, 0.31)],
    "eyes": [(0.2, 0.33), (0.8, 0.33), (0.78, 0.44), (0.22, 0.44)],
    "nose": [(0.45, 0.45), (0.55, 0.45), (0.62, 0.61), (0.38, 0.61)],
    "mouth": [(0.3, 0.7), (0.5, 0.65), (0.7, 0.7), (0.5, 0.8)],
}
_LOOKS = np.array([(0.43, 0.41), (0.57, 0.41), (0.5, 0.54), (0.5, 0.68), (0.25, 0.5)])
_LOOK_SHARES = (0.3, 0.3, 0.15, 0.2, 0.05)
EYE_LABELS = ("BPOGX", "BPOGY", "BPOGV", "LPMM", "LPMMV", "RPMM", "RPMMV")


def waves_of_stress(t: Floats) -> Floats:
    """Calm for two and a half minutes, then stressed for as long, and so on."""
    return np.clip(0.5 - 3 * np.sin(2 * np.pi * t / 300), 0, 1) * (t > 75)


def scripted_markers(seconds: float, seed: int = 0) -> list[tuple[float, Marker]]:
    """A rest, then an agent's face that changes its expression, with a trial every ten seconds."""
    markers = [(0.0, Marker(event="baseline_start")), (REST_S, Marker(event="baseline_end"))]
    starts = np.arange(REST_S + 1, seconds - TRIAL_EVERY_S / 2, TRIAL_EVERY_S).tolist()
    emotions = np.random.default_rng(seed).choice(EMOTIONS, len(starts)).tolist()
    for number, (t, emotion) in enumerate(zip(starts, emotions, strict=True), start=1):
        face = {"emotion": emotion, "brightness": 0.5, "rect": FACE_RECT, "regions": FACE}
        markers += [
            (t, Marker(event="context", **face)),
            (t + 1.3, Marker(event="trial_start", trial=f"demo-{number}", **face)),
            (t + 1.3 + TRIAL_S, Marker(event="trial_end")),
        ]
    return [(t, marker) for t, marker in markers if t < seconds]


class _Body:
    """The slow course of one person, from which any stretch of any stream can be drawn."""

    def __init__(self, seconds: float, seed: int, stress: Course) -> None:
        self._seed = seed
        random = np.random.default_rng(seed)
        self._t = t = np.arange(0, seconds + 1, 1 / SLOW_HZ)
        self._stress = level = _smoothed(stress(t), 8.0)
        breath = np.sin(2 * np.pi * 0.24 * t)
        wander = _smoothed(random.normal(0, 1, len(t)), 5.0)
        bpm = random.uniform(62, 74) + 24 * level + (5 - 3.5 * level) * breath + 8 * wander
        self._beats = np.cumsum(bpm / 60 / SLOW_HZ)
        bursts = random.random(len(t)) < (1.0 + 11 * level) / 60 / SLOW_HZ
        lag = t[: int(30 * SLOW_HZ)]
        response = 2 * (np.exp(-lag / 2.5) - np.exp(-lag / 0.7))
        phasic = np.convolve(bursts * random.uniform(0.05, 0.25, len(t)), response)[: len(t)]
        self._eda = random.uniform(1.0, 2.5) * (1 + 0.9 * _smoothed(level, 20.0) + phasic)
        self._pupil = 3.4 + 0.4 * level + 0.6 * _smoothed(random.normal(0, 1, len(t)), 1.5)
        self._look_from = np.cumsum(0.15 + random.gamma(2.0, 0.1, int(seconds * 7) + 2)) - 1
        looks = random.choice(_LOOKS, len(self._look_from), p=_LOOK_SHARES)
        self._looks = looks + random.normal(0, 0.015, looks.shape)
        self._blinks = np.cumsum(random.uniform(2.0, 6.0, int(seconds / 2) + 2)) - 6

    def _noise(self, t: Floats, columns: int, sd: float) -> Floats:
        return np.random.default_rng([self._seed, int(t[0]), columns]).normal(
            0, sd, (len(t), columns)
        )

    def _at(self, t: Floats, slow: Floats) -> Floats:
        return np.interp(t, self._t, slow)[:, None]

    def eda(self, t: Floats) -> Floats:
        return self._at(t, self._eda) + self._noise(t, 1, 0.001)

    def bvp(self, t: Floats) -> Floats:
        phase = 2 * np.pi * self._at(t, self._beats)
        wave = np.sin(phase) + 0.4 * np.sin(2 * phase) + 0.12 * np.sin(3 * phase)
        return (60 - 30 * self._at(t, self._stress)) * wave + self._noise(t, 1, 0.8)

    def temperature(self, t: Floats) -> Floats:
        return 33.2 - 0.5 * self._at(t, self._stress) + self._noise(t, 1, 0.015)

    def motion(self, t: Floats) -> Floats:
        return np.round(np.array([12, -9, 62]) + self._noise(t, 3, 0.5))

    def eye(self, t: Floats) -> Floats:
        look = np.maximum(self._look_from.searchsorted(t) - 1, 1)
        arrived = np.clip((t - self._look_from[look]) / 0.04, 0, 1)[:, None]
        gaze = self._looks[look - 1] + (self._looks[look] - self._looks[look - 1]) * arrived
        seen = t - self._blinks[np.maximum(self._blinks.searchsorted(t) - 1, 0)] > 0.15
        noise = self._noise(t, 4, 1.0)
        pupils = self._at(t, self._pupil) + 0.015 * noise[:, 2:]
        gaze += 0.002 * noise[:, :2]
        return np.column_stack((gaze, seen, pupils[:, 0], seen, pupils[:, 1], seen))


def _smoothed(x: Floats, time_constant_s: float) -> Floats:
    weights = np.exp(-np.arange(5 * time_constant_s * SLOW_HZ) / (time_constant_s * SLOW_HZ))
    return np.convolve(x, weights / weights.sum())[: len(x)]


def _blocks(info: StreamInfo, count: int, draw: Course) -> Iterator[Samples]:
    size = int(BLOCK_S * info.rate_hz)
    for first in range(0, count, size):
        t = np.arange(first, min(first + size, count)) / info.rate_hz
        yield Samples(info.id, t, draw(t).astype(info.format))


def simulate(
    seconds: float,
    seed: int = 0,
    *,
    stress: Course = waves_of_stress,
    markers: Sequence[tuple[float, Marker]] | None = None,
    eye_rate_hz: float = 150.0,
    source_id: str = "simulated",
) -> Recording:
    """Make up a recording. `stress` raises EDA, its responses, heart rate and pupil size."""
    body = _Body(seconds, seed, stress)
    streams = (
        ("gsr", "GSR", ("",), 4.0, "float32", body.eda),
        ("bvp", "BVP", ("",), 64.0, "float32", body.bvp),
        ("tmp", "Temp", ("",), 4.0, "float32", body.temperature),
        ("acc", "ACC", ("", "", ""), 32.0, "int32", body.motion),
        ("GazepointEyeTracker", "gaze", EYE_LABELS, eye_rate_hz, "float32", body.eye),
    )
    tracks = []
    for id, (name, type, labels, rate_hz, format, draw) in enumerate(streams, start=1):
        units = ("",) * len(labels)
        info = StreamInfo(id, name, type, labels, units, rate_hz, format, f"{source_id}-{name}")
        count = int(seconds * rate_hz)
        blocks = partial(_blocks, info, count, draw)
        tracks.append(Track(info, count, 0.0, (count - 1) / rate_hz, blocks))
    if markers := scripted_markers(seconds, seed) if markers is None else markers:
        tracks.append(_marker_track(len(tracks) + 1, markers, source_id))
    return Recording(f"simulated-{seed}", tracks)


def _marker_track(id: int, markers: Sequence[tuple[float, Marker]], source_id: str) -> Track:
    info = StreamInfo(id, "Script", "Markers", ("",), ("",), 0.0, "string", f"{source_id}-markers")
    ordered = sorted(markers, key=lambda pair: pair[0])
    texts: NDArray[Any] = np.array([[marker.as_text()] for _, marker in ordered], dtype=object)
    samples = Samples(id, np.array([t for t, _ in ordered]), texts)
    return Track(info, len(ordered), ordered[0][0], ordered[-1][0], lambda: iter([samples]))
