"""A visit's trials, phases and ratings, from its markers, its marks and the lab's own tables."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import Any

from monitor.dataset import epochs
from monitor.dataset.epochs import Markers, Phase
from monitor.dataset.names import Spellings, key
from monitor.dataset.rating_table import RatingTable
from monitor.dataset.trait_table import read_groups, read_traits
from monitor.errors import MonitorError
from monitor.store.marks import read_marks

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Annotations:
    """What happened in a visit, and what the participant said of it."""

    participant: str  # "" if nobody is named
    trials: list[Phase]
    phases: list[Phase]
    pauses: list[Phase]  # between tasks; they are no phases of the study
    ratings: list[Phase]  # one for each rated period
    described: list[Phase]  # what the tables' own columns say of trials, phases or the whole visit
    excluded: Sequence[Phase] = ()  # artefacts, of which nothing is measured

    @property
    def counted_ratings(self) -> list[Phase]:
        """The ratings that statistics and training may use: none of practice or broken tasks."""
        practice = {trial.edges_s for trial in self.trials if trial.practice}
        return [one for one in self.ratings if one.completed and one.edges_s not in practice]


class Labels:
    """The lab's tables of ratings, phases and traits. Read first, they fail before the replay."""

    def __init__(
        self, ratings: Sequence[Any] = (), traits: Path | None = None, time_zone: str | None = None
    ) -> None:
        self._tables = [RatingTable(table, time_zone) for table in ratings]
        self._traits_path, self.traits = traits, read_traits(traits) if traits else None
        self.groups = read_groups(traits) if traits else {}
        self.people, self._phase_names = Spellings(), Spellings()

    @property
    def layout(self) -> object:
        """All that the tables say of when phases were."""
        return [table.layout for table in self._tables]

    def annotate(
        self,
        path: Path,
        participant: str | None,
        markers: Markers,
        unix_at_zero: float | None,
        duration_s: float = inf,
        joined: Sequence[Path] = (),
    ) -> Annotations:
        """Join one recording's markers with the rows of the tables that are about it.

        What was marked in a review of it, or of the files `joined` to it, is added.
        """
        named, given = participant, []
        for table in self._tables:
            given += table.rated(path, participant, markers, unix_at_zero, duration_s)
            named = named or table.person_in(path)
        trials, named_phases = epochs.trials(markers), epochs.phases(markers)
        broken = [one.cut_to(duration_s) for one in trials + named_phases if not one.completed]
        reviewed: dict[str, list[Phase]] = {"phase": [], "artefact": []}
        for mark in (one for file in (path, *joined) for one in read_marks(file, unix_at_zero)):
            reviewed[mark.kind].append(
                Phase(mark.start_s, mark.end_s, mark.name).cut_to(duration_s)
            )
        phases = _phases(markers, given, reviewed["phase"], duration_s)
        return Annotations(
            participant=self.people.of(named or ""),
            trials=[trial.cut_to(duration_s) for trial in trials or _trials(given)],
            phases=_numbered([replace(p, name=self._phase_names.of(p.name)) for p in phases]),
            pauses=[phase for phase in named_phases if epochs.is_pause(phase)],
            ratings=_ratings(markers, given, duration_s, {one.edges_s for one in broken}),
            described=[one.cut_to(duration_s) for one in given if one.factors],
            excluded=reviewed["artefact"],
        )

    def check_ratings(self) -> None:
        """Name the rows that fit no recording, once all have been annotated."""
        for table in self._tables:
            table.check()

    def check_traits(self, people: set[str]) -> None:
        """Name the people whom the table of traits lacks."""
        if self.traits is None or not people:
            return
        missing = sorted(person for person in people if key(person) not in self.traits)
        names = ", ".join(missing[:10])
        if len(missing) == len(people):
            raise MonitorError(f"{self._traits_path} has a row for none of these people: {names}.")
        if missing:
            log.warning("%s has no row for %d people: %s.", self._traits_path, len(missing), names)


def _trials(given: Sequence[Phase]) -> list[Phase]:
    """The trials that tables give with their times, for a recording whose markers give none."""
    timed = sorted((one for one in given if "trial" in one.factors), key=lambda one: one.start_s)
    names = (str(one.factors["trial"] or number) for number, one in enumerate(timed, start=1))
    return _numbered([Phase(*one.edges_s, name) for one, name in zip(timed, names, strict=True)])


def _numbered(stretches: Sequence[Phase]) -> list[Phase]:
    """Count those of one name. One that is resumed, or tried again, keeps its number."""
    seen: Counter[str] = Counter()
    found = []
    for stretch in stretches:
        seen[key(stretch.name)] -= "resumed_at_s" in stretch.factors and seen[key(stretch.name)] > 0
        found.append(replace(stretch, repeat=seen[key(stretch.name)] + 1))
        seen[key(stretch.name)] += stretch.completed
    return found


def _phases(
    markers: Markers, given: Sequence[Phase], reviewed: Sequence[Phase], duration_s: float
) -> list[Phase]:
    """A table's phases, or else the markers'; any rest outside them; and those of a review."""
    marked = [phase for phase in epochs.phases(markers) if not epochs.is_pause(phase)]
    phases = [Phase(*phase.edges_s, phase.name) for phase in given if phase.name] or marked
    phases += [rest for rest in epochs.rests(markers) if not any(map(rest.overlaps, phases))]
    phases += reviewed
    unique = {(*phase.edges_s, phase.name): phase.cut_to(duration_s) for phase in phases}
    return [phase for _, phase in sorted(unique.items()) if max(phase.start_s, 0) < phase.end_s]


def _ratings(
    markers: Markers, given: Sequence[Phase], duration_s: float, broken: set[tuple[float, float]]
) -> list[Phase]:
    """One for each rated period. A table overrules the markers where both rate the same time."""
    marked = (
        replace(rating, labels={label: value})
        for rating in (*epochs.rated(markers), *epochs.workloads(markers))
        for label, value in rating.labels.items()
        if not any(label in row.labels and rating.overlaps(row) for row in given)
    )
    found: dict[tuple[float, float], Phase] = {}
    for rating in (*marked, *(replace(row, factors={}) for row in given if row.labels)):
        edges_s = rating.cut_to(duration_s).edges_s
        known = found.get(edges_s) or Phase(*edges_s, completed=edges_s not in broken)
        found[edges_s] = replace(
            known,
            labels={**known.labels, **rating.labels},
            factors={**known.factors, **rating.factors},
            completed=known.completed and rating.completed,
        )
    return [found[edges_s] for edges_s in sorted(found)]
