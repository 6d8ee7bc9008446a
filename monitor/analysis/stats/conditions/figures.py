"""A study's figures, and the folder that holds them with the numbers that they show."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from monitor.analysis import plots
from monitor.analysis.export.tables import write_csv
from monitor.analysis.html import Html
from monitor.analysis.methods import counted
from monitor.analysis.stats.conditions import means
from monitor.analysis.stats.conditions.design import Design, pupil_unit
from monitor.analysis.stats.conditions.gaze import gaze_maps
from monitor.dataset.dataset import Dataset
from monitor.dataset.frames import from_rows
from monitor.store.atomic import private_folder, write_text
from monitor.store.exports import exporting, tidy_index

FOLDER = "figures"
_COLUMNS = {
    "means": ("unit", "measure", "condition", "people", "rows", "mean", "sd", "low", "high"),
    "curves": ("signal", "condition", "time_s", "people", "mean", "sd", "low", "high"),
}
_SIGNALS = {
    "eda": ("Skin conductance", "µS"),
    "pupil": ("Pupil size", "mm"),
    "pupil_corrected": ("Pupil size, corrected for light", "mm"),
    "hr": ("Heart rate", "per min"),
    "temperature": ("Skin temperature", "°C"),
}


class Figure(NamedTuple):
    kind: str  # "curve", "gaze", or the means of "trials" or "phases"
    name: str
    svg: Html
    numbers: pd.DataFrame | None = None


def figures(designs: Sequence[Design], dataset: Dataset) -> list[Figure]:
    found = [f for one in designs for f in (*_curves(one, dataset), *_means(one, dataset))]
    for one in gaze_maps(dataset):
        about = f"{counted(one.fixations, 'fixation')} of {counted(one.people, 'person', 'people')}"
        heading = plots.Heading(one.stimulus or "Fixations", about, dataset.simulated)
        svg = plots.heat_map(heading, one.share, one.outlines, one.aspect)
        found.append(Figure("gaze", Path(one.stimulus).stem or "all", svg))
    return found


def _about(numbers: pd.DataFrame) -> str:
    if (most := numbers.people.max()) == 1:
        return "one person's means"
    fewest = numbers.groupby("condition").people.max().min()
    return f"means of {f'{fewest} to ' * int(fewest < most)}{most} people, with 95% intervals"


def _curves(design: Design, dataset: Dataset) -> Iterator[Figure]:
    for signal, numbers in means.curves(design, dataset):
        title, unit = _SIGNALS.get(signal, (signal.replace("_", " ").capitalize(), "score"))
        unit = pupil_unit(dataset) if unit == "mm" else unit
        heading = plots.Heading(title, _about(numbers), dataset.simulated)
        svg = plots.curves(heading, numbers, f"Change from baseline, {unit}")
        yield Figure("curve", signal, svg, numbers.assign(signal=signal))


def _means(design: Design, dataset: Dataset) -> Iterator[Figure]:
    for measure, numbers, people in means.cell_means(design) if design.grouping else ():
        heading = plots.Heading(measure.title, _about(numbers), dataset.simulated)
        svg = plots.means(heading, numbers, people, measure)
        numbers = numbers.assign(unit=design.unit, measure=measure.column)
        yield Figure(design.unit, measure.column, svg, numbers)


def write_figures(found: Sequence[Figure], dataset: Dataset, out: Path) -> None:
    """Write them in place of those of an earlier run, which may have had other factors."""
    folder, names = out / FOLDER, set[str]()
    if found:
        private_folder(folder)
    with exporting(dataset.participants):
        for figure in found:
            stem = re.sub(r"[^a-z0-9]+", "_", f"{figure.kind}_{figure.name}".lower()).strip("_")[
                :80
            ]
            name = f"{stem}.svg" if f"{stem}.svg" not in names else f"{stem}_{len(names)}.svg"
            write_text(folder / name, figure.svg + "\n")
            names.add(name)
        for table, columns in _COLUMNS.items():
            own = (f.numbers for f in found if (f.kind == "curve") == (table == "curves"))
            if rows := [row for part in own if part is not None for row in part.to_dict("records")]:
                write_results(folder / f"{table}.csv", from_rows(rows)[list(columns)], dataset)
                names.add(f"{table}.csv")
    stale = [p for p in folder.glob("*") if p.name not in names and _is_ours(p)]
    for path in stale:
        path.unlink(missing_ok=True)
    if stale:
        tidy_index(folder)


def _is_ours(path: Path) -> bool:
    """Whether it is a file as we write them. A figure that was copied or edited is not."""
    if path.suffix == ".csv":
        beginning = ",".join(_COLUMNS.get(path.stem, ()))
    else:
        beginning = plots.BEGINNING * bool(
            re.fullmatch(r"(trials|phases|curve|gaze)\w*\.svg", path.name)
        )
    try:
        with path.open("rb") as file:
            return bool(beginning) and file.read(len(beginning)) == beginning.encode()
    except OSError:
        return False


def write_results(path: Path, table: pd.DataFrame, dataset: Dataset) -> None:
    table = table.map(lambda x: float(f"{x:.7g}") if isinstance(x, float) else x)
    write_csv(path, table.assign(simulated=float(dataset.simulated)))
