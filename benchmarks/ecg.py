"""ECG: CPU beside NeuroKit2. Run as a script, it also prints the accuracy in docs/sensors.md."""

import tarfile
import tempfile
import warnings
from pathlib import Path

import numpy as np

from benchmarks.measure import DATA, Row, cpu_s, show
from monitor.dsp.windows import Windows
from monitor.sensors.heart.features import GROUPS
from monitor.sensors.sensor import Features
from monitor.sensors.wrist.sensor import Wrist
from tests.sensors.heart.ecg.recordings import RATE_HZ, detected, f1, maus_errors_ms, mit_bih

HOUR_S, PIECE_S = 3600, 300
AN_HOUR = ("101", "112", "115", "122", "205", "220")


def unpack(name, folder):
    with tarfile.open(DATA / "heart" / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return Path(folder) / name


def ours(x, rate_hz):
    """Heart rate and RMSSD for every second, in a replay's pieces."""
    wrist = Wrist()
    for start in range(0, HOUR_S, PIECE_S):
        index = np.arange(start * rate_hz, (start + PIECE_S) * rate_hz)
        wrist.push("ecg", index / rate_hz, x[index, None])
        windows = Windows.ending(np.arange(start, start + PIECE_S) + 1.0, 20)
        wrist.conditions(windows)
        _ = Features(wrist, GROUPS, windows)["rmssd_ms"]


def rows() -> list[Row]:
    import neurokit2 as nk

    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        folder = unpack("mit-bih", scratch)
        x = np.concatenate([mit_bih(folder / f"{name}.npz").mv for name in AN_HOUR])
    our_s = cpu_s(lambda: ours(x, RATE_HZ))
    peer_s = cpu_s(lambda: nk.ecg_process(x, RATE_HZ), repeats=1)
    path = "An hour of ECG to heart rate and variability"
    return [Row(path, "s", our_s, peer_s, "NeuroKit2's ecg_process")]


def accuracy():
    with tempfile.TemporaryDirectory() as scratch:
        records = map(mit_bih, sorted(unpack("mit-bih", scratch).glob("*.npz")))
        score = f1((r.beats_s, detected(r.t, r.mv).peaks["t_s"]) for r in records)
        errors_ms = np.abs(list(maus_errors_ms(unpack("maus", scratch))))
    print(f"MIT-BIH, which the thresholds were set on: F1 {score:.4f}")
    print(f"MAUS at rest: median error of RMSSD {np.median(errors_ms):.1f} ms")


if __name__ == "__main__":
    show(rows())
    accuracy()
