"""Run a recording through the engine as fast as it goes."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from monitor.config.study import Study
from monitor.contract.cards import Model
from monitor.contract.markers import Clip, Marker
from monitor.contract.messages import Message, Source
from monitor.contract.streams import FACE, ROLE_COLUMNS, Bools, Floats, Recording
from monitor.engine.engine import Engine, Observed
from monitor.errors import MonitorError
from monitor.inputs.files.formats import open_recording
from monitor.inputs.matching.assignment import offers
from monitor.replays.plan import (
    Plan,
    RoleSpan,
    TimedMarker,
    TrackReader,
    follow_journal,
    match_streams,
)
from monitor.sensors.catalog import GROUP_OF
from monitor.store.bundles import load_bundles
from monitor.store.journal import recorded_settings
from monitor.store.recorder import at_home_of
from monitor.store.recordings import OwnRecording

STEP_S = 300.0
LONGEST_SILENCE_S = 600.0  # in others' files, a longer stretch without input gives no messages
LONGEST_RECORDING_S = 14 * 86_400.0


class FeatureRows(NamedTuple):
    """One row for each message of a kind. A feature is NaN where its signals were unusable."""

    t: Floats
    start: Floats
    trial: list[str | None]
    features: dict[str, Floats]
    usable: Bools  # every feature is known


class Video(NamedTuple):
    path: Path
    offset_s: float  # `t` of its first frame


@dataclass(frozen=True)
class Outcome:
    messages: list[Message]
    rings: dict[str, dict[str, Floats]]
    markers: list[tuple[float, Marker]]
    rows: dict[str, FeatureRows]


class Replay:
    """Good for one pass. Our own recordings bring their settings; `study` changes those it sets."""

    def __init__(
        self,
        recording: Recording,
        study: Study,
        *,
        baseline: tuple[float, float] | None = None,
        video: Video | None = None,
        models: Sequence[Model] | None = None,
        observe: Mapping[str, Sequence[str]] | None = None,
        explain: bool = False,
    ) -> None:
        journal = recording.journal if isinstance(recording, OwnRecording) else None
        recorded = journal.start.study() if journal else Study()
        self.study = study = _overlaid(recorded, study) if journal else study
        self.participant = journal.start.participant if journal else None
        self.fed_agents = journal.start.feed if journal else True
        self.source: Source = journal.start.source if journal else "replay"
        self.models = load_bundles(study) if models is None else models
        if isinstance(recording, OwnRecording) and study.streams == recorded.streams:
            self._plan = plan = follow_journal(recording, study)
        else:
            self._plan = plan = match_streams(recording, study)
        if video:
            _add_video(plan, video, study)
        self.roles = {span.role for reader in plan.readers for span in reader.spans}
        self.end_t, self.follows_journal = plan.end_t, plan.as_live
        if plan.as_live and not self.end_t < LONGEST_RECORDING_S:
            raise MonitorError(f"{recording.name} is damaged, or longer than the limit of 14 days.")
        self.notes = [*recording.notes, *plan.notes]
        self.markers = sorted(
            plan.markers + self._baseline_markers(baseline), key=lambda timed: timed.at
        )
        offset_s = recording.unix_offset_s
        self.unix_at_zero = None if offset_s is None else plan.origin_s + offset_s
        self._observe = observe or {}
        self.engine = Engine(
            self.models,
            study,
            person=journal.start.person if journal else None,
            clips=_clips(study, journal.clips if journal else None),
            source=self.source,
            unix_at_zero=self.unix_at_zero,
            observe=observe,
            explain=explain,
        )
        self.engine.restore(plan.holds)
        if journal and plan.as_live:
            self.engine.wall_clock = journal.wall_clock

    def steps(self, step_s: float = STEP_S) -> Iterator[list[Message]]:
        """The messages of each stretch, in order of `t`. The engine's rings are then up to date."""
        markers, now_t = deque(self.markers), 0.0
        while True:
            now_t = min(now_t + step_s, self.end_t)
            ending = now_t == self.end_t
            self._push(inf if ending else now_t)
            while markers and markers[0].at <= now_t:
                at, t, marker = markers.popleft()
                self.engine.mark(marker, t, at)
            # Markers that share the last stamp take effect an instant after it.
            messages = list(self.engine.advance(max(now_t, self.engine.marked_s), complete=True))
            self.engine.drain()
            if ending:
                self._close_open_events()
            yield sorted(messages, key=lambda message: message["t"])
            if ending:
                return
            next_t = min([self.end_t, *(reader.next_t for reader in self._plan.readers)])
            next_t = min(next_t, markers[0].at) if markers else next_t
            if next_t - now_t > LONGEST_SILENCE_S and not self._plan.as_live:
                self.notes.append(f"There is no input from {now_t:.0f} s to {next_t:.0f} s.")
                now_t = next_t - 1.0
                self.engine.skip(now_t)

    def messages(self) -> Iterator[Message]:
        for step in self.steps():
            yield from step

    def collect(self, rings: Sequence[str] = ()) -> Outcome:
        """Everything at once, with all the rows that the named rings ever held."""
        messages: list[Message] = []
        pieces: dict[str, list[dict[str, Floats]]] = {name: [] for name in rings}
        seen = dict.fromkeys(rings, 0)
        for step in self.steps():
            messages += step
            for name in rings:
                ring = self.engine.rings[name]
                pieces[name].append(ring.since(seen[name]))
                seen[name] = ring.total
        return Outcome(
            messages,
            {k: {c: np.concatenate([p[c] for p in v]) for c in v[0]} for k, v in pieces.items()},
            [(timed.t, timed.marker) for timed in self.markers],
            {kind: _rows(self.engine.observed[kind], v) for kind, v in self._observe.items()},
        )

    def _push(self, until_t: float) -> None:
        pieces = [piece for reader in self._plan.readers for piece in reader.read(until_t)]
        for span, t, values in sorted(pieces, key=lambda piece: piece[0].turn):
            self.engine.push(span.role, t, values)

    def _close_open_events(self) -> None:
        """A fixation ends with the recording, as it would with a loss of tracking."""
        for role in ("gaze", "tracker_fixations"):
            if (newest_s := self.engine.lanes[role].newest_s) > -inf:
                lost = np.full((1, len(ROLE_COLUMNS[role])), np.nan)
                self.engine.push(role, np.array([newest_s + 0.5]), lost)
        self.engine.drain(inf)

    def _baseline_markers(self, baseline: tuple[float, float] | None) -> list[TimedMarker]:
        if baseline is None:
            return []
        start, end = baseline
        if not 0 <= start < end <= self.end_t + 1:
            raise MonitorError(
                f"The baseline {start:g}:{end:g} must start before it ends, and lie within the "
                f"recording's {self.end_t:.0f} s."
            )
        return [
            TimedMarker(start, start, Marker(event="baseline_start")),
            TimedMarker(end, end, Marker(event="baseline_end")),
        ]


