"""AFFEC, the emotion paper's data set, in its BIDS layout.

Written from descriptions of that layout, and never run on the real download. A person's runs are
joined into one recording, so that neutral clips of one run give the pupil baseline of the next.
"""

import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from monitor.contract.cards import Credit
from monitor.contract.markers import Marker, clip_key
from monitor.contract.streams import Floats, Recording
from monitor.dataset.arrays import recording_of
from monitor.errors import MonitorError
from monitor.sensors.context.sensor import TRAIT_SCALE
from monitor.sensors.context.traits import TRAITS
from monitor.training.recipe import Job
from monitor.training.rows import Rows, engine_rows
from monitor.training.visits import LabelledVisit, Phase

CREDIT = Credit(
    name="AFFEC",
    credit="Sekiavandi et al. (2025), Advancing Face-to-Face Emotion Communication: A Multimodal "
    "Dataset, arXiv:2504.18969, doi:10.5281/zenodo.14794876",
    licence="CC BY 4.0",
)
RATINGS = {
    "perceived_valence": "p_emotion_v",
    "perceived_arousal": "p_emotion_a",
    "felt_valence": "f_emotion_v",
    "felt_arousal": "f_emotion_a",
}
BETWEEN_RUNS_S = 20.0

# Where each column lies, for a file whose sidecar does not fit it.
_PLACES = {
    "gaze": {"onset": 0, "BPOGX": 14, "BPOGY": 15, "BPOGV": 16},
    "pupil": {"onset": 0, "LPD": 4, "LPS": 5, "LPV": 6, "RPD": 9, "RPS": 10, "RPV": 11},
    "gsr": {"onset": 0, "GSR_Conductance_cal": 39},
}
_FIELDS = {"gaze": 17, "pupil": 22, "gsr": 40}
_PERSONAL = {
    **{f"trait_{trait}": (trait[0].upper(), TRAIT_SCALE) for trait in TRAITS},
    "room_lux": ("lux", 1.0),
    "room_temp_c": ("tem", 1.0),
}


class _Run(NamedTuple):
    start_s: float  # in the joined recording
    length_s: float
    signal_files: Mapping[str, Path]
    trials: Sequence[tuple[Phase, str]]  # each with its expressed emotion


def rated_rows(root: Path, features: Sequence[str], job: Job) -> Rows:
    """One row for each scored trial. Each archive may have been unpacked into its own folder."""
    files = {file.name: file for file in root.rglob("*.tsv*")}
    events = sorted(name for name in files if name.endswith("_events.tsv"))
    if not events or "participants.tsv" not in files:
        raise MonitorError(
            f"{root} lacks AFFEC's participants.tsv or its events. "
            "Unpack core.zip, gaze.zip and pupil.zip there."
        )
    visits = []
    for person in dict.fromkeys(name.partition("_")[0] for name in events):
        runs = list(_runs([name for name in events if name.startswith(f"{person}_")], files))
        phases = [phase for run in runs for phase, _ in run.trials]
        read = partial(_recording, person, runs)
        # Not cached, so that the study's screen and clips apply.
        visits.append(LabelledVisit(person, [root / person], phases, read=read, public=False))
    rows = engine_rows(visits, "felt", features, job)
    rows = rows.where(rows.is_trial).with_any(RATINGS)
    return replace(rows, features={**rows.features, **_personal(files["participants.tsv"], rows)})


def _table(file: Path, needed: Sequence[str]) -> Any:
    try:
        table = pd.read_csv(file, sep="\t", encoding="utf-8-sig").rename(columns=str.strip)
    except (OSError, ValueError) as error:
        raise MonitorError(f"Cannot read {file}: {error}.") from None
    if missing := [name for name in needed if name not in table]:
        raise MonitorError(f"{file} lacks AFFEC's column {missing[0]}. Unpack core.zip again.")
    return table


def _numbers(column: Any) -> Floats:
    return pd.to_numeric(column, errors="coerce").to_numpy(dtype=np.float64)


def _personal(file: Path, rows: Rows) -> dict[str, Floats]:
    table = _table(file, ["participant_id"]).drop_duplicates("participant_id")
    table = table.set_index("participant_id").reindex(rows.person)
    return {
        feature: _numbers(table[column]) / scale
        for feature, (column, scale) in _PERSONAL.items()
        if feature in rows.features and column in table
    }


