"""Join a replayed visit with its trials, phases, ratings and traits, and measure them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from monitor.dataset import areas, epochs, measurements
from monitor.dataset.epochs import Phase, as_columns
from monitor.dataset.factors import factors_of, with_factors
from monitor.dataset.frames import from_columns, from_rows, repeated, single_precision
from monitor.dataset.labels import Annotations, Labels
from monitor.dataset.names import key
from monitor.dataset.observation import ESTIMATES, INSIDE_FEATURES, PERSONAL, Facts, Observation
from monitor.dataset.traces import Traces, touching, without
from monitor.dataset.visit import EPOCH_COLUMNS, HEAD, Visit
from monitor.sensors.catalog import GROUP_OF
from monitor.sensors.face.sensor import ACTION_UNIT_FEATURES
from monitor.sensors.wrist.features import PAPER_FEATURES
from monitor.store.profiles import Profiles

_OF_PHASES = ("p_stress", *ESTIMATES, *PERSONAL, *INSIDE_FEATURES, *ACTION_UNIT_FEATURES)
# The stress paper relates ratings to its features of 20 s windows. Four are measured instead.
_MEASURED = ("eda_mean_us", "eda_peaks", "hr_mean_bpm", "skin_temp_mean_c")
_OF_RATINGS = (*_OF_PHASES, *(name for name in PAPER_FEATURES if name not in _MEASURED))
# Names that a lab's own column must not take, even in a table or visit that leaves them free.
_OURS = {
    *(*HEAD, "person", "practice", "t", "unix", "windows", "answered", "artefact", "stressor"),
    *(*epochs.RATINGS.values(), *(f"tlx_{scale}" for scale in epochs.TLX_SCALES)),
    *(*EPOCH_COLUMNS, *areas.COLUMNS, *GROUP_OF, *_OF_PHASES, *measurements.COLUMNS),
}


def tabulate(seen: Observation, labels: Labels, excluded: Sequence[Phase] = ()) -> Visit:
    """Make the tables of a replayed visit. Nothing is measured in its artefacts, or `excluded`."""
    facts, name = seen.facts, seen.files.name
    path, *others = seen.files.paths
    marked = labels.annotate(
        path, facts.participant, facts.markers, facts.unix_at_zero, facts.duration_s, others
    )
    excluded = [*marked.excluded, *excluded]
    whole = Phase(-np.inf, np.inf, factors=labels.groups.get(key(marked.participant or name), {}))
    marked = replace(marked, excluded=excluded, described=[whole, *marked.described])
    traits = {
        f"trait_{k}": x for k, x in _traits(facts, marked.participant or name, labels).items()
    }
    traces, windows = without(seen.traces(), excluded), from_columns(seen.windows)
    head = dict(zip(HEAD, (name, marked.participant, facts.source), strict=True))
    own_names: set[str] = set()

    def framed(table: pd.DataFrame, own: Sequence[Phase], tail: Mapping[str, float]) -> Any:
        after = "end_s" if "end_s" in table else "t"
        joined = with_factors(
            table, factors_of(table.start_s, table[after], marked, own), after, _OURS
        )
        own_names.update(set(joined) - set(table))
        return pd.concat([repeated(head, len(table)), joined, repeated(tail, len(table))], axis=1)

    def measured(stretches: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
        found = measurements.of_stretches(traces, *_edges(stretches))
        means = _window_means(stretches, windows, names, excluded)
        return stretches.join(single_precision(pd.DataFrame(found | means)))

    of_trials = {trial.edges_s for trial in marked.trials if len(seen.trials["emotion"])}
    rated = [one for one in marked.ratings if one.edges_s not in of_trials]
    return Visit(
        name,
        marked.participant,
        seen,
        excluded,
        recordings=from_rows([head | _about(facts, marked, traces, traits)]),
        trials=framed(_trials(seen, marked, windows, traces), marked.trials, traits),
        windows=framed(_labelled_windows(windows, marked, facts.unix_at_zero), (), {}),
        phases=framed(measured(_phases(marked), _OF_PHASES), marked.phases, traits),
        ratings=framed(measured(_ratings(rated, marked), _OF_RATINGS), rated, traits),
        factors=frozenset(own_names),
    )


def _about(
    facts: Facts, marked: Annotations, traces: Traces, traits: Mapping[str, float]
) -> dict[str, Any]:
    in_mm = traces.get("pupil", {}).get("in_mm")
    return {
        "start_unix": facts.unix_at_zero and round(facts.unix_at_zero, 3),
        "duration_s": facts.duration_s,
        "trials": len(marked.trials),
        "face_data": "face" in facts.usable,
        **{f"{signal}_usable": share for signal, share in facts.usable.items()},
        **({} if in_mm is None else {"pupil_unit": "tracker" if (in_mm == 0).any() else "mm"}),
        **traits,
        "notes": " ".join(facts.notes),
    }


def _traits(facts: Facts, person: str, labels: Labels) -> Mapping[str, float]:
    """A person's trait scores. A table replaces all profiles, since its scale may be another."""
    if labels.traits is not None:
        return labels.traits.get(key(person), {})
    profile = facts.participant and Profiles(facts.data_dir).get_or_default(facts.participant)
    return profile.person.traits.model_dump() if profile and profile.person.traits else facts.traits


def _edges(table: pd.DataFrame) -> tuple[Any, Any]:
    return table.start_s.to_numpy(), table.end_s.to_numpy()


