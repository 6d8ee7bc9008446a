"""Join a replayed visit with its phases, ratings and traits, into the tables of a study."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from monitor.contract.cards import Card
from monitor.contract.streams import Bools
from monitor.dataset import epochs, table
from monitor.dataset.epochs import Phase
from monitor.dataset.observation import ESTIMATES, Facts, Observation
from monitor.dataset.rating_table import RatingTable
from monitor.dataset.table import Table
from monitor.dataset.trait_table import read_traits
from monitor.errors import MonitorError
from monitor.sensors.catalog import GROUP_OF
from monitor.store.profiles import Profiles

TABLES = ("recordings", "trials", "windows", "phases", "ratings")
EDGE_S = 0.002  # a stretch has its markers' own times, up to rounding
PRACTICE = "practice"  # how the participant's page begins such a trial's name
COLUMN_OF = {"stress": "stressor"}  # beside `stress_rating`, the bare word would mislead

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Record:
    """One visit. Every table starts with `recording`, `participant` and `source`."""

    name: str
    paths: Sequence[Path]
    participant: str  # "" if nobody is named
    facts: Facts
    tables: Mapping[str, Table]

    @property
    def person(self) -> str:
        """For statistics, a recording that names nobody is a person of its own."""
        return self.participant or self.name

    @property
    def simulated(self) -> bool:
        return self.facts.source == "simulated"

    @property
    def has_face(self) -> bool:
        return "face" in self.facts.usable

    @property
    def trained(self) -> list[Card]:
        """The models that answered for this person after learning from them."""
        return [card for card in self.facts.cards if card.people]


class Labels:
    """The user's tables. They are read first, so that a fault shows before the long replay."""

    def __init__(self, ratings: Sequence[Path] = (), traits: Path | None = None) -> None:
        self._ratings = [RatingTable(path) for path in ratings]
        self._traits_path, self.traits = traits, read_traits(traits) if traits else None
        self._spellings: dict[str, str] = {}

    def join(self, observations: Iterable[Observation]) -> list[Record]:
        records = [self._record(seen) for seen in observations]
        for ratings in self._ratings if records else ():
            ratings.check()
        self.check_people({record.person for record in records})
        return records

    def check_people(self, people: set[str]) -> None:
        if self.traits is None or not people:
            return
        missing = sorted(person for person in people if epochs.key(person) not in self.traits)
        names = ", ".join(missing[:10])
        if len(missing) == len(people):
            raise MonitorError(f"{self._traits_path} has a row for none of these people: {names}.")
        if missing:
            log.warning("%s has no row for %d people: %s.", self._traits_path, len(missing), names)

    def spelled(self, name: str) -> str:
        """Names that differ only in letter case are one phase, or one person."""
        return self._spellings.setdefault(name.casefold(), name)

    def _record(self, seen: Observation) -> Record:
        facts, path = seen.facts, seen.visit.paths[0]
        participant, given = facts.participant, []
        for ratings in self._ratings:
            given += ratings.rated(
                path, facts.participant, facts.markers, facts.unix_at_zero, facts.duration_s
            )
            participant = participant or ratings.person_in(path)
        participant = self.spelled(participant or "")
        phases = [replace(p, name=self.spelled(p.name)) for p in _phases(facts, given)]
        traits = {f"trait_{k}": v for k, v in self._traits_of(seen, participant).items()}
        tables = _tables(seen, phases, _rated(facts, given), traits)
        head = {"recording": seen.visit.name, "participant": participant, "source": facts.source}
        tables = {name: _constants(head, columns) | columns for name, columns in tables.items()}
        return Record(seen.visit.name, seen.visit.paths, participant, facts, tables)

    def _traits_of(self, seen: Observation, participant: str) -> Mapping[str, float]:
        """A table replaces all profiles, since its scale may be another."""
        if self.traits is not None:
            return self.traits.get(epochs.key(participant or seen.visit.name), {})
        if seen.facts.participant:
            profile = Profiles(seen.facts.data_dir).get_or_default(seen.facts.participant)
            if profile.person.traits:
                return profile.person.traits.model_dump()
        return seen.facts.traits


def pooled(records: Sequence[Record], name: str) -> Table:
    """One table of all records, with `person` for statistics."""
    parts = (record.tables[name] for record in records)
    return table.stacked(
        [_constants({"person": r.person}, t) | t for r, t in zip(records, parts, strict=True)]
    )