def _runs(event_files: Sequence[str], files: Mapping[str, Path]) -> Iterator[_Run]:
    start_s = 0.0
    for name in event_files:
        stem = name.removesuffix("_events.tsv")
        events = _table(files[name], ["onset", "duration", "flag", "trial_type", "stim_file"])
        events = events.assign(onset=_numbers(events.onset), duration=_numbers(events.duration))
        videos = events[events.flag == "video"].dropna(subset=["onset", "duration", "stim_file"])
        if videos.empty:
            continue
        practice = stem.endswith("run-0")
        ratings = {} if practice else _ratings(files.get(f"{stem}_beh.tsv"))
        trials = []
        for video in videos.itertuples():
            clip, onset_s = clip_key(video.stim_file), start_s + video.onset
            phase = Phase(onset_s, onset_s + video.duration, "", ratings.get(clip, {}), clip)
            trials.append((phase, str(video.trial_type)))
        names = {kind: f"{stem}_recording-{kind}_physio.tsv.gz" for kind in _PLACES}
        signal_files = {kind: files[name] for kind, name in names.items() if name in files}
        length_s = float((videos.onset + videos.duration).max()) + 1.0
        yield _Run(start_s, length_s, signal_files, trials)
        start_s += length_s + BETWEEN_RUNS_S


def _ratings(file: Path | None) -> dict[str, dict[str, float]]:
    """One run's ratings, by clip and then by scale."""
    if file is None:
        return {}
    table = _table(file, ["stim_file", *RATINGS.values()]).dropna(subset="stim_file")
    values = np.column_stack([_numbers(table[column]) for column in RATINGS.values()])
    return {
        clip_key(clip): {name: x for name, x in zip(RATINGS, row, strict=True) if 1 <= x <= 9}
        for clip, row in zip(table.stim_file, values.tolist(), strict=True)
    }


def _recording(person: str, runs: Sequence[_Run]) -> Recording:
    pieces: dict[str, list[Floats]] = {}
    markers = [(0.0, Marker(event="note", text=CREDIT.name))]
    for run in runs:
        for kind, file in run.signal_files.items():
            role, onset_s, values = _signal(kind, file)
            piece = np.column_stack((run.start_s + onset_s, *values))[onset_s < run.length_s]
            pieces.setdefault(role, []).append(piece)
        for phase, emotion in run.trials:
            start = Marker(event="trial_start", emotion=emotion, stimulus=phase.stimulus)
            markers += [(phase.start_s, start), (phase.end_s, Marker(event="trial_end"))]
    tables = {role: np.concatenate(parts) for role, parts in pieces.items()}
    return recording_of(person, {r: (x[:, 0], x[:, 1:]) for r, x in tables.items()}, markers)


def _signal(kind: str, file: Path) -> tuple[str, Floats, Sequence[Floats]]:
    """A file's role, its stamps counted from the first as the authors do, and its columns."""
    try:
        places = _places(kind, file)
        table = pd.read_csv(
            file, sep="\t", header=None, usecols=[*places.values()], low_memory=False
        )
    except (OSError, ValueError, EOFError) as error:
        raise MonitorError(f"Cannot read {file}: {error}.") from None
    stamped = np.isfinite(_numbers(table[places["onset"]]))  # some files have a header line
    if not stamped.any():
        raise MonitorError(f"{file} holds no samples.")
    x = {name: _numbers(table[place])[stamped] for name, place in places.items()}
    onset_s = x["onset"] - x["onset"][0]
    if kind == "gsr":
        return "eda", onset_s, [x["GSR_Conductance_cal"]]
    no_flag = np.zeros(len(onset_s))  # neither head-mounted, nor in millimetres
    if kind == "gaze":
        place = [np.where(x["BPOGV"] == 1, x[f"BPOG{axis}"], np.nan) for axis in "XY"]
        return kind, onset_s, [*place, no_flag]
    # Camera pixels, corrected for distance; the columns in metres are empty.
    eyes = [np.where(x[f"{eye}PV"] == 1, x[f"{eye}PD"] * x[f"{eye}PS"], np.nan) for eye in "LR"]
    return kind, onset_s, [*eyes, no_flag]


def _places(kind: str, file: Path) -> Mapping[str, int]:
    with gzip.open(file, "rt") as lines:
        fields = lines.readline().count("\t") + 1
    sidecar = file.with_name(file.name.removesuffix(".tsv.gz") + ".json")
    columns = json.loads(sidecar.read_bytes()).get("Columns", []) if sidecar.exists() else []
    if len(columns) == fields and _PLACES[kind].keys() <= set(columns):
        return {name: columns.index(name) for name in _PLACES[kind]}
    if fields != _FIELDS[kind]:
        raise ValueError(f"its {fields} fields fit neither its sidecar nor AFFEC's {kind} files")
    return _PLACES[kind]
