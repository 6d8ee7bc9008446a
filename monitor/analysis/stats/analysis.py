"""Run the papers' statistics on whatever a study has, and write them as tables."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from monitor.analysis.export.dictionary import is_ours
from monitor.analysis.export.tables import note_written
from monitor.analysis.measures import STRESS_RATINGS, measures_in, ratings_in
from monitor.analysis.stats import agreement, associations, contrasts
from monitor.analysis.stats.change_points import change_points
from monitor.analysis.stats.text import summary
from monitor.dataset import table
from monitor.dataset.epochs import RATED_S
from monitor.dataset.rating_table import is_rating
from monitor.dataset.records import Record, held_out, pooled, windows_of
from monitor.dataset.table import Table
from monitor.sensors.catalog import GROUP_OF
from monitor.sensors.eye import features as eye
from monitor.sensors.face import sensor as face
from monitor.sensors.wrist import features as wrist
from monitor.store.atomic import private_folder, write_text
from monitor.store.exports import note_export

Row = dict[str, Any]
_TEST = "low high p tests p_bonferroni"
COLUMNS = {
    "correlations": f"unit scope rating predictor people rows r {_TEST}",
    "mixed_models": f"unit rating predictor scaling people rows coefficient {_TEST}",
    "agreement": "unit rating between measure value low high chance people rows",
    "reliability": "unit scale items rows alpha low high",
    "action_units": f"method rating predictor people rows value {_TEST}",
    "phase_contrasts": f"measure phase reference people change {_TEST}",
    "change_points": "recording participant t signals after_phase_edge_s",
}
PREDICTORS = {
    "trials": (
        *eye.SUMMARY_FEATURES,
        *("screen_brightness", "room_lux", "room_temp_c"),
        *("hr_bpm", "eda_us", "eda_peaks"),
    ),
    "stretches": (
        *wrist.PAPER_FEATURES,
        *("rmssd_ms", "pupil_change", "blinks_per_min"),
        *face.EXPRESSION_FEATURES,
    ),
}

log = logging.getLogger(__name__)


def analyze(records: Sequence[Record], given: Sequence[Table], out: Path) -> str:
    """`given` are tables of rated rows. Writes the results, and gives their summary."""
    units = _units(records, given)
    simulated = _keep_one_kind(units, records)
    kept = [record for record in records if record.simulated == simulated]
    chosen = {name for rows in given for name in _own_predictors(rows)}
    results: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    for unit, rows in units.items():
        for name, found in _of_ratings(unit, rows, chosen).items():
            results[name] += [{"unit": unit} | row for row in found]
    results["action_units"] = _action_units(units["stretches"], kept)
    results["phase_contrasts"] = _phase_contrasts(kept)
    results["change_points"] = [row for record in kept for row in change_points(record)]

    private_folder(out)
    text = summary(results, units, kept, simulated)
    files = [write_text(out / "summary.txt", text)]
    for name, found in results.items():
        columns = table.from_rows(found, COLUMNS[name].split())
        columns = {k: v if table.is_text(v) else _rounded(v) for k, v in columns.items()}
        columns["simulated"] = np.full(len(found), float(simulated))
        files.append(table.write_csv(out / f"{name}.csv", columns))
    note_written(out, (), records)
    people = {person for rows in given for person in rows["person"]}
    note_export(out, dict.fromkeys(files, people | {r.participant for r in records} - {""}))
    return text


def _own_predictors(rows: Table) -> list[str]:
    """Our exports hold every feature, but any other table holds those that its maker chose."""
    exported = any(rows["source"])
    return [name for name in rows if not is_ours(name) or (name in GROUP_OF and not exported)]


def _rounded(values: table.Column) -> table.Column:
    return np.array([float(f"{value:.7g}") for value in values.tolist()])


def _units(records: Sequence[Record], given: Sequence[Table]) -> dict[str, Table]:
    """Trials and longer stretches are never pooled."""
    parts = {"trials": [held_out(records, "trials")], "stretches": [held_out(records, "ratings")]}
    for rows in given:
        stress = any(table.has(rows, name) for name in (*STRESS_RATINGS, "tlx_mental"))
        parts["stretches" if stress and not any(rows["trial"]) else "trials"].append(rows)
    units = {unit: table.stacked(tables) for unit, tables in parts.items()}
    return {u: table.where(rows, table.numbers(rows, "practice") != 1) for u, rows in units.items()}


def _keep_one_kind(units: dict[str, Table], records: Sequence[Record]) -> bool:
    """Drop simulated rows if there are real ones, and say whether all were simulated."""
    marks = {unit: table.texts(rows, "source") == "simulated" for unit, rows in units.items()}
    everything = np.concatenate([[record.simulated for record in records], *marks.values()])
    if everything.all():
        return bool(everything.size)
    if everything.any():
        log.warning("Left the simulated recordings out of the statistics.")
    units |= {unit: table.where(units[unit], ~marked) for unit, marked in marks.items()}
    return False


def _of_ratings(unit: str, rows: Table, chosen: set[str]) -> Mapping[str, Sequence[Row]]:
    if tlx := [rows[name] for name in rows if name.startswith("tlx_") and table.has(rows, name)]:
        rows = rows | {"workload_rating": np.mean(tlx, axis=0)}
    if not (ratings := [measure.column for measure in ratings_in(rows)]):
        return {}
    predictors = [
        name
        for name in rows
        if table.has(rows, name)
        and not is_rating(name)
        and (name in PREDICTORS[unit] or name in chosen or name.startswith("trait_"))
    ]
    return {
        "correlations": associations.correlations(rows, ratings, predictors)
        + associations.within_correlations(rows, ratings, predictors),
        "mixed_models": associations.mixed_models(rows, ratings, predictors, unit == "stretches"),
        "agreement": list(agreement.agreement(rows, ratings)),
        "reliability": list(agreement.reliability(rows, ratings)),
    }


def _blocks(records: Sequence[Record]) -> Iterator[Row]:
    """Stretches of the stress paper's length, for a study in which nobody rated their stress."""
    for record in filter(lambda record: record.has_face, records):
        windows = record.tables["windows"]
        names = ["p_stress", *face.ACTION_UNIT_FEATURES]
        values = np.column_stack([windows[name] for name in names])
        for start_s in np.unique(windows["t"] // RATED_S * RATED_S):
            means = table.mean(values[windows_of(windows, start_s, start_s + RATED_S)])
            yield {"person": record.person, **dict(zip(names, means, strict=True))}


def _action_units(stretches: Table, records: Sequence[Record]) -> list[Row]:
    """Against rated stress; failing that against stressors, and last against the estimate."""
    rated = [name for name in (*STRESS_RATINGS, "stressor") if table.has(stretches, name)]
    rows = stretches if rated else table.from_rows(list(_blocks(records)))
    outcome = rated[:1] or ["p_stress"]
    units = [name for name in face.ACTION_UNIT_FEATURES if table.has(rows, name)]
    means = [name for name in units if name.endswith("_mean")]
    found = {
        ("r within people", "r"): associations.within_correlations(rows, outcome, units),
        ("mixed model", "coefficient"): associations.mixed_models(rows, outcome, means, True),
    }
    return [
        {name: row.get(name) for name in COLUMNS["action_units"].split()}
        | {"method": method, "value": row[value]}
        for (method, value), results in found.items()
        for row in results
    ]


def _phase_contrasts(records: Sequence[Record]) -> list[Row]:
    if not table.length(phases := pooled(records, "phases")):
        return []
    reference = contrasts.reference_phase(contrasts.phase_order(phases))
    return contrasts.with_bonferroni(
        [
            {"measure": measure.column, "phase": one.phase, "reference": reference}
            | {"people": len(one.changes), **associations.effect_cells("change", one.effect)}
            for measure in (*ratings_in(phases), *measures_in(phases))
            for one in contrasts.contrasts(phases, measure.column)
            if one.phase != reference and len(one.changes)
        ]
    )
