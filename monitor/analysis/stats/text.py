"""What `analyze` found, in a page of text."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import pandas as pd

from monitor.analysis.export.tables import FACE_NOTICE
from monitor.analysis.methods import SIMULATED, counted, listed, methods, unnamed
from monitor.analysis.stats.conditions import findings
from monitor.analysis.stats.conditions.comparison import Comparison
from monitor.analysis.stats.conditions.figures import FOLDER
from monitor.analysis.stats.contrasts import ALPHA, Row
from monitor.dataset.dataset import Dataset
from monitor.outputs.text_table import text_table

SHOWN = 8  # of each family's tests, the ones with the least p
MOST_CONTRASTS = 20  # up to these, all are shown
WIDTH = 100
# By table: its title, what it needs, and the columns that name a row and give its value.
_PARTS = {
    "correlations": (
        "Correlations",
        "ratings, with features or traits that vary",
        ("rating", "predictor", "scope"),
        "r",
    ),
    "mixed_models": (
        "Mixed models, rating ~ predictor + (1 | person)",
        "several ratings from each of three or more people",
        ("rating", "predictor", "scaling"),
        "coefficient",
    ),
    "mixed_models_binned": (
        "The same on ratings in three classes",
        "",
        ("rating", "predictor", "scaling"),
        "coefficient",
    ),
    "agreement": (
        "Agreement",
        "ratings of one stimulus or phase by several people, or estimates beside them",
        ("rating", "between", "measure"),
        "value",
    ),
    "reliability": (
        "Cronbach's alpha",
        "three NASA-TLX forms, or three people's ratings of the same phases or emotions",
        ("scale",),
        "alpha",
    ),
    "action_units": (
        "Action units against stress",
        "some minutes of a face, with stress ratings or estimates",
        ("rating", "predictor", "method"),
        "value",
    ),
    "phase_contrasts": (
        "Changes between phases",
        "two or more phases",
        ("measure", "phase"),
        "change",
    ),
}


def summary(
    comparisons: Sequence[Comparison],
    results: Mapping[str, list[Row]],
    units: Mapping[str, pd.DataFrame],
    dataset: Dataset,
    figures: int,
) -> str:
    """The results come first, then what they rest on, and last what the study has no data for."""
    parts = [SIMULATED] * dataset.simulated
    parts += [_comparison(one) for one in comparisons if one.design.factors]
    # One contrast must not stand twice, under two corrections.
    told = ["phase_contrasts"] * any(map(_has_compared_phases, comparisons))
    parts += [_part(name, results[name]) for name in _PARTS if results[name] and name not in told]
    if dataset.visits:
        found = counted(len(results["change_points"]), "shift")
        file = " (change_points.csv)" * bool(results["change_points"])
        parts.append(
            f"Change points{file}\n  {found} of skin conductance or heart rate, in "
            f"{counted(len(dataset.visits), 'recording')}."
        )
    sizes = [counted(len(dataset.people), "person", "people")]
    sizes += [counted(len(units["trials"]), "trial")] * bool(len(units["trials"]))
    if stretches := len(units["stretches"]):
        sizes.append(counted(stretches, "rated period", "rated periods"))
    about = [f"This rests on {listed(sizes)}.", *unnamed(dataset)]
    about += [f"{FOLDER}/ has {counted(figures, 'figure')} as SVG."] * bool(figures)
    tested = any(one.effects or one.contrasts for one in comparisons)
    method = [methods(dataset)] if dataset.visits else []
    method += [findings.METHOD] * tested
    closing = [" ".join(about), FACE_NOTICE * bool(results["action_units"]), " ".join(method)]
    parts += [fill(part, WIDTH) for part in closing if part]
    return "\n\n".join([*parts, *_missing(comparisons, results)]) + "\n"


def _has_compared_phases(one: Comparison) -> bool:
    return one.design.unit == "phases" and any(row["factor"] == "phase" for row in one.contrasts)


def _indented(text: str) -> str:
    return fill(text, WIDTH, initial_indent="  ", subsequent_indent="    ")


def _missing(comparisons: Sequence[Comparison], results: Mapping[str, list[Row]]) -> list[str]:
    empty = [n for n in _PARTS if not results[n] and n != "mixed_models_binned"]
    needs = [f"{title}: {what}." for title, what, *_ in map(_PARTS.__getitem__, empty)]
    if not any(one.design.factors for one in comparisons):
        needs.insert(0, "Conditions: a column that sorts trials or phases, such as `condition`.")
        needs[1:1] = dict.fromkeys(note for one in comparisons for note in one.design.notes)
    return ["\n".join(["Other analyses would need more", *map(_indented, needs)])] * bool(needs)


def _comparison(one: Comparison) -> str:
    files = " (anova.csv, contrasts.csv)" * bool(one.effects and one.contrasts)
    said = [*findings.findings(one), findings.described(one.design)]
    lines = [f"{one.design.unit.capitalize()} by condition{files}"]
    lines += map(_indented, [*said, *one.remarks, *one.design.notes])
    contrasts = one.contrasts
    if len(contrasts) > MOST_CONTRASTS:
        contrasts = sorted(contrasts, key=lambda row: row["p"])[:SHOWN]
    for header, rows in (findings.effect_table(one), findings.contrast_table(one, contrasts)):
        lines += ["", *(f"  {line}" for line in text_table(header, rows))] * bool(rows)
    if len(contrasts) < len(one.contrasts):
        lines.append(f"  Those are the {SHOWN} of {len(one.contrasts)} contrasts with the least p.")
    return "\n".join(lines)


def _part(name: str, rows: list[Row]) -> str:
    title, _, names, value = _PARTS[name]
    head = f"{title} ({name}.csv)"
    header = [*names, value, "95% interval"]
    if tested := [row for row in rows if row.get("p", float("nan")) >= 0]:
        held = sum(row["p_bonferroni"] < ALPHA for row in tested)
        head += f"\n  {held} of {len(tested)} have p < {ALPHA} after Bonferroni's correction."
        rows = sorted(tested, key=lambda row: (row["p_bonferroni"], row["p"]))[:SHOWN]
        head += f" The {SHOWN} with the least p:" * (len(tested) > SHOWN)
        header += ["p", "corrected"]
    elif "p" in rows[0]:
        return f"{head}\n  {len(rows)} rows, and no test: that needs two or more people."
    header += ["chance"] * ("chance" in rows[0])
    lines = []
    for row in rows:
        bounded = row.get("low", float("nan")) < float("inf")
        interval = f"{row['low']:.3g} to {row['high']:.3g}" if bounded else ""
        tests = [f"{row[p]:.2g}" for p in ("p", "p_bonferroni") if tested]
        tests += [f"{row['chance']:.3g}"] if "chance" in row else []
        lines.append([*(row[n] for n in names), f"{row[value]:.3g}", interval, *tests])
    return "\n  ".join([head, *text_table(header, lines)])
