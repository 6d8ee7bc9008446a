"""Finding fixations and saccades: agreement with experts, and CPU beside pymovements' I-VT."""

import tarfile
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA, Row, cpu_s, show
from monitor.contract.scenes import Scenes
from monitor.sensors.eye.sensor import Eye
from tests.sensors.eye import lund

RATE_HZ = 150
TRACKERS = ((500, 0.0), (150, 0.0), (150, 0.15), (150, 0.35), (60, 0.0), (60, 0.35))  # Hz, noise
WINDOW_S, WINDOW_STEP_S = 20, 5
REPLAY_PIECE_S = 300


@cache
def recordings(kind):
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(DATA / "gaze" / "lund2013.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        return lund.load(Path(folder) / "lund2013", kind)


def degraded(rate_hz, noise_deg, seed=0):
    rng = np.random.default_rng(seed)
    return [lund.degraded(one, rate_hz, noise_deg, rng) for one in recordings("img")]


def ours(t, gaze, piece_s):
    eye, piece = Eye(lund.SCREEN, Scenes()), int(piece_s * RATE_HZ)
    for first in range(0, len(t), piece):
        eye.push("gaze", t[first : first + piece], gaze[first : first + piece])


def theirs(t, pixels):
    """Its leanest route, on bare arrays, at the setting that agrees best with the experts."""
    from pymovements.events import ivt
    from pymovements.transforms.numpy import pix2deg, pos2vel

    size_cm = (lund.SCREEN.width_cm, lund.SCREEN.height_cm)
    degrees = pix2deg(pixels, lund.SCREEN_PX, size_cm, lund.SCREEN.distance_cm, "upper left")
    velocities = pos2vel(degrees, sampling_rate=RATE_HZ, method="smooth")
    ivt(velocities, timesteps=t * 1000, velocity_threshold=30, minimum_duration=60)


def rows() -> list[Row]:
    t = np.arange(3600 * RATE_HZ) / RATE_HZ
    gaze = np.resize(np.concatenate([one.gaze for one in degraded(RATE_HZ, 0.15)]), (len(t), 3))
    pixels = gaze[:, :2] * lund.SCREEN_PX

    def by_window():
        for first in range(0, len(t) - WINDOW_S * RATE_HZ, WINDOW_STEP_S * RATE_HZ):
            window = slice(first, first + WINDOW_S * RATE_HZ)
            theirs(t[window], pixels[window])

    path, peer = "Gaze events, an hour at 150 Hz", "pymovements I-VT"
    replay_s, live_s = (
        cpu_s(lambda: ours(t, gaze, REPLAY_PIECE_S), 5),
        cpu_s(lambda: ours(t, gaze, 1)),
    )
    return [
        Row(path, "s CPU", replay_s, cpu_s(lambda: theirs(t, pixels), 5), f"{peer}, in one piece"),
        Row(path, "s CPU", replay_s, cpu_s(by_window), f"{peer}, 20 s windows every 5 s"),
        Row(f"{path}, live, a second at a time", "s CPU", live_s),
    ]


def show_agreement():
    print("| Recordings | Fixation | Saccade |\n|---|---|---|")
    for rate_hz, noise_deg in TRACKERS:
        seeds = range(5 if noise_deg else 1)
        kappas = np.mean([lund.agreement(degraded(rate_hz, noise_deg, s)) for s in seeds], axis=0)
        print(f"| Pictures, {rate_hz} Hz, {noise_deg}° | {kappas[0]:.3f} | {kappas[1]:.3f} |")
    print("| Videos, 500 Hz | {:.3f} | {:.3f} |\n".format(*lund.agreement(recordings("video"))))


if __name__ == "__main__":
    show_agreement()
    show(rows())
