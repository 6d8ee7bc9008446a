"""Lead the participant's screen through a protocol.

The place is kept here, so a reloaded page goes on where it was. The page says when a screen became
visible and when it was over; the markers are made here.
"""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from monitor.contract.markers import Marker, Rect
from monitor.contract.messages import Message
from monitor.engine.timeline import LONGEST_S
from monitor.errors import MonitorError
from monitor.live.health import sensor_states
from monitor.live.protocols.screens import TLX, Slide
from monitor.live.shell import Live

BACKGROUND = 0.5  # the grey of static/css/screen.css
WATCHED_S = 2.0  # an open page asks more often than this
SETTLED_S = 5.0  # by then the engine has had every sensor's last samples
COUNTED = ("eda", "pulse", "pupil", "face")  # the signals that a rest gives a baseline for


class Presenter:
    """Shows a protocol's slides in turn, and sends their markers."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._session = live.session
        self._screens: Sequence[Slide] = ()
        self._place = 0
        self._run = self._title = self._outcome = ""
        self._shown_s: float | None = None
        self._clean: Counter[str] = Counter()
        self._trials = 0
        self._said_background = False
        self._ended_s = inf
        self._baselines_before: object = None
        self.watched_at = -inf
        live.local.listeners.append(self._count_clean_second)

    @property
    def screen(self) -> Slide | None:
        if self._session is not self._live.session:  # another person has sat down
            self._session, self._screens, self._outcome = self._live.session, (), ""
            self._trials = self._place = 0
        return self._screens[self._place] if self._place < len(self._screens) else None

    @property
    def key(self) -> str:
        """Names the present screen, so that a late or repeated report changes nothing."""
        return f"{self._run}-{self._place}"

    @property
    def next_trial(self) -> int:
        """The next trial's number. They go on through a session, so no rating fits two trials."""
        self._require_idle()
        return self._trials + 1

    def view(self) -> dict[str, Any]:
        shown = None
        if screen := self.screen:
            about = {"kind": screen.kind, "key": self.key, "label": screen.label}
            shown = {**screen.fields, **about, "questions": screen.questions}
        return {
            "title": self._title,
            "screen": shown,
            "screen_open": time.monotonic() - self.watched_at < WATCHED_S,
            "done": self._place,
            "total": len(self._screens),
            "clean": dict(self._clean),
            "outcome": self._outcome,
            "warning": self._if_in_vain(),
        }

    def start(self, title: str, screens: Sequence[Slide]) -> None:
        self._require_idle()
        self._title, self._screens, self._run = title, screens, secrets.token_hex(4)
        self._outcome, self._said_background = "", False
        self._baselines_before = self._live.session.engine.person.baselines
        self._go_to(0)

    def shown(self, key: str, rect: Rect | None = None) -> None:
        screen = self.screen
        if screen is None or key != self.key:
            return
        if screen.kind == "grey" and self._shown_s is not None:
            return self._restart_grey_steps()
        if not self._said_background:
            if self._live.session.engine.timeline.state.trial:  # the screen is ours now
                self._live.mark(Marker(event="trial_end"))
            self._say_background()
        self._shown_s = self._live.session.now_s()
        self._clean.clear()
        if screen.on_shown:
            self._live.mark(screen.on_shown.model_copy(update={"rect": rect}))

    def done(self, key: str, answers: Mapping[str, float] | None = None) -> None:
        """Go on from the present screen. Questions that come with no answers were skipped."""
        screen, was_shown = self.screen, self._shown_s is not None
        if screen is None or key != self.key:
            return
        marker = screen.on_done if was_shown else None
        if screen.questions:
            marker = _rating(screen, answers) if answers else None
        # A clip that nobody saw is not rated.
        self._go_to(self._place + (2 if screen.clip and not was_shown else 1))
        if marker:
            self._live.mark(marker)
        if self.screen is None:
            self._outcome = f"{self._title}: finished."
            self._ended_s = self._live.session.now_s()

    def stop(self, why: str = "stopped.") -> None:
        if (screen := self.screen) is None:
            return
        if screen.clip and screen.on_done and self._shown_s is not None:
            self._live.mark(screen.on_done)
        if screen.kind == "task":
            self._live.mark(Marker(event="phase", name="pause"))
        if screen.kind in ("rest", "grey"):
            self._say_background()
        self._screens, self._outcome = (), f"{self._title}: {why}"

    def _if_in_vain(self) -> str:
        """Tell of a calibration that failed, or an earlier one would pass for it."""
        session = self._live.session
        calibrated = any(screen.kind in ("rest", "grey") for screen in self._screens)
        settled = self.screen is None and session.now_s() > self._ended_s + SETTLED_S
        if calibrated and settled and session.engine.person.baselines == self._baselines_before:
            if self._screens[-1].kind == "grey":
                return (
                    "The pupil did not follow the grey steps, so they changed nothing. Check that "
                    "the eyes are tracked and on the screen, and redo them."
                )
            return (
                "It gave too little clean signal and changed nothing. Check the signals; redo it."
            )
        return ""

    def _require_idle(self) -> None:
        if self.screen:
            raise MonitorError(f"{self._title} is still running. Stop it first.")

    def _go_to(self, place: int) -> None:
        self._place, self._shown_s = place, None
        self._clean.clear()
        self._trials += bool(self.screen and self.screen.clip)

    def _restart_grey_steps(self) -> None:
        """Begin the grey steps again: the page was away, and the screen may have shown anything."""
        self._say_background()
        self._run = secrets.token_hex(4)
        place = self._place
        while place and self._screens[place - 1].kind == "grey":
            place -= 1
        self._go_to(place)

    def _say_background(self) -> None:
        """Mark the background's brightness, which also abandons unfinished grey steps."""
        self._said_background = True
        self._live.mark(Marker(event="context", brightness=BACKGROUND))

    def _count_clean_second(self, message: Message, payload: bytes) -> None:
        """Count toward a rest's end: each sent signal has enough, or the engine's limit nears."""
        if message["kind"] != "signals" or self._shown_s is None:
            return
        screen = self.screen
        if screen is None or screen.kind != "rest" or message["t"] < self._shown_s + 1:
            return
        for signal, state in sensor_states(self._live.session).items():
            if signal in COUNTED and state != "absent":
                self._clean[signal] += state == "good"
        enough = self._clean and min(self._clean.values()) >= screen.fields["clean_s"]
        if enough or message["t"] - self._shown_s >= LONGEST_S:
            # Not at once: the engine is in the middle of giving this message.
            asyncio.get_running_loop().call_soon(self.done, self.key)


def _rating(screen: Slide, answers: Mapping[str, float]) -> Marker:
    scales = {q.name: range(q.lowest, q.highest + 1) for q in screen.questions}
    if answers.keys() != scales.keys() or any(v not in scales[k] for k, v in answers.items()):
        raise MonitorError(f"Answer each of {', '.join(scales)} with a point on its scale.")
    assert screen.on_done
    return screen.on_done.model_copy(
        update={"tlx": answers} if screen.questions is TLX else answers
    )
