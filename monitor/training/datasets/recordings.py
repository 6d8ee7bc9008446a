"""A lab's own recordings, labelled by their markers, by the names of phases, or from a table."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from monitor.config.section import LocalPath, Section
from monitor.config.study import Study
from monitor.contract.cards import Card, Credit
from monitor.dataset.epochs import Markers
from monitor.dataset.labels import Labels
from monitor.dataset.names import Spellings, key
from monitor.errors import MonitorError
from monitor.training.recipe import Job
from monitor.training.rows import Rows, engine_rows
from monitor.training.visits import LabelledVisit, Phase

SIMULATED = "Trained on simulated recordings: its scores and estimates say nothing of real people."
ONE_LAB = "Scored in the lab whose recordings it learned from; elsewhere it may do worse."

log = logging.getLogger(__name__)


class OwnRecordings(Section):
    folder: LocalPath | None = None  # by default the data folder's recordings
    ratings: LocalPath | None = None  # a table, which overrules the ratings in markers
    stress_phases: list[str] = Field([])
    rest_phases: list[str] = Field([])
    leave_out: list[str] = Field([])  # participants
    simulated: bool = False  # take recordings that are marked so

    @model_validator(mode="after")
    def _phases_differ(self) -> Self:
        if set(map(key, self.stress_phases)) & set(map(key, self.rest_phases)):
            raise ValueError("a phase is under both `stress_phases` and `rest_phases`")
        return self


def own_rows(own: OwnRecordings, kind: str, features: Sequence[str], job: Job) -> Rows:
    """The labelled windows of every XDF file under the folder."""
    folder = own.folder or job.study.data_dir / "recordings"
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".xdf")
    if not paths:
        raise MonitorError(f"There is no XDF file in {folder}. Set `folder` under [recordings].")
    labeller = _Labeller(own, job.study)
    visits = [
        LabelledVisit(None, [path], partial(labeller.phases, path), public=False) for path in paths
    ]
    rows = engine_rows(visits, kind, features, job)
    labeller.check()
    people = Spellings()  # so that nobody is on both sides of a split
    rows = replace(rows, person=np.array([people.of(name) for name in rows.person.tolist()]))
    for name in own.leave_out:
        if people.of(name) not in rows.person:
            log.warning('`leave_out` names "%s", who has no recording here.', name)
    kept = ~np.isin(rows.person, [people.of(name) for name in own.leave_out])
    if not own.simulated and (simulated := np.unique(rows.visit[rows.simulated])).size:
        kept &= ~rows.simulated
        how = "To try out the machinery on them, set `simulated = true` under [recordings]."
        if not kept.any():
            raise MonitorError(f"All the usable recordings in {folder} are simulated. {how}")
        log.warning(
            "Left out %d simulated recordings, such as %s. %s",
            len(simulated),
            paths[simulated[0]],
            how,
        )
    labelled = np.zeros(len(rows), dtype=np.bool_)
    for label in rows.labels:
        labelled |= np.isfinite(rows.label(label)) & label.startswith(kind)
    for index in np.setdiff1d(rows.visit[kept], rows.visit[labelled]):
        log.warning(
            "Left out %s: no window lies inside a stretch labelled for %s.", paths[index], kind
        )
    return rows.where(kept & labelled)


def own_card(card: Card, rows: Rows) -> Card:
    """Say whom the model learned from, so that a withdrawal can name it."""
    people, simulated = np.unique(rows.person).tolist(), bool(rows.simulated.any())
    credit = Credit(
        name="Own recordings, simulated" if simulated else "Own recordings",
        credit=f"{len(np.unique(rows.visit))} recordings of {len(people)} people",
        licence="as their consent allows",
    )
    return card.model_copy(
        update={
            "summary": f"Simulated data. {card.summary}".strip() if simulated else card.summary,
            "people": people,
            "data": [*card.data, credit],
            "limits": [SIMULATED if simulated else ONE_LAB, *card.limits],
        }
    )


class _Labeller:
    """Gives each recording its labelled stretches, and notes the names of the phases it meets."""

    def __init__(self, own: OwnRecordings, study: Study) -> None:
        self._labels = Labels([own.ratings] if own.ratings else [], None, study.analysis.time_zone)
        self._named = own.stress_phases + own.rest_phases
        self._classes = {key(name): int(name in own.stress_phases) for name in self._named}
        self._seen: dict[str, str] = {}

    def phases(
        self, path: Path, person: str, markers: Markers, unix_at_zero: float | None
    ) -> list[Phase]:
        marked = self._labels.annotate(path, person, markers, unix_at_zero)
        stretches = [*marked.trials, *marked.counted_ratings]
        for phase in (*marked.pauses, *marked.phases):
            self._seen[name := key(phase.name)] = phase.name
            labels = {"stress": self._classes[name]} if name in self._classes else {}
            stretches.append(replace(phase, labels=labels))
        return stretches

    def check(self) -> None:
        """Refuse a recipe whose phases or table fit no recording."""
        for name in self._named:
            if key(name) not in self._seen:
                seen = ", ".join(sorted(self._seen.values())[:30]) or "none"
                raise MonitorError(f'No recording has a phase "{name}". Their phases: {seen}.')
        self._labels.check_ratings()
