"""A BIDS data set: each visit's signals as physio files, with its events."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from monitor import __version__
from monitor.analysis.export.bids_physio import write_physio
from monitor.analysis.export.dictionary import describe
from monitor.analysis.methods import methods
from monitor.config.study import Screen, Study
from monitor.dataset import epochs, table
from monitor.dataset.rating_table import is_rating
from monitor.dataset.records import Record
from monitor.dataset.table import Table
from monitor.errors import MonitorError
from monitor.replays.batch import VisitFiles
from monitor.replays.cache import DONE_FILE, cached, written
from monitor.replays.opening import OpenedVisit
from monitor.store.atomic import private_folder, write_text
from monitor.store.exports import note_export

BIDS_VERSION = "1.11.0"
GENERATOR = "Affect Monitor"
TASK = "affect"
_EVENT_COLUMNS = {
    "trial_type": "recording, phase, trial, rating (a rated stretch that is no trial) or note.",
    "name": "The trial's or phase's name, or the note's text.",
}
_README = """\
Signals as they were recorded, in physio files, and trials, phases, ratings and notes in events
files. Each recording is a session, numbered in order of time. Lost samples read n/a, and the
column timestamp gives each sample's own time. Face data and dates are left out.

"""


@dataclass(frozen=True)
class BidsSession:
    folder: Path
    prefix: str
    participant: str
    simulated: bool
    events: str
    sidecar: str


@dataclass(frozen=True)
class SessionJob:
    study: Study
    sessions: Mapping[str, BidsSession]  # by visit

    def __call__(self, visit: VisitFiles) -> bool:
        """Says whether the session was up to date."""
        session = self.sessions[visit.name]
        work = partial(self._write, session=session, stale=written(session.folder))
        return cached(session.folder, visit, self.study, ("bids", session), work)[1]

    def _write(self, visit: OpenedVisit, session: BidsSession, stale: Sequence[Path]) -> bool:
        for path in stale:
            path.unlink(missing_ok=True)
        private_folder(session.folder)
        stem = session.folder / session.prefix
        files = [
            write_text(Path(f"{stem}_events.tsv"), session.events),
            write_text(Path(f"{stem}_events.json"), session.sidecar),
            *write_physio(visit, stem),
        ]
        note_export(session.folder, dict.fromkeys(files, {session.participant} - {""}))
        return True


def prepare(records: Sequence[Record], root: Path, study: Study) -> SessionJob:
    """Write the data set's own files, and give the job that writes each session."""
    earlier, subjects, sessions = _earlier_description(root), _subjects(records), {}
    visits: Counter[str] = Counter()
    for record in sorted(records, key=lambda record: record.facts.unix_at_zero or 0.0):
        visits[subject := subjects[record.person]] += 1
        session, events = f"ses-{visits[subject]}", _events(record)
        sessions[record.name] = BidsSession(
            root / subject / session / "beh",
            f"{subject}_{session}_task-{TASK}",
            record.participant,
            record.simulated,
            _tsv(events),
            _json(_events_sidecar(events, record)),
        )
    _remove_other_sessions(root, {session.folder for session in sessions.values()})
    private_folder(root)
    people = _participants(records, subjects)
    name = "Affect Monitor recordings" + ", simulated" * any(r.simulated for r in records)
    description = {
        "Name": name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": GENERATOR, "Version": __version__}],
    }
    texts = {
        "dataset_description.json": _json(earlier | description),
        "README": f"{_README}{methods(records)}\n",
        "participants.tsv": _tsv(people),
        "participants.json": _json({name: _entry(name) for name in list(people)[1:]}),
    }
    files = [write_text(root / name, text) for name, text in texts.items()]
    note_export(root, dict.fromkeys(files, {record.participant for record in records} - {""}))
    return SessionJob(study, sessions)


def _earlier_description(root: Path) -> dict[str, Any]:
    """Authors and a licence that the lab has added are kept."""
    if not (path := root / "dataset_description.json").exists():
        return {}
    with suppress(ValueError, LookupError, TypeError):
        if (fields := json.loads(path.read_bytes()))["GeneratedBy"][0]["Name"] == GENERATOR:
            return fields
    raise MonitorError(f"{root} holds another BIDS data set. Give --out another folder.")


