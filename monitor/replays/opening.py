"""The one way in which a recorded visit is opened.

Whatever reads a visit gets its settings, models, participant, consent and roles from here, so that
no two commands can disagree about them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from monitor.config.study import Study
from monitor.contract.markers import Clip
from monitor.contract.messages import Source
from monitor.contract.streams import Recording
from monitor.errors import MonitorError
from monitor.inputs.files.catalog import VIDEO_ENDINGS
from monitor.inputs.files.formats import open_recording
from monitor.inputs.matching.assignment import Assignment, assign
from monitor.replays.plan import Plan, follow_journal, journal_roles, match_streams
from monitor.sensors.catalog import Catalog
from monitor.store.bundles import Bundle, load_bundles
from monitor.store.clips import load_clips
from monitor.store.feature_module import load_catalog
from monitor.store.journal import Journal, Start, recorded_settings
from monitor.store.layout import at_home_of, folder_owner
from monitor.store.profiles import Consent, Profiles
from monitor.store.recordings import OwnRecording, joined_start


@dataclass(frozen=True)
class OpenedVisit:
    """A recording, with all that decides what is made of it."""

    recording: Recording
    study: Study
    journal: Journal | None = None  # of our own recordings
    participant: str | None = None
    consent: Consent = field(default_factory=Consent)  # what they allowed then, and still allow

    @property
    def source(self) -> Source:
        return self.journal.start.source if self.journal else "replay"

    @cached_property
    def models(self) -> list[Bundle]:
        return load_bundles(self.study)

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog(self.study)

    @cached_property
    def clips(self) -> Mapping[str, Clip]:
        if self.journal and self.journal.clips:
            return self.journal.clips
        return load_clips(self.study.stimuli.folder) if self.study.stimuli.folder else {}

    @cached_property
    def _as_live(self) -> OwnRecording | None:
        """The recording, if its journal holds: the study file may have mapped the streams anew."""
        own = self.recording
        if not isinstance(own, OwnRecording) or own.journal.origin_s is None:
            return None
        return own if self.study.streams == own.journal.start.study().streams else None

    @cached_property
    def assignment(self) -> Assignment:
        """The roles that each stream really fills. A role that was refused has no stream."""
        own = self._as_live
        found = journal_roles(own, self.study) if own else assign(self.recording.tracks, self.study)
        allowed = {id: v for id, v in found.roles.items() if all(map(self.consent.allows, v))}
        return Assignment(allowed, found.notes)

    @cached_property
    def origin_s(self) -> float:
        """The stamp from which `t` counts."""
        if self._as_live:
            return self._as_live.journal.origin_s or 0.0
        tracks = self.recording.tracks
        used = [track for track in tracks if track.info.id in self.assignment.roles] or tracks
        return min((track.start_s for track in used if track.start_s is not None), default=0.0)

    @property
    def unix_at_zero(self) -> float | None:
        offset_s = self.recording.unix_offset_s
        return None if offset_s is None else self.origin_s + offset_s

    def plan(self) -> Plan:
        """The samples and markers, ready to be read once."""
        if self._as_live:
            return follow_journal(self._as_live, self.assignment, self.study)
        return match_streams(self.recording, self.assignment, self.origin_s, self.study)


def study_at_home(files: Sequence[Path], study: Study) -> Study:
    """The study with the data folder in which a visit lies, even if only one of its files does."""
    return at_home_of(next(filter(folder_owner, files), files[0]), study)


def open_visit(
    files: Sequence[Path] | Recording, study: Study, *, as_recorded: bool = False
) -> OpenedVisit:
    """Open one visit's files, or a recording that is in memory.

    A file in a data folder finds that folder's models and profiles. Our own recordings bring their
    settings, and `study` changes those that it sets; with `as_recorded` it only says where the
    models, their features and the profiles are.
    """
    if isinstance(files, Recording):
        recording, owner = files, None
    else:
        owner = next(filter(None, map(video_owner, files)), None)
        recording, study = open_recording(files, study), study_at_home(files, study)
    if not isinstance(recording, OwnRecording):
        if (start := joined_start(recording)) and start.participant:
            return OpenedVisit(recording, study, None, start.participant, _consent(start, study))
        return OpenedVisit(recording, study, None, owner, consent_now(owner, study.data_dir))
    start = recording.journal.start
    if as_recorded:
        study = Study(data_dir=study.data_dir, models=study.models, features=study.features)
    recorded = start.study()
    kept = recorded_settings(recorded).keys() - study.model_fields_set
    study = study.model_copy(update={name: getattr(recorded, name) for name in kept})
    consent = _consent(start, study)
    return OpenedVisit(recording, study, recording.journal, start.participant, consent)


def _consent(start: Start, study: Study) -> Consent:
    now = consent_now(start.participant, study.data_dir)
    return now.model_copy(update={"feed": now.feed and start.feed})


def video_owner(path: Path) -> str | None:
    """Whose video this is, if it lies in their folder. One who has refused is not read at all."""
    owner = folder_owner(path) if path.suffix.lower() in VIDEO_ENDINGS else None
    if owner and not consent_now(owner, path.resolve().parents[2]).face:
        raise MonitorError(f"{owner} has refused face features, so {path.name} is not read.")
    return owner


def consent_now(participant: str | None, data_dir: Path) -> Consent:
    """The consent that holds today: a refusal also covers what was recorded before it."""
    return Profiles(data_dir).get_or_default(participant).consent if participant else Consent()
