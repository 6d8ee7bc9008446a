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
from monitor.dataset.baseline import Baseline, find_rest, read_baseline
from monitor.dataset.labels import Labels
from monitor.dataset.names import Spellings, key
from monitor.dataset.traces import touching
from monitor.errors import MonitorError
from monitor.inputs.files.formats import group_visits
from monitor.replays.batch import VisitFiles, map_files, name_visits
from monitor.replays.opening import OpenedVisit
from monitor.training.recipe import Job
from monitor.training.replayed import Replayed, replay_all
from monitor.training.rows import Rows, check_features, labelled_rows
from monitor.training.visits import LabelledVisit

SIMULATED = "Trained on simulated recordings: its scores and estimates say nothing of real people."
ONE_LAB = "Scored in the lab whose recordings it learned from; elsewhere it may do worse."

log = logging.getLogger(__name__)


class OwnRecordings(Section):
    folder: LocalPath | None = None  # by default the data folder's recordings
    ratings: LocalPath | list[LocalPath] = []  # tables of ratings or phases, which overrule markers
    baseline: str | None = None  # a phase's name or START:END, for files that mark no rest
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
    """The labelled windows of every visit that `export` would find in the folder."""
    check_features(features, job.catalog)
    folder = own.folder or job.study.data_dir / "recordings"
    labeller = _Labeller(own, job.study)
    visits = _find_visits(folder, job.study)
    replays = replay_all([labeller.unread(visit) for visit in visits], kind, features, job)
    parts = [labeller.rows(visits[i], seen, features, i) for i, seen in replays.items()]
    rows = Rows.joined([part for part in parts if part is not None])
    labeller.check()
    return _chosen(rows, own, kind, [visit.paths[0] for visit in visits])


def _find_visits(folder: Path, study: Study) -> list[VisitFiles]:
    try:
        return name_visits(group_visits([folder], study, partial(map_files, None)))
    except MonitorError as error:
        raise MonitorError(str(error), "Set `folder` under [recordings].") from None


def _chosen(rows: Rows, own: OwnRecordings, kind: str, paths: Sequence[Path]) -> Rows:
    """The labelled rows of the people and recordings that the recipe wants."""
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
            raise MonitorError(f"All the usable recordings are simulated. {how}")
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
        tables = own.ratings if isinstance(own.ratings, list) else [own.ratings]
        self._labels = Labels(tables, None, study.analysis.time_zone)
        self._baseline = read_baseline(own.baseline)
        self._unnamed: list[str] = []
        self._named = own.stress_phases + own.rest_phases
        self._classes = {key(name): int(name in own.stress_phases) for name in self._named}
        self._seen: dict[str, str] = {}

    def unread(self, visit: VisitFiles) -> LabelledVisit:
        """A visit to replay. Whose it is and what happened in it are known only afterwards."""
        rest = self._baseline and partial(_rest_s, self._baseline, visit.paths, self._labels)
        return LabelledVisit("", visit.paths, public=False, find_baseline=rest or None)

    def rows(
        self, visit: VisitFiles, seen: Replayed, features: Sequence[str], index: int
    ) -> Rows | None:
        """A visit's windows with their person and labels, less those in artefacts."""
        path, *joined = visit.paths
        marked = self._labels.annotate(
            path, seen.participant, seen.markers, seen.unix_at_zero, seen.duration_s, joined
        )
        stretches = [*marked.trials, *marked.counted_ratings]
        for phase in (*marked.pauses, *marked.phases):
            self._seen[name := key(phase.name)] = phase.name
            labels = {"stress": self._classes[name]} if name in self._classes else {}
            stretches.append(replace(phase, labels=labels))
        if not marked.participant:
            if seen.by_monitor:  # it may be of anyone, who could not withdraw it from a model
                log.warning("Left out %s: it was recorded without a participant ID.", path)
                return None
            self._unnamed += [visit.name] * any(stretch.labels for stretch in stretches)
        rows = labelled_rows(seen, features, marked.participant or visit.name, index, stretches)
        return rows.where(~touching(marked.excluded, rows.start, rows.t))

    def check(self) -> None:
        """Refuse a recipe whose phases or table fit no recording."""
        for name in self._named:
            if key(name) not in self._seen:
                seen = ", ".join(sorted(self._seen.values())[:30]) or "none"
                raise MonitorError(f'No recording has a phase "{name}". Their phases: {seen}.')
        self._labels.check_ratings()
        if self._unnamed:
            log.warning(
                "No table names the person in %d recordings, such as %s, so each counts as a "
                "person of its own. If somebody came twice, the scores are too high.",
                len(self._unnamed),
                self._unnamed[0],
            )


def _rest_s(
    baseline: Baseline, paths: Sequence[Path], labels: Labels, visit: OpenedVisit
) -> tuple[float, float]:
    return find_rest(baseline, visit, paths, labels).edges_s
