"""The asyncio shell of a live run: sources' events go to the session, its messages to the hubs."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from math import inf

from monitor.config.study import Study
from monitor.contract.markers import PROFILE_EVENTS, Marker, parse_marker
from monitor.contract.messages import Message, Source, encode
from monitor.contract.roles import MARKERS
from monitor.contract.streams import ClockOffset, StreamInfo
from monitor.engine.person import Person
from monitor.errors import MonitorError
from monitor.inputs.events import Arrived, Ended, SourceEvent
from monitor.inputs.liblsl import load_pylsl
from monitor.inputs.lsl.watcher import Watcher, named_hosts
from monitor.inputs.matching.offers import doubts
from monitor.live import health
from monitor.live.children import END_S, Children
from monitor.live.session import Session
from monitor.live.streams import keep_twins
from monitor.outputs.hub import Hub
from monitor.outputs.publisher import Publisher
from monitor.store.bundles import load_bundles
from monitor.store.clips import load_clips
from monitor.store.layout import new_recording_path
from monitor.store.profiles import Consent, Profile, Profiles
from monitor.store.recorder import FLUSH_S

log = logging.getLogger(__name__)
MIN_WAIT_S = 0.001
PAUSED_S = 2.0  # if the loop has not run for so long, a backlog is on its way
CATCH_UP_S = 0.5
MAX_CONTEXTS_PER_S = 200
_NOBODY = Consent(recording=False, video=False, feed=False)


class Live:
    """A live run: sources in, messages out. Use it from the event loop's thread only.

    `local` carries every message, for the operator. `feed` is what agents get: only what is still
    valid, and only with consent.
    """

    def __init__(
        self,
        study: Study,
        profile: Profile | None,
        demo_id: str | None = None,
        clock: Callable[[], float] | None = None,
    ) -> None:
        self.study, self._demo_id = study, demo_id
        self.source: Source = "simulated" if demo_id else "live"
        self.clock: Callable[[], float] = clock or load_pylsl(peers=named_hosts(study)).local_clock
        self.feed, self.local = Hub(), Hub()
        self.publisher = Publisher(study, self.feed, self.source, self._on_context)
        self.models = load_bundles(study)
        self._clips = load_clips(study.stimuli.folder) if study.stimuli.folder else None
        self._profiles = Profiles(study.data_dir)
        self._loop = asyncio.get_running_loop()
        self._streams: dict[int, list[StreamInfo | ClockOffset]] = {}  # header and last offset
        self._watcher: Watcher | None = None
        self._children = Children(study, self._deliver)
        self._timer: asyncio.TimerHandle | None = None
        self._needs: dict[int, float] = {}  # by stream: when its samples are next needed
        self._awake_s, self._resume_s = inf, -inf
        self._contexts = (0, 0)  # a second, and how many came in it
        self._told: set[str] = set()
        self._statuses: dict[Hub, Message] = {}
        self._open(profile, profile.consent if profile else Consent())

    def streams(self) -> list[health.StreamState]:
        return health.stream_states(self.session, self.clock())

    def problems(self) -> list[str]:
        complaints = [source.complaint for source in self._children.running]
        others = filter(None, (*complaints, self.publisher.mqtt.problem))
        return [*health.problems(self.session), *others]

    def begin(self, profile: Profile | None) -> None:
        """Close the recording and start another, for this person and under their consent."""
        self._switch(profile, profile.consent if profile else Consent())

    def finish(self) -> None:
        """Close the recording. Until `begin`, signals are checked but not stored or sent."""
        self._switch(None, _NOBODY.model_copy(update={"face": self.session.consent.face}))

    def mark(self, marker: Marker) -> None:
        self.session.command(marker, self.clock())
        self._after_marker()

    def refresh(self) -> None:
        """Bring the engine's rings up to date, for traces."""
        self._advance()
        self.session.engine.drain()
        if self._watcher:
            self._watcher.wake(inf)

    async def run(self, stop: asyncio.Event) -> None:
        """Take streams until `stop` is set. The recording is closed however this ends."""
        try:
            self._watcher = Watcher(self.study, self._deliver, self._needed_at, self._demo_id)
            if not self._demo_id:
                self._children.start_bridges()
            self._children.start_camera(self.session)
            while not stop.is_set():
                self.tend()
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), FLUSH_S)
        finally:
            stops = [source.stop for source in self._children.running]
            stops += [self._watcher.stop] if self._watcher else []
            await asyncio.gather(*(asyncio.to_thread(end, END_S) for end in stops))
            self._watcher = None
            self.close()
        if self.session.recorder and self.session.recorder.failure:
            raise MonitorError("The recording is incomplete.")

    def take(self, event: SourceEvent) -> None:
        self.session.take(event)
        if isinstance(event, Arrived):
            stream = self.session.streams.get(event.samples.stream)
            if stream and MARKERS in stream.offers:
                self._after_marker()
            elif event.arrival_s >= self._needed_at(event.samples.stream) or not self._needs:
                self._advance()
        elif isinstance(event, StreamInfo):
            self._streams[event.id] = [event]
            stream = self.session.streams.get(event.id)
            roles = ", ".join(stream.offers) if stream else ""
            log.info('Found the stream "%s": %s.', event.name, roles or "no role")
            for doubt in doubts(event, self.study):
                log.warning('"%s": %s', event.name, doubt)
        elif isinstance(event, Ended):
            self._streams.pop(event.stream, None)
        elif event.stream in self._streams:
            self._streams[event.stream][1:] = [event]

    def publish(self, messages: Iterable[tuple[Message, bytes]]) -> None:
        for message, payload in messages:
            age_s = self.session.now_s() - message["t"]
            if self.session.consent.feed and age_s < message["valid_for_s"]:
                self.feed.publish(message, payload, age_s)
            self.local.publish(message, payload, age_s)

    def _deliver(self, event: SourceEvent) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._take_while_running, event)

    def _take_while_running(self, event: SourceEvent) -> None:
        if self._watcher:
            self.take(event)

    def _needed_at(self, stream: int) -> float:
        """Tell an inlet's thread when its samples are needed: at once, if the stream is unknown."""
        return self._needs.get(stream, -inf)

    def _after_marker(self) -> None:
        self._advance()
        if self._watcher:
            self._watcher.wake(self.clock())

    def _advance(self) -> None:
        now_s, origin_s, engine = self.clock(), self.session.origin_s, self.session.engine
        if now_s - self._awake_s > PAUSED_S:
            self._resume_s = now_s + CATCH_UP_S
        self._awake_s = now_s
        if now_s >= self._resume_s:
            with self._surviving():
                self.publish(self.session.advance())
        needs = {
            id: inf for id, stream in self.session.streams.items() if MARKERS not in stream.offers
        }
        if origin_s is None:
            self._needs = {id: inf for id in needs if not self.session.streams[id].offers}
            return
        for role, stream in self.session.holders.items():
            if (id := stream.info.id) in needs:
                needs[id] = min(needs[id], origin_s + engine.deadlines.needed_at(role))
        self._needs = needs
        if self._timer:
            self._timer.cancel()
        wait_s = max(origin_s + engine.deadlines.next_due_s(), self._resume_s) - self.clock()
        self._timer = self._loop.call_later(max(wait_s, MIN_WAIT_S), self._advance)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """Keep a fault of ours in an estimate from ending the recording."""
        try:
            yield
        except Exception as error:
            self.session.warn(f"An estimate failed, but recording goes on: {error!r}")

    def _on_context(self, text: str) -> None:
        second, count = self._contexts
        now = int(self.clock())
        self._contexts = now, count + 1 if now == second else 1
        try:
            if self._contexts[1] > MAX_CONTEXTS_PER_S:
                raise MonitorError(f"More than {MAX_CONTEXTS_PER_S} markers came in a second.")
            marker = parse_marker(text, self.study.markers)
            if marker.event in PROFILE_EVENTS and not self.study.mqtt.allow_profile_changes:
                raise MonitorError(
                    f"{marker.event} changes a profile; to allow that, set allow_profile_changes "
                    "under [mqtt]."
                )
            if self._watcher:
                with self._surviving():
                    self.mark(marker)
        except MonitorError as error:
            self.session.warn(f"A message from MQTT was not used. {error}")

    def tend(self) -> None:
        """Look after the disk, the profile, the status and the warnings, twice a second."""
        self.session.follow_wall_clock(time.time() - self.clock())
        self._advance()
        self.session.flush()
        self._save_calibration()
        self._publish_status()
        problems = set(health.problems(self.session))
        for problem in problems - self._told:
            log.warning(problem)
        self._told = problems

    def _publish_status(self) -> None:
        recorder = self.session.recorder
        online = self.publisher.offline | {"online": True}
        status = online | health.sensor_states(self.session)
        status["recording"] = ("failed" if recorder.failure else "on") if recorder else "off"
        shared = status if self.session.consent.feed else online
        for hub, message in ((self.local, status), (self.feed, shared)):
            if message != self._statuses.get(hub):
                self._statuses[hub] = message
                stamped = message | {"unix": round(time.time(), 3)}
                hub.publish(stamped, encode(stamped))

    def _save_calibration(self) -> None:
        """Store baselines and ratings, given consent to recording: they are personal data too."""
        profile, person = self.session.profile, self.session.engine.person
        if (
            profile
            and self.session.consent.recording
            and not self._demo_id
            and person != self._saved
        ):
            before = self._saved
            self._saved: Person = person
            try:
                # A profile that has just been forgotten must not come back.
                if not self._stored or self._profiles.path(profile.id).exists():
                    self._profiles.keep_calibration(profile.id, before, person)
                    self._stored: bool = True
            except (OSError, MonitorError) as error:
                log.warning("The calibration of %s was not saved: %s", profile.id, error)

    def _open(self, profile: Profile | None, consent: Consent) -> None:
        self.session = Session(
            self.study,
            self.models,
            profile,
            new_recording_path(self.study.data_dir, profile.id if profile else None),
            consent=consent,
            source=self.source,
            clock=self.clock,
            unix_offset_s=time.time() - self.clock(),
            clips=self._clips,
        )
        self._saved, self._needs = self.session.engine.person, {}
        self._stored = profile is not None and self._profiles.path(profile.id).exists()
        for event in chain(*self._streams.values()):
            self.session.take(event)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        with self._surviving():
            self.publish(self.session.advance(complete=True))
        self.session.close()
        self._save_calibration()
        for hub in (self.feed, self.local):
            hub.forget()
        if (recorder := self.session.recorder) and recorder.failure:
            log.error("The end of %s could not be written: %s.", recorder.path, recorder.failure)
        elif self.session.path:
            log.info("Saved %s", self.session.path)

    def _switch(self, profile: Profile | None, consent: Consent) -> None:
        self._children.stop_camera()
        self.close()
        streams = self.session.streams
        try:
            self._open(profile, consent)
        except MonitorError:
            self._open(None, _NOBODY.model_copy(update={"face": False}))
            raise
        finally:
            keep_twins(streams, self.session.streams)
            self._children.start_camera(self.session)
            self._publish_status()