def _subjects(records: Sequence[Record]) -> dict[str, str]:
    """A label has only letters and digits, so "P-1" and "P1" need telling apart."""
    labels: dict[str, str] = {}
    taken: set[str] = set()
    for person in sorted({record.person for record in records}, key=lambda p: (len(p), p)):
        label = re.sub(r"[^A-Za-z0-9]", "", person)[-60:] or "x"
        while label.lower() in taken:
            label += "x"
        taken.add(label.lower())
        labels[person] = f"sub-{label}"
    return labels


def _remove_other_sessions(root: Path, wanted: set[Path]) -> None:
    """Those of an earlier export to this folder, and of them only the files that it wrote."""
    for folder in {done.parent for done in root.glob(f"sub-*/ses-*/beh/{DONE_FILE}")} - wanted:
        for path in written(folder):
            path.unlink()
        note_export(folder, {})
        with suppress(OSError):
            for empty in (folder, *folder.parents[:2]):
                empty.rmdir()


def _participants(records: Sequence[Record], subjects: Mapping[str, str]) -> Table:
    rows: dict[str, dict[str, Any]] = {}
    for record in records:
        (about,) = table.rows_of(record.tables["recordings"])
        row = rows.setdefault(record.person, {"participant_id": subjects[record.person]})
        row |= {name: value for name, value in about.items() if name.startswith("trait_")}
        row["source"] = "simulated" if row.get("source") == "simulated" else about["source"]
    return table.from_rows(list(rows.values()))


def _events(record: Record) -> Table:
    rows = [{"onset": 0.0, "duration": record.facts.duration_s, "trial_type": "recording"}]
    for kind in ("phase", "trial", "rating"):
        for row in table.rows_of(record.tables[f"{kind}s"]):
            event = {"onset": row["start_s"], "duration": round(row["end_s"] - row["start_s"], 3)}
            event |= {"trial_type": kind, "name": row.get(kind)}
            if kind != "phase":
                told = (n for n in row if n in ("emotion", "stimulus", "stressor") or is_rating(n))
                event |= {name: row[name] for name in told if row[name] == row[name]}
            rows.append(event)
    rows += [
        {"onset": round(t, 3), "duration": 0.0, "trial_type": "note", "name": marker.text}
        for t, marker in record.facts.markers
        if marker.event == "note"
    ]
    events = table.from_rows(rows)
    events = {name: v for name, v in events.items() if set(table.printed(v)) != {""}}
    return table.where(events, np.argsort(events["onset"], kind="stable"))


def _events_sidecar(events: Table, record: Record) -> dict[str, Any]:
    sidecar: dict[str, Any] = {"TaskName": TASK}
    sidecar |= {name: _entry(name) for name in list(events)[2:]}
    if "gaze" in record.facts.usable and not record.facts.screen_assumed:
        sidecar["StimulusPresentation"] = _screen(record.facts.screen)
    if record.simulated:
        sidecar["TaskDescription"] = "Simulated data."
    return sidecar


def _screen(screen: Screen) -> dict[str, Any]:
    pixels = [screen.width_px, screen.height_px]
    return {
        "ScreenDistance": screen.distance_cm / 100,
        "ScreenSize": [screen.width_cm / 100, screen.height_cm / 100],
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": pixels if all(pixels) else "n/a",
    }


def _entry(name: str) -> dict[str, str]:
    unit, text = describe(name)
    scale = f" Scale: {unit}." if name in epochs.RATINGS.values() else ""
    return {"Description": _EVENT_COLUMNS.get(name, text + scale)}


def _json(fields: Mapping[str, Any]) -> str:
    return json.dumps(fields, indent=2) + "\n"


def _tsv(columns: Table) -> str:
    """BIDS readers differ on quoting, so text is kept free of what would need it."""
    plain = {
        name: table.column([" ".join(text.replace('"', "'").split()) for text in values])
        if table.is_text(values)
        else values
        for name, values in columns.items()
    }
    cells = zip(*(table.printed(values, "n/a") for values in plain.values()), strict=True)
    return "".join("\t".join(row) + "\n" for row in (list(columns), *cells))
