"""EmpathicSchool: an E4 and a face for each person and task, in either of its two layouts.

    The paper's      S7/T2/*{EDA,BVP,HR,IBI,TEMP,Acc}.csv as the E4 writes them,
                     *Xception.xlsx, *Landmarks.csv, *Stress_level.csv
    The authors'     */S7/T2{EDA,HR,TEMP}.csv with a value and an epoch on each line,
    code's           */S7/S7V2XCEPTION.xlsx, */S7/S7V2.csv (landmarks), Labels/S7.xlsx

The data set is restricted. This follows its descriptions, and has never read the real files.
"""

import re
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from monitor.contract.cards import Credit
from monitor.contract.face import COLUMNS, EXPRESSIONS, STREAM_TYPE
from monitor.contract.kinds import KINDS
from monitor.contract.roles import FACE
from monitor.contract.streams import Floats, Recording, StreamInfo
from monitor.dataset.arrays import recording_of
from monitor.errors import MonitorError
from monitor.inputs.camera.points68 import face_rows
from monitor.inputs.files.e4_export import e4_recording
from monitor.store.spool import Spool
from monitor.training.datasets.sheets import read_sheet
from monitor.training.visits import LabelledVisit, Phase

CREDIT = Credit(
    name="EmpathicSchool",
    credit="A multimodal stress detection dataset with facial expressions and physiological "
    "signals",
    licence="restricted; as its authors granted it",
)
INCOMPLETE = (1, 2, 3, 4, 5, 6, 20, 30)  # the people whom the paper leaves out
STRESSORS = (2, 3, 5)
RATED_TASKS = (2, 3, 5, 7)  # in the code's layout
FRAME_RATE_HZ = 30.0
PAPER_EDGES_S = (0, 90, 210, 330, 450, 540)  # of the five ratings
CODE_EDGES_S = (0, 60, 180, 300, 420, 540)
RATING_PER_LEVEL = 6.7 / 0.65  # the paper cuts mean levels at 0.65 and 1.3; the code, ratings
_ROLES = {"eda": "eda", "hr": "heart_rate", "temp": "temperature"}
_SPELLINGS = {"scared": "fear", "surprised": "surprise"}
_PARTS = r"(eda|bvp|hr|ibi|temp|acc|landmarks|stress.?levels?)\.csv$|(xception)\.xlsx$"

Files = Mapping[str, Path]  # one task's, by part


def visits(folder: Path) -> list[LabelledVisit]:
    """A visit for each person and task."""
    tasks: dict[tuple[str, int], dict[str, Path]] = defaultdict(dict)
    ratings = {}
    for path in sorted(folder.rglob("[!.~]*.*")):
        if path.parent.name.lower() == "labels" and path.suffix.lower() == ".xlsx":
            ratings[path.stem.upper()] = path
        elif found := _identify(path):
            person, task, part = found
            if (other := tasks[person, task].setdefault(part, path)) != path:
                raise MonitorError(f"{other} and {path} are the same part of one task. Remove one.")
    left_out = {f"S{number}" for number in INCOMPLETE}
    found_visits = [
        LabelledVisit(
            person,
            [next(iter(files.values())).parent],
            _windows(task, *_ratings(task, files, ratings.get(person))),
            read=partial(_recording, f"{person} T{task}", files),
            public=False,
        )
        for (person, task), files in sorted(tasks.items())
        if person not in left_out
    ]
    if not found_visits:
        raise MonitorError(f"{folder} holds no EmpathicSchool task, such as S7/T2/EDA.csv.")
    return found_visits


def _identify(path: Path) -> tuple[str, int, str] | None:
    """The person, the task and the part."""
    name = path.name.lower()
    named = re.search(_PARTS, name)
    part = (named[1] or named[2]) if named else "landmarks" if re.search(r"v\d\.csv$", name) else ""
    part = "levels" if part.startswith("stress") else part
    if task := re.fullmatch(r"t(\d)", path.parent.name.lower()):
        return (path.parent.parent.name.upper(), int(task[1]), part) if part else None
    if part and (task := re.search(r"[tv](\d)\D*$", name)):
        return path.parent.name.upper(), int(task[1]), f"epoch {part}" if part in _ROLES else part
    return None


def _ratings(task: int, files: Files, workbook: Path | None) -> tuple[Floats, Sequence[int]]:
    """Five ratings from 0 to 20, NaN where unknown, and their edges. Unrated tasks were calm."""
    if "levels" in files:
        values = read_sheet(files["levels"]).values
        levels = values[0, -5:] if len(values) == 1 else values[:, -1]
        if len(levels) > 5 or not np.isin(levels[~np.isnan(levels)], (0, 1, 2)).all():
            raise MonitorError(f"{files['levels']} must hold five levels: 0, 1, 2 or unknown.")
        return np.append(levels, [np.nan] * 5)[:5] * RATING_PER_LEVEL, PAPER_EDGES_S
    if workbook and task in RATED_TASKS:
        values = read_sheet(workbook).values
        if values.shape[1] < 6 or not np.isin(values[:, 0], RATED_TASKS).any():
            raise MonitorError(f"{workbook} must have a row for each task: T2, then five ratings.")
        return next(iter(values[values[:, 0] == task, 1:6]), np.full(5, np.nan)), CODE_EDGES_S
    return np.full(5, np.nan if task in STRESSORS else 0.0), PAPER_EDGES_S