def _in_phase(phases: Sequence[Phase], start_s: Any, end_s: Any) -> dict[str, Any]:
    """The phase that holds each span; of nested ones, the innermost."""
    names, repeats = np.full(len(start_s), None), np.full(len(start_s), np.nan)
    for phase in sorted(phases, key=lambda phase: (phase.start_s, -phase.end_s)):
        rows = phase.holds(start_s, end_s)
        names[rows], repeats[rows] = phase.name, phase.repeat
    return {"phase": pd.array(names, dtype="str"), "phase_repeat": repeats}


def _stretches(stretches: Sequence[Phase]) -> pd.DataFrame:
    rows = [
        {"completed": one.completed, "start_s": one.start_s, "end_s": one.end_s}
        | as_columns(one.labels)
        for one in stretches
    ]
    return from_rows(rows, ("completed", "start_s", "end_s"))


def _labelled_windows(
    windows: pd.DataFrame, marked: Annotations, unix_at_zero: float | None
) -> pd.DataFrame:
    start_s, t = windows.start_s.to_numpy(), windows.t.to_numpy()
    columns = {"start_s": start_s, "t": t}
    columns["unix"] = (t + (np.nan if unix_at_zero is None else unix_at_zero)).round(3)
    columns |= _in_phase(marked.phases, start_s, t)
    for rating in marked.ratings:
        if (rows := rating.holds(start_s, t)).any():
            for name, value in as_columns(rating.labels).items():
                columns.setdefault(name, np.full(len(t), np.nan))[rows] = value
    values = windows.drop(columns=["start_s", "t"])
    if marked.excluded:
        spoilt = touching(marked.excluded, start_s, t)
        columns["artefact"], values = spoilt.astype(np.float64), values[~spoilt]
    return pd.DataFrame(columns).join(values)


def _trials(
    seen: Observation, marked: Annotations, windows: pd.DataFrame, traces: Traces
) -> pd.DataFrame:
    """A row for each trial. The engine and the markers count the same ones, in the same order."""
    rated = {rating.edges_s: as_columns(rating.labels) for rating in marked.ratings}
    shown = (m.stimulus for _, m in seen.facts.markers if m.event == "trial_start")
    rows = [
        {
            "trial": trial.name,
            "practice": trial.practice,
            "completed": trial.completed,
            "stimulus": next(shown, None) or "",
            "start_s": trial.start_s,
            "end_s": trial.end_s,
            **rated.get(trial.edges_s, {}),
        }
        for trial in marked.trials
    ]
    first = ("trial", "practice", "completed", "phase", "phase_repeat", "stimulus", "emotion")
    trials = from_rows(rows, (*first, "start_s", "end_s", *epochs.EMOTION_RATINGS))
    start_s, end_s = _edges(trials)
    estimates = from_columns(seen.trials)  # none for trials that only a table gives
    emotion = estimates.pop("emotion").reindex(trials.index)
    trials = trials.assign(**_in_phase(marked.phases, start_s, start_s), emotion=emotion)
    found = measurements.of_trials(traces, start_s, end_s, seen.facts.analysis)
    trials = trials.join(single_precision(pd.DataFrame(found)))
    latest = windows.t.searchsorted(end_s, "right") - 1
    trials["p_stress"] = windows.p_stress.reindex(latest).to_numpy()
    spoilt = np.flatnonzero(touching(marked.excluded, start_s, end_s))
    trials.loc[spoilt, "p_stress"] = np.nan
    return trials.join(estimates.drop(spoilt, errors="ignore")) if len(estimates) else trials


def _ratings(rated: Sequence[Phase], marked: Annotations) -> pd.DataFrame:
    ratings = _stretches(rated)
    return pd.DataFrame(_in_phase(marked.phases, *_edges(ratings))).join(ratings)


def _phases(marked: Annotations) -> pd.DataFrame:
    """A row for each phase, with the mean of each rating that was given inside it."""
    names = {
        "phase": pd.array([phase.name for phase in marked.phases], dtype="str"),
        "phase_repeat": np.array([phase.repeat for phase in marked.phases], dtype=np.float64),
    }
    ratings = _stretches(marked.counted_ratings)
    inside = [phase.holds(*_edges(ratings)) for phase in marked.phases]
    means = single_precision(pd.DataFrame(_means(ratings.iloc[:, 3:], inside)))
    return pd.DataFrame(names).join(_stretches(marked.phases)).join(means)


def _window_means(
    stretches: pd.DataFrame, windows: pd.DataFrame, names: Sequence[str], excluded: Sequence[Phase]
) -> dict[str, Any]:
    """The means over the windows that lie wholly inside each stretch."""
    start_s, t = windows.start_s.to_numpy(), windows.t.to_numpy()
    kept, answered = ~touching(excluded, start_s, t), windows.p_stress.notna().to_numpy()
    inside = [
        kept & Phase(*edges).holds(start_s, t) for edges in zip(*_edges(stretches), strict=True)
    ]
    return {
        "windows": np.array([rows.sum() for rows in inside]),
        "answered": np.array([answered[rows].sum() for rows in inside]),
        **_means(windows.filter(names), inside),
    }


def _means(table: pd.DataFrame, selections: Sequence[Any]) -> dict[str, Any]:
    """Each column's mean in each selection of rows."""
    values, means = table.to_numpy(np.float64), np.empty((len(selections), table.shape[1]))
    for place, rows in enumerate(selections):
        counts = np.isfinite(values[rows]).sum(axis=0)
        means[place] = np.nansum(values[rows], axis=0) / np.where(counts, counts, np.nan)
    return dict(zip(table, means.T, strict=True))
