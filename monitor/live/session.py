"""One recording in the making: raw streams in; the engine fed, the file written, messages out.

It is synchronous and is told the time, so tests and the demo's pre-roll drive it just as the live
shell does. Consent to recording and to face features is enforced here.
"""

import logging
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf, isfinite
from pathlib import Path

import numpy as np

from monitor import __version__
from monitor.config.study import Study
from monitor.contract.cards import Model
from monitor.contract.markers import Clip, Marker, clip_key, parse_marker
from monitor.contract.messages import Message, Source, encode
from monitor.contract.roles import MARKERS
from monitor.contract.streams import Floats, Samples, StreamInfo
from monitor.engine.engine import Engine
from monitor.errors import MonitorError
from monitor.inputs.events import Arrived, Ended, SourceEvent
from monitor.inputs.matching.offers import offers
from monitor.live.admission import admitted
from monitor.live.history import History
from monitor.live.streams import LiveStream
from monitor.sensors.catalog import BUILT_IN, Catalog
from monitor.store import journal
from monitor.store.profiles import Consent, Profile
from monitor.store.recorder import COMMANDS, MESSAGES, Recorder

log = logging.getLogger(__name__)
WARN_EVERY_S = 5.0
WALL_CLOCK_SLACK_S = 0.1


class Session:
    """One recording in the making, on the recorder's clock. With no `path` nothing is stored."""

    def __init__(
        self,
        study: Study,
        models: Sequence[Model],
        profile: Profile | None,
        path: Path | None,
        *,
        consent: Consent,
        source: Source,
        clock: Callable[[], float],
        unix_offset_s: float,
        clips: Mapping[str, Clip] | None = None,
        catalog: Catalog = BUILT_IN,
    ) -> None:
        self.study, self.profile = study, profile
        self.consent, self.source = consent, source
        self.path = path if self.consent.recording else None
        self.recorder = Recorder(self.path) if self.path else None
        self.streams: dict[int, LiveStream] = {}
        self.holders: dict[str, LiveStream] = {}  # by role
        self.history = History(live=True)
        self.origin_s: float | None = None
        self._clock, self._unix_offset_s = clock, unix_offset_s
        self._library = {} if clips is None else clips
        self._shown: dict[str, Clip] = {}
        self._has_samples = False
        self.commanded = False  # a marker has come from the dashboard or from MQTT
        self._warned_at = -inf
        self.id = secrets.token_hex(8)  # by which a request names the session that it means
        person = profile.person if profile else None
        self.engine = Engine(
            models,
            study,
            person=person,
            clips=self._shown,
            source=source,
            explain=True,
            catalog=catalog,
        )
        self._note(
            journal.Start(
                version=__version__,
                source=source,
                participant=profile.id if profile else None,
                feed=consent.feed,
                unix_offset_s=unix_offset_s,
                settings=journal.recorded_settings(study),
                person=self.engine.person,
                models={model.card.name: model.card.sha256 for model in reversed(models)},
            )
        )

    def now_s(self) -> float:
        """Seconds since the first sample; 0 before it."""
        return 0.0 if self.origin_s is None else self._clock() - self.origin_s

    def take(self, event: SourceEvent) -> None:
        if isinstance(event, Arrived):
            self._add_samples(*event)
        elif isinstance(event, StreamInfo):
            self._add_stream(event)
        elif isinstance(event, Ended):
            if stream := self.streams.pop(event.stream, None):
                stream.ended = True
        elif stream := self.streams.get(event.stream):
            stream.clock.measured(event.offset_s)
            if self.recorder:
                self.recorder.add_offset(event)

    def follow_wall_clock(self, unix_offset_s: float) -> None:
        """Keep `unix` on a clock that is set, drifts or slept: agents judge staleness by it."""
        if abs(unix_offset_s - self._unix_offset_s) > WALL_CLOCK_SLACK_S:
            self._unix_offset_s = unix_offset_s
            for stream in self.streams.values():
                stream.clock.unix_offset_s = unix_offset_s
            if self.origin_s is not None:
                after_t, zero = max(self.engine.now_s, 0.0), self.origin_s + unix_offset_s
                self.engine.wall_clock.append((after_t, zero))
                self._note(journal.WallClock(after_t=after_t, unix_at_zero=zero))

    def flush(self) -> None:
        if self.recorder:
            self.recorder.flush()

    def _add_stream(self, info: StreamInfo) -> None:
        offered = offers(info, self.study)
        if not admitted(info, offered, self.consent, self.study):
            return
        self.streams[info.id] = LiveStream(info, offered, self._unix_offset_s)
        if self.recorder:
            self.recorder.add_stream(info)

    def _add_samples(self, samples: Samples, arrival_s: float) -> None:
        stream = self.streams.get(samples.stream)
        if stream is None or not len(samples.stamps):
            return
        self._has_samples = True
        if self.recorder:
            self.recorder.add_samples(samples)
        first = stream.corrections.count
        times, decisions = stream.place(samples.stamps, arrival_s)
        for correction in decisions:
            self._note(journal.Clock(stream=stream.info.id, correction=correction))
        placed = np.isfinite(times)
        if not stream.offers or not placed.any():
            return
        t = times - self._origin(float(times[placed][0]))
        for role in stream.claims(self.holders):
            self._hand_over(role, stream, first)
        for role, offer in stream.offers.items():
            if role == MARKERS:
                self._read_markers(t[placed], offer.convert(samples.values[placed]))
            elif self.holders.get(role) is stream and (
                hold := self.engine.push(role, t, offer.convert(samples.values))
            ):
                self._note(journal.Held(hold=hold))

    def command(self, marker: Marker, stamp_s: float) -> None:
        """Take a marker from the dashboard or from MQTT."""
        self.commanded = True
        if self.recorder:
            self.recorder.add_text(COMMANDS, stamp_s, marker.as_text())
        self._mark(marker, stamp_s - self._origin(stamp_s))

    def advance(self, *, complete: bool = False) -> Iterator[tuple[Message, bytes]]:
        if self.origin_s is None:
            return
        for message in self.engine.advance(self.now_s(), complete=complete):
            payload = encode(message)
            if self.recorder:
                self.recorder.add_text(MESSAGES, self.origin_s + message["t"], payload)
            self.history.add_message(message, payload)
            yield message, payload

    def close(self) -> None:
        """Finish the file, after a last `advance(complete=True)`. An empty one is not kept."""
        if self.origin_s is not None:
            self._note(journal.End(t=self.engine.now_s))
        if self.recorder:
            keep = self._has_samples or self.origin_s is not None
            self.recorder.close(keep=keep)
            self.path = self.path if keep else None

    def _note(self, entry: journal.Entry) -> None:
        if self.recorder:
            self.recorder.add_entry(self._clock(), entry)

    def _origin(self, stamp_s: float) -> float:
        if self.origin_s is None:
            self.origin_s = stamp_s
            self.engine.unix_at_zero = stamp_s + self._unix_offset_s
            self._note(journal.Origin(stamp_s=stamp_s))
        return self.origin_s

    def _hand_over(self, role: str, stream: LiveStream, first: int) -> None:
        if holder := self.holders.get(role):
            holder.former_roles.add(role)
            newest_s = self.engine.lanes[role].change_source()
            self._note(
                journal.Release(
                    stream=holder.info.id,
                    role=role,
                    first=holder.corrections.count,
                    newest_t=newest_s if isfinite(newest_s) else None,
                )
            )
        self.holders[role] = stream
        self._note(journal.Use(stream=stream.info.id, role=role, first=first))

    def _read_markers(self, t: Floats, texts: Sequence[str]) -> None:
        for time, text in zip(t.tolist(), texts, strict=True):
            try:
                if text.strip():
                    self._mark(parse_marker(text, self.study.markers), time)
            except MonitorError as error:
                self.warn(f"{error} It was not used.")

    def warn(self, text: str) -> None:
        """Warn of a fault that a sender may repeat many times a second."""
        if self._clock() - self._warned_at > WARN_EVERY_S:
            self._warned_at = self._clock()
            log.warning(text)

    def _mark(self, marker: Marker, t: float) -> None:
        if marker.left_out:
            self.warn(f"A marker's field was left out: {marker.left_out}.")
        key = clip_key(marker.stimulus or "")
        if key and key not in self._shown and (clip := self._library.get(key)):
            self._shown[key] = clip
            self._note(journal.Shown(key=key, clip=clip))
        t = min(t, self.now_s())
        self._note(journal.Marked(t=t, at=self.engine.mark(marker, t), marker=marker))
        self.history.add_marker(t, marker)