def _windows(task: int, ratings: Floats, edges_s: Sequence[int]) -> list[Phase]:
    """A phase for each window, since one that spans two ratings takes their mean."""
    each_second = np.repeat(ratings, np.diff(edges_s))
    length, step = int(KINDS["stress"].window_s), int(KINDS["stress"].step_s)
    return [
        Phase(s, s + length, f"T{task}", {"stress_rating": each_second[s : s + length].mean()})
        for s in range(0, len(each_second) - length + 1, step)
    ]


def _recording(name: str, files: Files) -> Recording:
    """One task's recording. The face's files have no clock, so they start with the wrist's."""
    signals = {
        role: _by_epoch(files[f"epoch {p}"]) for p, role in _ROLES.items() if f"epoch {p}" in files
    }
    origin_s = min((t[0] for t, _ in signals.values()), default=0.0)
    signals = {role: (t - origin_s, values) for role, (t, values) in signals.items()}
    tracks = list(recording_of(name, signals).tracks)
    if "xception" in files or "landmarks" in files:
        face = Spool(StreamInfo(0, FACE, STREAM_TYPE, COLUMNS, ("",) * len(COLUMNS)))
        face.append(*_face(files))
        tracks.append(face.track("frame numbers"))
    if parts := files.keys() & {*_ROLES, "bvp", "ibi", "acc"}:
        # The E4 reader would not know "S7T2EDA.csv" for its own.
        with TemporaryDirectory() as plain:
            for part in parts:
                shutil.copyfile(files[part], Path(plain, f"{part.upper()}.csv"))
            try:
                tracks += e4_recording(Path(plain)).tracks
            except MonitorError as error:
                raise MonitorError(str(error).replace(plain, name)) from None
    return Recording(
        name, [replace(t, info=replace(t.info, id=i)) for i, t in enumerate(tracks, 1)]
    )


def _by_epoch(path: Path) -> tuple[Floats, Floats]:
    """Stamps and values, with samples that share a whole second spread over it."""
    values = read_sheet(path).values
    if values.shape[1] != 2 or not (np.diff(values[:, 1]) >= 0).all():
        raise MonitorError(f"{path} must hold a value and a rising time in seconds on each line.")
    epoch = values[:, 1]
    first, stop = epoch.searchsorted(epoch), epoch.searchsorted(epoch, side="right")
    return epoch + (np.arange(len(epoch)) - first) / (stop - first), values[:, :1]


def _face(files: Files) -> tuple[Floats, Floats]:
    scores = _expressions(files["xception"]) if "xception" in files else None
    points = _landmarks(files["landmarks"]) if "landmarks" in files else None
    frames = np.unique(np.concatenate([part[0] for part in (scores, points) if part]))

    def by_frame(part: tuple[Floats, Floats] | None, *shape: int) -> Floats:
        every = np.full((len(frames), *shape), np.nan)
        if part:
            own, first = np.unique(part[0], return_index=True)  # of several faces in a frame
            every[frames.searchsorted(own)] = part[1][first]
        return every

    return frames / FRAME_RATE_HZ, face_rows(by_frame(points, 68, 2), by_frame(scores, 7))


def _frames(header: Sequence[str], values: Floats) -> Floats:
    """Frame numbers, from a column of seconds if there is one."""
    if timed := [i for i, name in enumerate(header) if name.startswith("time")]:
        return np.round(values[:, timed[0]] * FRAME_RATE_HZ)
    return np.arange(len(values), dtype=float)


def _expressions(path: Path) -> tuple[Floats, Floats]:
    header, values = read_sheet(path)
    names = [_SPELLINGS.get(name, name) for name in header]
    if not set(EXPRESSIONS) <= set(names):
        raise MonitorError(f"{path} needs a column for each of {', '.join(EXPRESSIONS)}.")
    scores = values[:, [names.index(name) for name in EXPRESSIONS]]
    total = scores.sum(axis=1, keepdims=True)  # they may be percentages, or zeros for no face
    return _frames(header, values), scores / np.where(total > 0, total, np.nan)


def _landmarks(path: Path) -> tuple[Floats, Floats]:
    header, values = read_sheet(path)
    x, y = (
        [i for i, name in enumerate(header) if re.search(rf"(\b|[\d_]){a}(\b|[\d_])", name)]
        for a in "xy"
    )
    if len(x) == len(y) == 68:
        return _frames(header, values), np.stack((values[:, x], values[:, y]), axis=-1)
    if values.shape[1] < 136:
        raise MonitorError(f"{path} needs an x and a y for each of 68 points on each line.")
    return _frames(header, values), values[:, -136:].reshape(-1, 68, 2)
