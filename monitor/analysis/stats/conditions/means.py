"""Each condition's means and mean curves. Rows are averaged in each person, and then people."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import special

from monitor.analysis.measures import Measure
from monitor.analysis.stats.conditions.design import Design
from monitor.analysis.stats.conditions.factors import Factor
from monitor.analysis.stats.contrasts import ALPHA
from monitor.dataset.dataset import Dataset

MAX_CURVES = 8  # in one figure


def conditions(design: Design, factors: Sequence[Factor]) -> pd.Series:
    """Each row's levels as one name, in the order of the factors."""
    if not factors:
        return pd.Series(
            pd.Categorical([f"all {design.unit}"] * len(design.rows)), design.rows.index
        )
    cells = pd.MultiIndex.from_product([factor.levels for factor in factors])
    names = [", ".join(map(_named, factors, levels)) for levels in cells]
    place = cells.get_indexer(pd.MultiIndex.from_frame(design.rows[[f.name for f in factors]]))
    found = pd.Categorical(np.array(names)[place], list(dict.fromkeys(names)))
    return pd.Series(found, design.rows.index)


def _named(factor: Factor, level: str) -> str:
    return level if any(map(str.isalpha, level)) else f"{factor.name} {level}"


def over_people(means: pd.Series) -> pd.DataFrame:
    """The mean of people's means, with its 95% interval. The index's last level is the person."""
    groups = means.dropna().groupby(level=means.index.names[:-1])
    found = pd.DataFrame({"people": groups.size(), "mean": groups.mean(), "sd": groups.std()})
    reach = special.stdtrit(found.people - 1, 1 - ALPHA / 2) * found.sd / np.sqrt(found.people)
    return found.assign(low=found["mean"] - reach, high=found["mean"] + reach).reset_index()


def cell_means(design: Design) -> Iterator[tuple[Measure, pd.DataFrame, pd.Series]]:
    """For each measure that has values, a row for each condition, and its people's own means."""
    by = [conditions(design, design.grouping).rename("condition"), design.rows.person]
    groups = design.rows[[measure.column for measure in design.measures]].groupby(by)
    means, counts = groups.mean(), groups.count().groupby("condition").sum()
    for measure in design.measures:
        if len(people := means[measure.column].dropna()):
            found = over_people(people)
            yield measure, found.join(counts[measure.column].rename("rows"), on="condition"), people


def curves(design: Design, dataset: Dataset) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each signal, the mean at each moment around the onset in each condition."""
    if design.unit != "trials" or not dataset.visits:
        return
    choices = (conditions(design, fs) for fs in (design.grouping, design.grouping[:1], []))
    condition = next(one for one in choices if one.nunique() <= MAX_CURVES)
    trials = design.rows[["recording", "person", "start_s"]].assign(condition=condition)
    visits = {visit.name: visit for visit in dataset.visits}
    parts: dict[str, list[pd.DataFrame]] = {}
    for name, own in trials[trials.recording.isin(visits)].groupby("recording"):
        for signal, time_s, values in visits[str(name)].epoch_arrays(own.start_s.to_numpy()):
            epochs = pd.DataFrame(values, own.index, pd.Index(time_s, name="time_s"))
            parts.setdefault(signal, []).append(epochs)
    for signal, of_visits in parts.items():
        each = pd.concat(of_visits).groupby([trials.condition, trials.person]).mean()
        if len(found := over_people(each.stack().swaplevel())):
            yield signal, found