def open_replay(paths: Sequence[Path], study: Study, **options: Any) -> Replay:
    """Replay one visit's files. A recording in a data folder finds that folder's models."""
    recording = open_recording(paths, study)
    if isinstance(recording, OwnRecording):
        study = at_home_of(paths[0], study)
    return Replay(recording, study, **options)


def _add_video(plan: Plan, video: Video, study: Study) -> None:
    """It takes the place of any face stream that the recording has."""
    from monitor.inputs.files.video import video_recording

    if not -LONGEST_RECORDING_S < video.offset_s < plan.end_t:
        raise MonitorError(
            f"With an offset of {video.offset_s:g} s the video misses the recording."
        )
    (track,) = video_recording(video.path, study, video.offset_s).tracks
    plan.holds = [hold for hold in plan.holds if hold.role != FACE]
    plan.readers = [reader for reader in plan.readers if reader.spans[0].role != FACE]
    plan.readers.append(TrackReader(track, 0.0, [RoleSpan(FACE, offers(track.info, study)[FACE])]))


def _overlaid(recorded: Study, given: Study) -> Study:
    kept = recorded_settings(recorded).keys() - given.model_fields_set
    return given.model_copy(update={name: getattr(recorded, name) for name in kept})


def _clips(study: Study, recorded: Mapping[str, Clip] | None) -> Mapping[str, Clip] | None:
    if recorded or not study.stimuli.folder:
        return recorded
    from monitor.store.clips import load_clips

    return load_clips(study.stimuli.folder)


def _rows(batches: Sequence[Observed], names: Sequence[str]) -> FeatureRows:
    moments = [moment for batch in batches for moment in batch.moments]
    usable = np.ones(len(moments), dtype=np.bool_)
    features = {}
    for name in names:
        steps = GROUP_OF[name].steps
        nothing = np.empty((0, steps) if steps else 0)
        features[name] = np.concatenate([nothing, *(batch.features[name] for batch in batches)])
        usable &= np.isfinite(features[name]).reshape(len(moments), steps or 1).all(axis=1)
    t, start = np.array([m.t for m in moments]), np.array([m.start for m in moments])
    return FeatureRows(t, start, [moment.trial for moment in moments], features, usable)
