"""One visit as tables: its replay, joined with its trials, phases, ratings and traits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from monitor.contract.cards import Card
from monitor.dataset import epochs
from monitor.dataset.epochs import Phase, as_columns
from monitor.dataset.frames import from_columns, from_rows
from monitor.dataset.labels import Annotations, Labels
from monitor.dataset.names import key
from monitor.dataset.observation import ESTIMATES, Facts, Observation
from monitor.sensors.catalog import GROUP_OF
from monitor.store.profiles import Profiles

TABLES = ("recordings", "trials", "windows", "phases", "ratings")


@dataclass(frozen=True)
class Visit:
    """The tables of one visit. Each begins with `recording`, `participant` and `source`."""

    name: str
    participant: str  # "" if nobody is named
    facts: Facts
    recordings: pd.DataFrame  # one row
    trials: pd.DataFrame
    windows: pd.DataFrame
    phases: pd.DataFrame
    ratings: pd.DataFrame  # of stretches that are no trials

    @property
    def person(self) -> str:
        """Whose visit it is in statistics, where an unnamed recording is a person of its own."""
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

    def windows_in(self, start_s: float, end_s: float) -> pd.DataFrame:
        """The windows that lie wholly inside a stretch."""
        return self.windows[Phase(start_s, end_s).holds(self.windows.start_s, self.windows.t)]


def tabulate(seen: Observation, labels: Labels) -> Visit:
    """Make the tables of a replayed visit."""
    facts, name = seen.facts, seen.files.name
    marked = labels.annotate(
        seen.files.paths[0], facts.participant, facts.markers, facts.unix_at_zero, facts.duration_s
    )
    traits = {
        f"trait_{k}": x for k, x in _traits(facts, marked.participant or name, labels).items()
    }
    about = {
        "start_unix": facts.unix_at_zero and round(facts.unix_at_zero, 3),
        "duration_s": facts.duration_s,
        "trials": len(marked.trials),
        "face_data": "face" in facts.usable,
        **{f"{signal}_usable": share for signal, share in facts.usable.items()},
        **traits,
        "notes": " ".join(facts.notes),
    }
    windows = from_columns(seen.windows)
    head = {"recording": name, "participant": marked.participant, "source": facts.source}

    def framed(table: pd.DataFrame, tail: Mapping[str, float]) -> pd.DataFrame:
        before, after = (from_rows([row] * len(table), list(row)) for row in (head, tail))
        return pd.concat([before, table, after], axis=1)

    return Visit(
        name,
        marked.participant,
        facts,
        recordings=from_rows([head | about]),
        trials=framed(_trials(seen, marked, windows), traits),
        windows=framed(_labelled_windows(windows, marked, facts.unix_at_zero), {}),
        phases=framed(_with_window_means(_phases(marked), windows), traits),
        ratings=framed(_with_window_means(_ratings(marked), windows), traits),
    )


def _traits(facts: Facts, person: str, labels: Labels) -> Mapping[str, float]:
    """A person's trait scores. A table replaces all profiles, since its scale may be another."""
    if labels.traits is not None:
        return labels.traits.get(key(person), {})
    profile = facts.participant and Profiles(facts.data_dir).get_or_default(facts.participant)
    return profile.person.traits.model_dump() if profile and profile.person.traits else facts.traits


def _phase_names(phases: Sequence[Phase], start_s: pd.Series, end_s: pd.Series) -> Any:
    names = np.full(len(start_s), None)
    for phase in phases:
        names[phase.holds(start_s.to_numpy(), end_s.to_numpy())] = phase.name
    return pd.array(names, dtype="str")


def _stretches(stretches: Sequence[Phase]) -> pd.DataFrame:
    rows = [
        {"start_s": one.start_s, "end_s": one.end_s, **as_columns(one.labels)} for one in stretches
    ]
    return from_rows(rows, ("start_s", "end_s"))


