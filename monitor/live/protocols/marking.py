"""The markers that one run of a protocol puts into one recording.

Whatever is begun here is also ended here, whether it ran its course or was broken off.
"""

from collections.abc import Mapping

from monitor.contract.markers import Marker, Rect
from monitor.live.protocols.rest import CleanSeconds
from monitor.live.protocols.screens import Slide
from monitor.live.shell import Live

BACKGROUND = 0.5  # the grey of static/css/screen.css
INSTANT_S = 0.01


class Marking:
    def __init__(self, live: Live) -> None:
        self._live = live
        self.shown_s: float | None = None  # since when the present slide has been on the screen
        self.in_phase = False
        self.unfinished = False  # the latest task has time left, though it may be paused
        self.clean = CleanSeconds()
        self.unit = ""  # the latest trial or task that this recording holds
        self._over_s = 0.0  # when the last slide of a task was over
        self._said_background = False

    @property
    def shown_for_s(self) -> float:
        return 0.0 if self.shown_s is None else self._live.session.now_s() - self.shown_s

    def begin(self, slide: Slide, rect: Rect | None, elapsed_s: float) -> None:
        """Mark that a slide is visible. Of a task's, `elapsed_s` have been seen before."""
        if not self._said_background:
            if self._live.session.engine.timeline.state.trial:  # the screen is ours now
                self._live.mark(Marker(event="trial_end"))
            self._say_background()
        self.shown_s = self._live.session.now_s()
        if slide.on_shown is None or self.in_phase:
            return
        fields: dict[str, object] = {"rect": rect}
        if slide.kind == "task" and (so_far_s := slide.fields["begins_s"] + elapsed_s):
            fields["resumed_at_s"] = round(so_far_s, 1)
        self._live.mark(slide.on_shown.model_copy(update=fields))
        self.in_phase = self.unfinished = slide.kind == "task"
        self.unit = slide.unit

    def end(self, slide: Slide) -> None:
        """Mark that a slide has run its course."""
        if slide.kind == "rest":
            self._live.mark(self.clean.end_marker(slide.fields["clean_s"]))
        elif slide.on_done:
            self._live.mark(slide.on_done)
            self.in_phase = self.unfinished = False
        if slide.kind == "task":
            self._over_s = self._live.session.now_s()

    def break_off(self, slide: Slide, *, abandoned: bool) -> None:
        """End what is open. Only a task that is not `abandoned` is of use as far as it went."""
        if self.in_phase or (abandoned and self.unfinished):
            self._live.mark(Marker(event="phase_end", completed=not abandoned))
            self.unfinished = not abandoned
        elif slide.kind == "grey" and self._said_background:
            self._say_background()
        elif slide.kind in ("clip", "rest") and slide.on_done and self.shown_s is not None:
            self._live.mark(slide.on_done.model_copy(update={"completed": False}))
        if slide.kind == "task" and self.shown_s is not None:
            self._over_s = self._live.session.now_s()
        self.in_phase = False
        self.forget_slide()

    def forget_slide(self) -> None:
        self.shown_s = None
        self.clean.clear()

    def rate(self, slide: Slide, answers: Mapping[str, float]) -> None:
        rating, session = slide.rating(answers), self._live.session
        if rating.phase and self.unit != slide.unit:
            # The task is in the recording before a restart. An instant of it holds its ratings.
            begin = Marker(event="phase", name=rating.phase)
            session.command(begin, self._live.clock() - INSTANT_S)
            self._live.mark(Marker(event="phase_end"))
            self.unit, self._over_s = slide.unit, session.now_s()
        if rating.phase:
            rating = rating.model_copy(update={"asked_s_ago": session.now_s() - self._over_s})
        self._live.mark(rating)

    def _say_background(self) -> None:
        """Mark the background's brightness, which also abandons unfinished grey steps."""
        self._said_background = True
        self._live.mark(Marker(event="context", brightness=BACKGROUND))
