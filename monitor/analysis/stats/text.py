"""What `analyze` found, in a page of text."""

from collections.abc import Mapping
from textwrap import fill

import pandas as pd

from monitor.analysis.export.tables import FACE_NOTICE
from monitor.analysis.methods import SIMULATED, counted, methods, unnamed
from monitor.analysis.stats.contrasts import ALPHA, Row
from monitor.dataset.dataset import Dataset
from monitor.outputs.text_table import text_table

SHOWN = 8  # of each family's tests, the ones with the least p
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
    results: Mapping[str, list[Row]], units: Mapping[str, pd.DataFrame], dataset: Dataset
) -> str:
    sizes = [counted(len(dataset.people), "person", "people")]
    sizes.append(counted(len(units["trials"]), "trial"))
    sizes.append(counted(len(units["stretches"]), "rated stretch", "rated stretches"))
    parts = [SIMULATED] * dataset.simulated + [FACE_NOTICE] * bool(results["action_units"])
    parts = [fill(part, WIDTH) for part in (*parts, ", ".join(sizes) + ".", *unnamed(dataset))]
    parts += [_part(name, results[name]) for name in _PARTS]
    if dataset.visits:
        found = counted(len(results["change_points"]), "shift")
        parts.append(
            f"Change points (change_points.csv)\n  {found} of skin conductance or heart rate, in "
            f"{counted(len(dataset.visits), 'recording')}."
        )
        parts.append(fill(methods(dataset), WIDTH))
    return "\n\n".join(parts) + "\n"


def _part(name: str, rows: list[Row]) -> str:
    title, needs, names, value = _PARTS[name]
    head = f"{title} ({name}.csv)"
    if not rows:
        return f"{head}\n  None: this needs {needs}."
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
