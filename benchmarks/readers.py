"""Each file reader beside the usual library for its format: every sample read, in a new process.

The files are the real samples, repeated to the length of a long visit. CPU time and memory are
counted from after the imports.
"""

import gzip
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import edfio
import numpy as np

from benchmarks.measure import DATA, Row, show

TEXT_BYTES = 20_000_000
MEASURE = """
import sys, time
{imports}
def kb(name):
    return next(int(line.split()[1]) for line in open("/proc/self/status") if name in line)
path, before, start = sys.argv[1], kb("VmRSS"), time.process_time()
{work}
print(time.process_time() - start, (kb("VmHWM") - before) / 1024)
"""
OURS = (
    "import numpy.ma  # which the first median would import\n"
    "from pathlib import Path; from monitor.config.study import Study\n"
    "from monitor.inputs.files.formats import open_recording\n"
    "from monitor.inputs.files.vendors import biopac, brainvision, edf, eyelink, neon, polar",
    "for track in open_recording([Path(path)], Study()).tracks:\n for _ in track.blocks(): pass",
)
PEERS = {
    "edfio": ("import edfio", "[s.data for s in edfio.read_edf(path).signals]"),
    "edfio's BDF": ("import edfio", "[s.data for s in edfio.read_bdf(path).signals]"),
    "bioread": ("import bioread", "[c.data for c in bioread.read(path).channels]"),
    "MNE": (
        "from mne.io import read_raw_brainvision as read",
        "read(path, preload=True, verbose='error')",
    ),
    "pymovements": ("from pymovements.gaze import from_asc", "from_asc(path)"),
    "numpy": ("import numpy", "numpy.loadtxt(path)"),
}
# A sample, the lines of its header, and what pandas must be told.
TABLES = {
    "Shimmer": ("shimmer/consensys.csv", 3, "sep=';', skiprows=[0, 2]"),
    "EmotiBit raw": ("emotibit-parsed/first.csv", 0, "names=range(24), low_memory=False"),
    "EmotiBit parsed": ("emotibit-parsed/first_PG.csv", 1, ""),
    "Polar": ("polar/Polar_Sense_PPG.txt", 1, "sep=';', index_col=False"),
    "Tobii": ("tobii/prolab-2025.tsv", 1, "sep='\\t', decimal=','"),
    "Pupil Core": ("pupil-core/pupil_positions.csv", 1, ""),
    "Neon": ("neon/3d_eye_states.csv", 1, ""),
    "OpenSignals": ("opensignals/eda_hot_surface.txt", 3, "sep='\\t', skiprows=3, header=None"),
    "a plain table": ("csv/data2.csv", 1, ""),
}


def _cost(code: tuple[str, str], path: Path) -> tuple[float, ...]:
    script = MEASURE.format(imports=code[0], work=code[1])
    command = [sys.executable, "-W", "ignore", "-c", script, str(path)]
    runs = [subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2)]
    return tuple(np.min([[*map(float, run.stdout.split()[-2:])] for run in runs], axis=0))


def _compared(what: str, path: Path, peer: str, code: tuple[str, str] | None = None) -> list[Row]:
    ours, theirs = _cost(OURS, path), _cost(code or PEERS[peer], path)
    return [
        Row(f"Read {what}", "s CPU", ours[0], theirs[0], peer),
        Row(f"Read {what}, memory", "MB", ours[1], theirs[1], peer),
    ]


def _lengthened(sample: Path, header_lines: int, out: Path) -> Path:
    """The sample's rows again and again, each time with later stamps."""
    lines = sample.read_text(encoding="utf-8").splitlines(keepends=True)
    body = lines[header_lines:]
    with out.open("w", encoding="utf-8") as file:
        file.writelines(lines[:header_lines])
        for turn in range(TEXT_BYTES // sample.stat().st_size):
            file.writelines(_later(line, turn, sample.parent.name) for line in body)
    return out


def _later(line: str, turn: int, format: str) -> str:
    step_ms = {"shimmer": 1760, "tobii": 9600, "csv": 128_220, "eyelink": 50_000}.get(format)
    if step_ms is None or not (stamp := re.match(r"[\d.E]+", line)):
        return line
    return f"{float(stamp[0]) + turn * step_ms:.13g}{line[stamp.end() :]}"


def _binary(samples: Path, folder: Path) -> Iterator[Row]:
    wave = np.random.default_rng(0).normal(size=3600 * 500)
    for kind, signal, peer in (
        (edfio.Edf, edfio.EdfSignal, "edfio"),
        (edfio.Bdf, edfio.BdfSignal, "edfio's BDF"),
    ):
        path = folder / f"hour.{kind.__name__.lower()}"
        kind([signal(wave, 500, label=f"C{n}") for n in range(16)]).write(path)
        yield from _compared(f"an hour of {kind.__name__.upper()}", path, peer)
    eeg = samples / "brainvision/clean.eeg"
    eeg.write_bytes(eeg.read_bytes() * 28)
    yield from _compared("an hour of BrainVision", eeg.with_suffix(".vhdr"), "MNE")
    yield from _compared("a minute of Biopac", samples / "acq/physio-5.0.1.acq", "bioread")
    yield from _compared("the same compressed", samples / "acq/physio-5.0.1-c.acq", "bioread")


def _text(samples: Path, folder: Path) -> Iterator[Row]:
    for what, (sample, header_lines, options) in TABLES.items():
        path = _lengthened(samples / sample, header_lines, folder / "long.csv")
        code = ("import pandas", f"pandas.read_csv(path, {options})")
        yield from _compared(f"20 MB of {what}", path, "pandas", code)
    (physio,) = samples.glob("bids/**/*.gz")
    physio.write_bytes(gzip.compress(gzip.decompress(physio.read_bytes()) * 100, 1))
    code = ("import pandas", "pandas.read_csv(path, sep='\\t', header=None)")
    yield from _compared("3 million rows of BIDS", physio, "pandas", code)
    intervals = samples / "rr/rest_rri.txt"
    intervals.write_bytes(intervals.read_bytes() * 100)
    yield from _compared("a day of RR text", intervals, "numpy")
    asc = samples / "eyelink/binoRemote500.asc"
    asc.write_text(asc.read_text().replace("\tHTARGET", ""))  # pymovements fails on it
    yield from _compared("45 s of EyeLink", asc, "pymovements")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with tarfile.open(DATA / "devices/vendor-files.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        yield from _binary(folder / "vendor-files", folder)
        yield from _text(folder / "vendor-files", folder)


if __name__ == "__main__":
    show(rows())
