"""Lead the participant's screen through a protocol.

The position is kept here and with the open session, so it outlasts a page and the monitor itself.
The page in charge says when a slide became visible and when it was over.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from pydantic import ValidationError

from monitor.contract.markers import MAX_TEXT_CHARS, Marker, Rect
from monitor.contract.messages import Message
from monitor.engine.timeline import LONGEST_S
from monitor.errors import MonitorError
from monitor.live.health import sensor_states
from monitor.live.protocols.marking import Marking
from monitor.live.protocols.pages import TICK_S, Pages
from monitor.live.protocols.position import Position
from monitor.live.protocols.rest import when_taken
from monitor.live.protocols.screens import Slide
from monitor.live.session import Session
from monitor.live.shell import Live

log = logging.getLogger(__name__)
AWAY_S = 20.0  # a task goes on for so long without a page, which is time enough for a reload
SETTLED_S = 5.0  # by then the engine has had every sensor's last samples
DOUBLE_CLICK_S = 0.6
_KEPT = "protocol"  # our key in the session's state


class Presenter:
    """Shows a protocol's slides in turn, and sends their markers."""

    def __init__(self, live: Live) -> None:
        self._live, self._pages = live, Pages()
        self._loop = asyncio.get_running_loop()
        self._session: Session | None = None
        self._position, self._marking = Position(), Marking(live)
        self._follow_session()
        live.local.listeners.append(self._count_clean_second)
        self._loop.call_later(TICK_S, self._tick)

    @property
    def position(self) -> Position:
        self._follow_session()
        return self._position

    def view(self, page: str | None = None) -> dict[str, Any]:
        """What the operator sees; for a page, also whether another is in charge."""
        at, screen = self.position, None
        if slide := at.slide:
            about = {"kind": slide.kind, "key": at.key, "label": slide.label}
            screen = {**slide.fields, **about, "questions": slide.questions}
            if slide.kind == "task":
                screen["duration_s"] = max(slide.fields["duration_s"] - self._elapsed_s(), 0.001)
        return {
            "title": at.title,
            "screen": screen,
            "paused": at.paused,
            "screen_open": self._pages.in_charge is not None,
            "elsewhere": self._pages.in_charge not in (None, page),
            "done": at.place,
            "total": len(at.slides),
            "clean": dict(self._marking.clean),
            "taken": when_taken(self._live.session.engine.person.baselines),
            "outcome": self._outcome,
            "alerts": [*at.alerts, *filter(None, [self._if_in_vain()])],
        }

    # What the operator asks for

    def next_trial(self) -> int:
        """The next trial's number. They go on through a session, so no rating fits two trials."""
        self._require_idle()
        return self.position.trials + 1

    def start(self, title: str, slides: Sequence[Slide]) -> None:
        self._require_idle()
        trials = self._position.trials + sum(slide.kind == "clip" for slide in slides)
        self._position = Position(title=title, slides=list(slides), trials=trials)
        self._begin_afresh()
        self._keep()

    def pause(self) -> None:
        if self.position.slide:
            self._interrupt()
            self._position.paused = True
            self._keep()

    def resume(self) -> None:
        """Go on, which also answers the alerts that led to the pause."""
        self.position.paused, self._position.alerts, self._failures = False, [], 0
        self._keep()

    def skip(self, key: str) -> None:
        """Pass over a text or a form; of anything else, all that belongs to it and its ratings."""
        if not (slide := self._clicked(key)):
            return
        if slide.kind in ("instruction", "questions", "check"):
            self._next()
        else:
            self._abandon(slide)

    def end_early(self, key: str) -> None:
        """End a rest or a task now, and use what it has given."""
        slide, at = self._clicked(key), self._position
        if slide and slide.kind == "task" and self._marking.unit == slide.unit:
            self._marking.break_off(slide, abandoned=False)
            self._marking.unfinished = False
            parts = enumerate(at.slides)
            at.place = max(n for n, one in parts if (one.kind, one.unit) == ("task", slide.unit))
            self._next()
        elif slide and slide.kind == "rest" and self._marking.shown_s is not None:
            self.done(key)
        elif slide:
            self._abandon(slide)

    def stop(self) -> None:
        if slide := self.position.slide:
            self._marking.break_off(slide, abandoned=True)
            self._position.slides, self._outcome = [], f"{self._position.title}: stopped."
            self._keep()

    def dismiss_alerts(self) -> None:
        self.position.alerts, self._ended_s = [], inf
        self._keep()

    # What the participant's page reports

    def admit(self, page: str, *, relieve: bool = False) -> bool:
        """Note that a page is in full screen, and say whether it is the one in charge."""
        if relieve and self._pages.in_charge not in (None, page):
            self.leave(self._pages.in_charge)
        return self._pages.admit(page)

    def leave(self, page: str | None) -> None:
        """The page was closed, reloaded or hidden. A task goes on; anything else begins again."""
        if page == self._pages.in_charge:
            self._pages.in_charge = None
            if self.position.slide and not self._marking.in_phase:
                self._interrupt()

    def shown(self, key: str, rect: Rect | None = None) -> None:
        slide = self._present(key)
        if slide is None or self._position.paused:
            return
        if self._marking.shown_s is None:
            self._marking.begin(slide, rect, self._position.elapsed_s)
        elif slide.kind in ("clip", "grey"):  # drawn a second time, after a report was lost
            self._interrupt()

    def done(self, key: str, answers: Mapping[str, float] | None = None) -> None:
        """Go on from the present slide. Questions that come with no answers were skipped."""
        if (slide := self._present(key)) is None:
            return
        if slide.questions:
            if answers:
                self._marking.rate(slide, answers)
        elif self._marking.shown_s is not None:
            self._marking.end(slide)
        elif slide.on_shown:  # its beginning was never marked
            return self._interrupt()
        if slide.kind == "rest" and (why := self._marking.clean.in_vain(slide.fields["clean_s"])):
            self._alert(why)
        if slide.clip:
            self._failures = 0
        self._next()

    def checked(self, key: str, faults: Mapping[str, str]) -> None:
        """Take the browser's trial of every clip. The operator decides whether to go on."""
        slide, at = self._present(key), self._position
        if slide is None or slide.kind != "check":
            return
        bad = {s.unit: s.clip.name for s in at.slides if s.clip and s.clip.name in faults}
        if bad:
            some = "; ".join(f"{name} {faults[name]}" for name in sorted(set(bad.values()))[:5])
            self._alert(
                f"The participant's browser cannot play {len(bad)} of the clips: {some}. Stop and "
                "convert them with ffmpeg, or resume to go on without them."
            )
            at.leave_out(bad)
            at.paused = True
        self._next()

    def failed(self, key: str, why: str) -> None:
        """Go past a clip that did not play. After two in a row, wait for the operator."""
        if (slide := self._present(key)) and slide.clip:
            self._alert(f"The trial with {slide.clip.name} was left out: the clip {why}.")
            self._failures += 1
            self._position.paused = self._failures > 1
            self._abandon(slide)

    # The position

    def _follow_session(self) -> None:
        """Take up what a new session remembers: nothing, unless it is a resumed one."""
        if self._session is self._live.session:
            return
        self._session = self._live.session
        self._begin_afresh()
        try:
            self._position = at = Position.model_validate(self._live.state.get(_KEPT, {}))
        except ValidationError:
            self._position = at = Position(alerts=["The protocol's position could not be read."])
        if slide := at.slide:
            at.paused = True
            at.alerts.append(f"{at.title} was interrupted at “{slide.label}”, and is paused.")
            if slide.questions and slide.on_done and slide.on_done.trial:
                at.skip_unit()  # its clip is in the last recording, which a rating cannot reach
                at.alerts.append(f"Trial {slide.unit} stays without its ratings.")
            elif not slide.questions:
                at.rewind()

    def _begin_afresh(self) -> None:
        self._marking = Marking(self._live)
        self._outcome, self._failures = "", 0
        self._clicked_s, self._ended_s = -inf, inf
        self._baselines_before = self._live.session.engine.person.baselines

    def _keep(self) -> None:
        kept = self._position.model_dump(mode="json", exclude_none=True)
        self._live.state[_KEPT] = kept | {"elapsed_s": round(self._elapsed_s(), 1)}

    def _present(self, key: str) -> Slide | None:
        return self.position.slide if key == self.position.key else None

    def _clicked(self, key: str) -> Slide | None:
        """The slide that the operator means. The second half of a double click means none."""
        slide, now_s = self._present(key), self._live.clock()
        if slide is None or now_s - self._clicked_s < DOUBLE_CLICK_S:
            return None
        self._clicked_s = now_s
        return slide

    def _next(self) -> None:
        self._position.go_to(self._position.place + 1)
        self._moved()

    def _moved(self) -> None:
        self._marking.forget_slide()
        if self._position.slide is None:
            self._outcome, self._position.paused = f"{self._position.title}: finished.", False
            self._ended_s = self._live.session.now_s()
        self._keep()

    def _elapsed_s(self) -> float:
        return self._position.elapsed_s + self._marking.shown_for_s

    def _require_idle(self) -> None:
        if self.position.slide:
            raise MonitorError(f"{self._position.title} is still running.", "Stop it first.")

    def _tick(self) -> None:
        """Notice a page that went without a word, and keep a task's time while it is away."""
        self._loop.call_later(TICK_S, self._tick)
        if self._pages.tick():
            self.leave(self._pages.in_charge)
        at = self.position
        if self._marking.in_phase and self._pages.silent_s > AWAY_S:
            self._interrupt()
        elif at.slide and at.slide.kind == "task" and self._marking.shown_s is not None:
            if self._elapsed_s() >= at.slide.fields["duration_s"]:
                self.done(at.key)
            elif self._elapsed_s() > self._live.state[_KEPT]["elapsed_s"] + 1:
                self._keep()

    def _interrupt(self) -> None:
        """Close what is open, and stand where it can go on: a task with the time it has left."""
        at, slide = self._position, self._position.slide
        assert slide
        if slide.kind == "task":
            at.elapsed_s = self._elapsed_s()
        self._marking.break_off(slide, abandoned=False)
        if not slide.questions:  # answers that are on their way still count
            at.rewind()
        self._keep()

    def _abandon(self, slide: Slide) -> None:
        self._marking.break_off(slide, abandoned=True)
        self._position.skip_unit()
        self._moved()

    # Rests and alerts

    def _alert(self, text: str) -> None:
        """Tell the operator now, and whoever reads the recording later."""
        log.warning("%s", text)
        self._position.alerts.append(text)
        self._live.mark(Marker(event="note", text=text[:MAX_TEXT_CHARS]))

    def _if_in_vain(self) -> str:
        """Tell of a calibration that failed, or an earlier one would pass for it."""
        session, at = self._live.session, self._position
        kinds = {slide.kind for slide in at.slides} & {"rest", "grey"}
        settled = at.slide is None and session.now_s() > self._ended_s + SETTLED_S
        unchanged = settled and session.engine.person.baselines == self._baselines_before
        if not (kinds and unchanged) or at.alerts:
            return ""
        if "grey" in kinds:
            return (
                "The pupil did not follow the grey steps, so they changed nothing. Check that "
                "the eyes are tracked and on the screen, and redo them."
            )
        return "The rest gave too little clean signal and changed nothing. Check the signals."

    def _count_clean_second(self, message: Message, payload: bytes) -> None:
        """Count toward a rest's end: each sent signal has enough, or the engine's limit nears."""
        if message["kind"] != "signals":
            return
        slide, shown_s, clean = self.position.slide, self._marking.shown_s, self._marking.clean
        if slide is None or slide.kind != "rest" or shown_s is None:
            return
        if message["t"] >= shown_s + 1:
            clean.add_second(sensor_states(self._live.session))
        if clean.reached(slide.fields["clean_s"]) or message["t"] >= shown_s + LONGEST_S:
            # Not at once: the engine is in the middle of giving this message.
            self._loop.call_soon(self.done, self._position.key)
