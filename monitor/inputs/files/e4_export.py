"""Empatica E4 exports: a folder or a zip with a CSV file for each signal."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple, TypeVar

import numpy as np

from monitor.contract.streams import Bools, Floats, Recording, StreamInfo, Track
from monitor.errors import MonitorError
from monitor.inputs.files.e4_csv import read_rows
from monitor.store.delimited import open_text
from monitor.store.spool import Spool, marker_track

# The band stores 60 hours, of which the largest file, BVP.csv, takes about 100 MB.
MAX_MEMBER_BYTES = 300_000_000
MAX_DURATION_S = 7 * 86_400
# Real signals pack about 4 to 1. A flat one packs far better; 60 hours of flat EDA take 8 MB.
MAX_PACKING, FREELY_PACKED_BYTES = 100, 10_000_000
MAX_JOINED_FILES = 100
MAX_TAGS = 100_000
EVENT_REACH_S = 600.0  # tags and beats further than this from the signals have a wrong date
_TIME_FROM_S = 1e8  # no measurement is as large as a Unix time
_MAX_UPSAMPLING = 6  # a higher rate is the first measurement of a file that has lost its rate
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)
_CLOCK = "the band's start time and rate"

Name = TypeVar("Name", bound=PurePath)
Foreign = Callable[[Path], bool]  # whether a file with such a name is another device's
Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class _Signal(NamedTuple):
    type: str
    labels: tuple[str, ...]
    unit: str
    rate_hz: float = 0.0
    factor: float = 1.0


SIGNALS = {
    "EDA": _Signal("EDA", ("eda_us",), "microsiemens", 4),
    "BVP": _Signal("BVP", ("bvp",), "", 64),
    "ACC": _Signal("ACC", ("x_g", "y_g", "z_g"), "g", 32, 1 / 64),
    "TEMP": _Signal("Temperature", ("skin_temp_c",), "celsius", 4),
    "HR": _Signal("HR", ("hr_bpm",), "bpm", 1),
    "IBI": _Signal("IBI", ("interval_s",), "seconds"),
}
_TAGS = "TAGS"


def signal_of(file: PurePath) -> str | None:
    """Which file of an export this is. Labs add a code to the names: `tags_S02.csv`."""
    if file.suffix.lower() not in (".csv", ".tsv", ".txt") or file.name.startswith((".", "~$")):
        return None
    words = set(re.split(r"[\W_]+", file.stem.upper())) & {*SIGNALS, _TAGS}
    return words.pop() if len(words) == 1 else None


def is_export(path: Path, is_foreign: Foreign) -> bool:
    """Whether a folder or zip is an export. A lone `eda_summary.csv` is not; a bad zip may be."""
    try:
        if path.is_dir():
            files: list[PurePath] = [*_own_files(path, is_foreign)]
        else:
            with zipfile.ZipFile(path) as archive:
                files = [PurePosixPath(name.replace("\\", "/")) for name in archive.namelist()]
    except _ZIP_ERRORS:
        return True
    found = {file: signal for file in files if (signal := signal_of(file)) in SIGNALS}
    return len({*found.values()}) > 1 or any(file.stem.upper() in SIGNALS for file in found)


def e4_recording(path: Path, is_foreign: Foreign = lambda _: False) -> Recording:
    """Read an export. `path` is the folder, a zip of it, or one of its files."""
    if path.suffix.lower() == ".zip" and not path.is_dir():
        return _from_zip(path)
    files = _by_signal(_own_files(path, is_foreign) if path.is_dir() else [path], path)
    openers = {signal: (str(file), partial(open_text, file)) for signal, file in files.items()}
    return _Export(path, openers).recording(path.resolve().name if path.is_dir() else path.stem)


def _own_files(folder: Path, is_foreign: Foreign) -> list[Path]:
    named = (file for file in sorted(folder.iterdir()) if signal_of(file) and file.is_file())
    return [file for file in named if not is_foreign(file)]


def _from_zip(path: Path) -> Recording:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {PurePosixPath(m.filename.replace("\\", "/")): m for m in archive.infolist()}
            openers = {}
            for signal, name in _by_signal(members, path).items():
                _check_member(members[name], path)
                openers[signal] = (f"{name} in {path}", partial(archive.open, members[name]))
            return _Export(path, openers).recording(path.stem)
    except _ZIP_ERRORS as error:
        raise MonitorError(f"{path} is not a whole zip file: {error}.") from None


def _check_member(member: zipfile.ZipInfo, path: Path) -> None:
    allowed = min(MAX_MEMBER_BYTES, max(FREELY_PACKED_BYTES, MAX_PACKING * member.compress_size))
    if member.file_size > allowed:
        raise MonitorError(
            f"{member.filename} in {path} would unpack to {member.file_size:,} bytes. The limit is"
            f" {MAX_MEMBER_BYTES:,} bytes, and {MAX_PACKING} times its packed size."
        )
    # Python unpacks other methods without a bound on memory.
    plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if not plain or member.flag_bits & 1:
        raise MonitorError(f"{path} is encrypted or packed in an unusual way. Unpack it first.")


def _by_signal(files: Iterable[Name], path: Path) -> dict[str, Name]:
    found: dict[str, list[Name]] = {}
    for file in files:
        if signal := signal_of(file):
            found.setdefault(signal, []).append(file)
    if found.keys().isdisjoint(SIGNALS):
        raise MonitorError(f"{path} holds no E4 export: it has no EDA.csv, BVP.csv or the like.")
    for signal, rivals in found.items():
        # `EDA.csv` goes before what a lab has derived from it, such as `EDA_clean.csv`.
        rivals[:] = [file for file in rivals if file.stem.upper() == signal] or rivals
        if len(rivals) > 1:
            raise MonitorError(
                f"{path} holds both {rivals[0]} and {rivals[1]}."
                " Give each E4 export a folder or zip of its own."
            )
    return {signal: rivals[0] for signal, rivals in found.items()}


class _Export:
    """An open export. Stamps count from the first signal's start, to stay exact in float64."""

    def __init__(self, path: Path, files: Mapping[str, tuple[str, Opener]]) -> None:
        self._path, self._files = path, files
        self._origin_s: float | None = None
        self._tracks: list[Track] = []
        self._notes: list[str] = []

    def recording(self, name: str) -> Recording:
        for id, signal in enumerate(SIGNALS, 1):
            if signal in self._files:
                self._tracks.append(self._track(id, signal))
        if not any(track.count for track in self._tracks):
            raise MonitorError(f"The E4 files of {self._path} are empty: they hold no samples.")
        if _TAGS in self._files:
            self._tracks.append(self._tags())
        return Recording(name, self._tracks, self._origin_s, self._notes)

    def _rows(self, signal: str, width: int) -> Iterator[Floats]:
        name, opener = self._files[signal]
        with opener() as file:
            yield from (rows for rows in read_rows(file, name, width) if len(rows))

    def _parts(self, signal: str, width: int) -> Iterator[tuple[float, bool, Floats]]:
        """Rows, their start time, and whether they are its first: joined files have several."""
        start_s, fresh, parts = None, False, 0
        for rows in self._rows(signal, width):
            is_time = np.abs(rows[:, 0]) > _TIME_FROM_S
            if (parts := parts + int(is_time.sum())) > MAX_JOINED_FILES:
                raise MonitorError(
                    f"{self._files[signal][0]} has over {MAX_JOINED_FILES} rows that begin with a"
                    " time. An E4 writes its start time once."
                )
            for first, stop in pairwise(sorted({0, len(rows), *np.flatnonzero(is_time).tolist()})):
                if is_time[first]:
                    start_s, fresh, first = float(rows[first, 0]), True, first + 1
                    self._origin_s = self._origin_s or start_s
                if start_s is None or not abs(start_s) < 1e11:
                    raise MonitorError(
                        f"{self._files[signal][0]} has lost its start time, the header in its first"
                        " row, so its samples cannot be placed. Use the original export, or put"
                        " back the start time and the rate as its first two rows."
                    )
                if first < stop:
                    yield start_s - (self._origin_s or 0.0), fresh, rows[first:stop]
                    fresh = False

    def _track(self, id: int, name: str) -> Track:
        signal = SIGNALS[name]
        units = (signal.unit,) * len(signal.labels)
        spool = Spool(
            StreamInfo(
                id, name, signal.type, signal.labels, units, signal.rate_hz, "double64", "E4"
            )
        )
        if name == "IBI":
            for start_s, _, rows in self._parts(name, 2):
                stamps = start_s + rows[:, 0]
                near = self._near_signals(stamps, "beats in IBI.csv")
                spool.append(stamps[near], rows[near, 1])
        else:
            for stamps, rows in self._sampled(name):
                spool.append(stamps, rows * signal.factor)
        return spool.track(_CLOCK)

    def _sampled(self, signal: str) -> Iterator[tuple[Floats, Floats]]:
        name, rate_hz, count, duration_s = self._files[signal][0], 1.0, 0, 0.0
        for start_s, fresh, rows in self._parts(signal, len(SIGNALS[signal].labels)):
            if fresh:
                rate_hz, rows, count = float(rows[0, 0]), rows[1:], 0
                max_hz = _MAX_UPSAMPLING * SIGNALS[signal].rate_hz
                if not (rate_hz.is_integer() and 1 <= rate_hz <= max_hz):
                    raise MonitorError(
                        f"{name} has {rate_hz:g} where its sample rate should be, in the row after"
                        f" the start time. The E4 writes {SIGNALS[signal].rate_hz:g} there."
                    )
            if (duration_s := duration_s + len(rows) / rate_hz) > MAX_DURATION_S:
                raise MonitorError(f"{name} is over the limit of {MAX_DURATION_S // 86_400} days.")
            yield start_s + np.arange(count, count + len(rows)) / rate_hz, rows
            count += len(rows)

    def _tags(self) -> Track:
        stamps: list[float] = []
        for rows in self._rows(_TAGS, 1):
            times = rows[:, 0] - (self._origin_s or 0.0)
            stamps += times[self._near_signals(times, "tags")].tolist()
            if len(stamps) > MAX_TAGS:
                raise MonitorError(f"{self._path} has more than the limit of {MAX_TAGS} tags.")
        return marker_track(len(SIGNALS) + 1, "tags", sorted(stamps), ["tag"] * len(stamps), _CLOCK)

    def _near_signals(self, stamps: Floats, what: str) -> Bools:
        edges = [edge for t in self._tracks for edge in (t.start_s, t.end_s) if edge is not None]
        first_s, last_s = min(edges, default=-np.inf), max(edges, default=np.inf)
        near = (stamps >= first_s - EVENT_REACH_S) & (stamps <= last_s + EVENT_REACH_S)
        note = f"Some {what} are dated far outside the signals, and were left out."
        if not near.all() and note not in self._notes:
            self._notes.append(note)
        return near