def _labelled_windows(
    windows: pd.DataFrame, marked: Annotations, unix_at_zero: float | None
) -> pd.DataFrame:
    start_s, t = windows.start_s.to_numpy(), windows.t.to_numpy()
    columns = {"start_s": start_s, "t": t}
    columns["unix"] = (t + (np.nan if unix_at_zero is None else unix_at_zero)).round(3)
    columns["phase"] = _phase_names(marked.phases, windows.start_s, windows.t)
    for rating in marked.ratings:
        if (rows := rating.holds(start_s, t)).any():
            for name, value in as_columns(rating.labels).items():
                columns.setdefault(name, np.full(len(t), np.nan))[rows] = value
    return pd.DataFrame(columns).join(windows.drop(columns=["start_s", "t"]))


def _trials(seen: Observation, marked: Annotations, windows: pd.DataFrame) -> pd.DataFrame:
    """A row for each trial. The engine and the markers count the same ones, in the same order."""
    estimates = from_columns(seen.trials)
    rated = {rating.edges_s: as_columns(rating.labels) for rating in marked.ratings}
    starts = [marker for _, marker in seen.facts.markers if marker.event == "trial_start"]
    rows = [
        {
            "trial": trial.name,
            "practice": epochs.is_practice(trial.name),
            "stimulus": start.stimulus or "",
            "start_s": trial.start_s,
            "end_s": trial.end_s,
            **rated.get(trial.edges_s, {}),
        }
        for trial, start in zip(marked.trials[: len(estimates)], starts, strict=False)
    ]
    first = ("trial", "practice", "phase", "stimulus", "emotion", "start_s", "end_s")
    trials = from_rows(rows, (*first, *epochs.EMOTION_RATINGS))
    trials["phase"] = _phase_names(marked.phases, trials.start_s, trials.start_s)
    trials["emotion"] = estimates.pop("emotion")
    latest = windows.t.searchsorted(trials.end_s, "right") - 1
    trials["p_stress"] = windows.p_stress.reindex(latest).to_numpy()
    return trials.join(estimates)


def _ratings(marked: Annotations) -> pd.DataFrame:
    of_trials = {trial.edges_s for trial in marked.trials}
    ratings = _stretches([one for one in marked.ratings if one.edges_s not in of_trials])
    ratings.insert(0, "phase", _phase_names(marked.phases, ratings.start_s, ratings.end_s))
    return ratings


def _phases(marked: Annotations) -> pd.DataFrame:
    """A row for each phase, with the mean of each rating that was given inside it."""
    phases, ratings = _stretches(marked.phases), _stretches(marked.counted_ratings)
    phases.insert(0, "phase", pd.array([phase.name for phase in marked.phases], dtype="str"))
    start_s, end_s = ratings.pop("start_s"), ratings.pop("end_s")
    means = [ratings[phase.holds(start_s, end_s)].mean() for phase in marked.phases]
    return phases.join(_single_precision(means, ratings.columns))


def _with_window_means(stretches: pd.DataFrame, windows: pd.DataFrame) -> pd.DataFrame:
    """Add the means over the windows that lie wholly inside each stretch."""
    measures = windows[[n for n in windows if n in GROUP_OF or n in ("p_stress", *ESTIMATES)]]
    rows = []
    for edges_s in zip(stretches.start_s, stretches.end_s, strict=True):
        inside = measures[Phase(*edges_s).holds(windows.start_s, windows.t)]
        rows.append([len(inside), inside.p_stress.count(), *inside.mean()])
    return stretches.join(_single_precision(rows, ["windows", "answered", *measures]))


def _single_precision(rows: Sequence[Any], columns: Sequence[str]) -> pd.DataFrame:
    """A table to seven significant digits, which is more than any of our measurements has."""
    values = np.array(rows, np.float32).reshape(len(rows), len(columns))
    return pd.DataFrame(values.astype(str).astype(np.float64), columns=columns)
