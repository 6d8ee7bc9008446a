"""The tables of a whole study, which export, report and statistics all read."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from monitor.dataset.frames import has, numbers, stacked
from monitor.dataset.labels import Labels
from monitor.dataset.observation import ESTIMATES, Observation
from monitor.dataset.rating_table import STRESS_RATINGS
from monitor.dataset.visit import Visit, tabulate

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """A study's visits, and any tables of rated rows that came without their recordings."""

    visits: Sequence[Visit]
    imported: Sequence[pd.DataFrame] = ()

    @classmethod
    def of(cls, observations: Iterable[Observation], labels: Labels) -> Self:
        """Join replayed visits with the lab's tables."""
        dataset = cls([tabulate(seen, labels) for seen in observations])
        labels.check_ratings()
        labels.check_traits(dataset.people)
        return dataset

    @property
    def people(self) -> set[str]:
        """Everyone who counts as a person in statistics."""
        return {visit.person for visit in self.visits}.union(*(t.person for t in self.imported))

    @property
    def participants(self) -> set[str]:
        """Everyone who is named, and so could withdraw."""
        named = {visit.participant for visit in self.visits if visit.participant}
        return named.union(*(table.person for table in self.imported))

    @property
    def simulated(self) -> bool:
        """Whether nothing here comes from a real person."""
        imported = all(table.source.eq("simulated").all() for table in self.imported)
        return imported and all(visit.simulated for visit in self.visits)

    @property
    def has_face(self) -> bool:
        return any(visit.has_face for visit in self.visits)

    def table(self, name: str) -> pd.DataFrame:
        """One of `visit.TABLES` for all visits, with a last column `person`."""
        return stacked([getattr(v, name).assign(person=v.person) for v in self.visits])

    def counted(self, name: str) -> pd.DataFrame:
        """The rows of "trials" or "ratings" that statistics may use.

        Practice is left out, and so are estimates by a model that learned from the person: they
        would agree with the ratings by having seen them.
        """
        rows = self.table(name)
        for column in {"p_stress", *ESTIMATES}.intersection(rows):
            kind = "stress" if column == "p_stress" else column.partition("_")[0]
            seen = [v.person for v in self.visits if any(card.kind == kind for card in v.trained)]
            rows.loc[rows.person.isin(seen), column] = np.nan
        imported = [table for table in self.imported if _kind_of(table) == name]
        return without_practice(stacked([rows, *imported]))

    def of_one_kind(self) -> "Dataset":
        """Leave out simulated people if there are real ones, since the two must not be pooled."""
        if self.simulated:
            return self
        visits = [visit for visit in self.visits if not visit.simulated]
        imported = [table[table.source != "simulated"] for table in self.imported]
        if len(visits) < len(self.visits) or sum(map(len, imported)) < sum(map(len, self.imported)):
            log.warning("Left the simulated recordings out of the statistics.")
        return Dataset(visits, imported)


def without_practice(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[numbers(rows, "practice") != 1]


def _kind_of(imported: pd.DataFrame) -> str:
    """Which of our tables it is like. Trials and longer stretches are never pooled."""
    stress = any(has(imported, name) for name in (*STRESS_RATINGS, "tlx_mental"))
    return "ratings" if stress and not imported.trial.count() else "trials"