def held_out(records: Sequence[Record], name: str) -> Table:
    """As `pooled`, less the estimates that would agree with ratings by having learned them."""
    rows = pooled(records, name)
    for column in {"p_stress", *ESTIMATES} & rows.keys():
        kind = "stress" if column == "p_stress" else column.partition("_")[0]
        seen = [r.person for r in records if any(card.kind == kind for card in r.trained)]
        rows[column] = np.where(np.isin(rows["person"], seen), np.nan, rows[column])
    return rows


def of_one_kind(records: Sequence[Record]) -> list[Record]:
    """Simulated people must not mix into statistics on real ones."""
    real = [record for record in records if not record.simulated]
    if 0 < len(real) < len(records):
        log.warning("Left %d simulated recordings out of the statistics.", len(records) - len(real))
    return real or list(records)


def _constants(values: Mapping[str, Any], like: Table) -> Table:
    return {name: np.repeat(table.column([v]), table.length(like)) for name, v in values.items()}


def _is_practice(trial: Phase) -> bool:
    return trial.name.lower().startswith(PRACTICE)


def _overlap(one: Phase, other: Phase) -> bool:
    return min(one.end_s, other.end_s) - max(one.start_s, other.start_s) > EDGE_S


def _within(stretch: Phase, facts: Facts) -> Phase:
    """Cut to the recording, unless it lies wholly outside."""
    start_s = max(stretch.start_s, 0.0) if stretch.end_s > 0 else stretch.start_s
    end_s = min(stretch.end_s, max(facts.duration_s, start_s))
    return replace(stretch, start_s=round(start_s, 3), end_s=round(end_s, 3))


def _phases(facts: Facts, given: Sequence[Phase]) -> list[Phase]:
    """A table's phases, or else the markers'; and any rest that lies outside them."""
    phases = [phase for phase in given if phase.name] or [
        phase for phase in epochs.phases(facts.markers) if epochs.key(phase.name) != epochs.PAUSE
    ]
    phases += [r for r in epochs.rests(facts.markers) if not any(_overlap(r, p) for p in phases)]
    unique = {(p.start_s, p.end_s, p.name): _within(p, facts) for p in phases}
    return [phase for _, phase in sorted(unique.items()) if max(phase.start_s, 0) < phase.end_s]


def _rated(facts: Facts, given: Sequence[Phase]) -> list[Phase]:
    """One for each rated stretch. A table overrules the markers where both rate the same time."""
    by_label: dict[str, list[Phase]] = {}
    for stretch in given:
        for label in stretch.labels:
            by_label.setdefault(label, []).append(stretch)
    kept = (
        replace(one, labels={label: value})
        for one in (*epochs.rated(facts.markers), *epochs.workloads(facts.markers))
        for label, value in one.labels.items()
        if not any(_overlap(one, other) for other in by_label.get(label, ()))
    )
    found: dict[tuple[float, float], dict[str, float]] = {}
    for stretch in (_within(one, facts) for one in (*kept, *given) if one.labels):
        labels = {COLUMN_OF.get(label, label): x for label, x in stretch.labels.items()}
        found.setdefault((stretch.start_s, stretch.end_s), {}).update(labels)
    return [Phase(*edges_s, labels=found[edges_s]) for edges_s in sorted(found)]


def _inside(stretch: Phase, start_s: table.Column, end_s: table.Column) -> Bools:
    return (start_s >= stretch.start_s - EDGE_S) & (end_s <= stretch.end_s + EDGE_S)


def windows_of(windows: Table, start_s: float, end_s: float) -> Bools:
    """Those that lie wholly inside."""
    return _inside(Phase(start_s, end_s), windows["start_s"], windows["t"])


def _phase_names(phases: Sequence[Phase], start_s: table.Column, end_s: table.Column) -> Any:
    names = np.full(len(start_s), "", dtype=object)
    for phase in phases:
        names[_inside(phase, start_s, end_s)] = phase.name
    return names


def _edges(stretches: Sequence[Phase]) -> Table:
    rows = [{"start_s": one.start_s, "end_s": one.end_s, **one.labels} for one in stretches]
    return table.from_rows(rows, ("start_s", "end_s"))


def _tables(
    seen: Observation, phases: list[Phase], rated: list[Phase], traits: Mapping[str, float]
) -> dict[str, Table]:
    facts, trials = seen.facts, [_within(t, seen.facts) for t in epochs.trials(seen.facts.markers)]
    of_trials = {(trial.start_s, trial.end_s) for trial in trials}
    ratings = _edges([one for one in rated if (one.start_s, one.end_s) not in of_trials])
    ratings = {"phase": _phase_names(phases, ratings["start_s"], ratings["end_s"]), **ratings}
    about = {
        "start_unix": facts.unix_at_zero and round(facts.unix_at_zero, 3),
        "duration_s": facts.duration_s,
        "trials": len(trials),
        "face_data": "face" in facts.usable,
        **{f"{signal}_usable": share for signal, share in facts.usable.items()},
        **traits,
        "notes": " ".join(facts.notes),
    }
    practice = {(trial.start_s, trial.end_s) for trial in trials if _is_practice(trial)}
    scored = [one for one in rated if (one.start_s, one.end_s) not in practice]
    tables = {
        "trials": _trials(seen, trials, phases, rated),
        "phases": _with_means(_phase_rows(phases, scored), seen.windows),
        "ratings": _with_means(ratings, seen.windows),
    }
    return {
        "recordings": table.from_rows([about]),
        "windows": _windows(seen, phases, rated),
        **{name: columns | _constants(traits, columns) for name, columns in tables.items()},
    }


def _windows(seen: Observation, phases: Sequence[Phase], rated: Sequence[Phase]) -> Table:
    start_s, t = seen.windows["start_s"], seen.windows["t"]
    zero = np.nan if seen.facts.unix_at_zero is None else seen.facts.unix_at_zero
    columns = {"start_s": start_s, "t": t, "unix": (zero + t).round(3)}
    columns["phase"] = _phase_names(phases, start_s, t)
    for stretch in rated:
        if (rows := _inside(stretch, start_s, t)).any():
            for label, value in stretch.labels.items():
                columns.setdefault(label, np.full(len(t), np.nan))[rows] = value
    return columns | seen.windows


def _trials(
    seen: Observation, trials: list[Phase], phases: Sequence[Phase], rated: Sequence[Phase]
) -> Table:
    """The engine and the markers count the same trials, in the same order."""
    trials = trials[: table.length(seen.trials)]
    labels = {(one.start_s, one.end_s): one.labels for one in rated}
    starts = [marker for _, marker in seen.facts.markers if marker.event == "trial_start"]
    rows = [
        {
            "trial": trial.name,
            "practice": _is_practice(trial),
            "stimulus": start.stimulus or "",
            "start_s": trial.start_s,
            "end_s": trial.end_s,
            **labels.get((trial.start_s, trial.end_s), {}),
        }
        for trial, start in zip(trials, starts, strict=False)
    ]
    first = ("trial", "practice", "phase", "stimulus", "emotion", "start_s", "end_s")
    columns = table.from_rows(rows, (*first, *epochs.EMOTION_RATINGS))
    columns["phase"] = _phase_names(phases, columns["start_s"], columns["start_s"])
    before = seen.windows["t"].searchsorted(columns["end_s"], "right")
    columns["p_stress"] = np.concatenate([[np.nan], seen.windows["p_stress"]])[before]
    return columns | seen.trials


def _phase_rows(phases: Sequence[Phase], rated: Sequence[Phase]) -> Table:
    """With the mean of each rating that was given inside the phase."""
    ratings = _edges(rated)
    start_s, end_s = ratings.pop("start_s"), ratings.pop("end_s")
    columns = {"phase": np.array([phase.name for phase in phases], dtype=object)}
    columns |= _edges([replace(phase, labels={}) for phase in phases])
    for label, values in ratings.items():
        means = [table.mean(values[_inside(phase, start_s, end_s)]) for phase in phases]
        columns[label] = table.short(np.array(means))
    return columns


def _with_means(stretches: Table, windows: Table) -> Table:
    """Add the means over the windows that lie wholly inside each stretch."""
    names = [n for n in windows if n in GROUP_OF or n in ("p_stress", *ESTIMATES)]
    values = np.column_stack([windows[name] for name in names])
    edges_s = zip(stretches["start_s"], stretches["end_s"], strict=True)
    inside = [windows_of(windows, *edges) for edges in edges_s]
    means = np.array([table.mean(values[rows]) for rows in inside]).reshape(-1, len(names))
    counts = {
        "windows": table.column([rows.sum() for rows in inside]),
        "answered": table.column([np.isfinite(windows["p_stress"][r]).sum() for r in inside]),
    }
    return stretches | counts | dict(zip(names, table.short(means).T, strict=True))
