"""What the markers so far add up to: trials, scenes, ratings and calls for calibration.

A marker has two times, like a ring's row. Its own stamp `t` cuts trials and baselines. It takes
effect from `at`, which is later only if it arrived after the engine had passed `t`. So nothing
waits for markers, and a late one still measures the right stretch of signal.
"""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from monitor.config.study import Study
from monitor.contract.markers import Clip, Marker, Rect, clip_key
from monitor.contract.scenes import Scene, Scenes
from monitor.engine.person import Person
from monitor.engine.ratings import Ratings

GRACE_S = 10.0  # a marker that comes later than this counts as this late
LONGEST_S = 600.0  # of a trial or a rest, only so much is used
REMEMBERED_TRIALS = 2000  # for ratings that come after later trials
WHOLE_SCREEN: Rect = (0.0, 0.0, 1.0, 1.0)


class Moment(NamedTuple):
    """One estimate to make: for `[start, t)`, as things stood at `at`."""

    at: float
    start: float
    t: float
    scene: Scene
    ratings: Ratings
    trial: str | None = None


class CalibrationRequest(NamedTuple):
    kind: Literal["rest", "light", "neutral"]
    edges_s: list[float]  # of one window, or of the grey steps
    brightness: list[float]
    sensors: Sequence[str] | None = None  # those that a rest is for, if not all


@dataclass(frozen=True)
class State:
    """What the markers add up to at one time."""

    scene: Scene
    ratings: Ratings
    trial: Moment | None = None  # the open one


class Timeline:
    def __init__(self, study: Study, person: Person, clips: Mapping[str, Clip]) -> None:
        self._study, self._clips = study, clips
        self._between_trials = Scene(
            brightness=study.screen.brightness,
            background=study.screen.brightness,
            room_lux=_first(person.room_lux, study.room.lux),
            room_temp_c=_first(person.room_temp_c, study.room.temp_c),
        )
        self.scenes = Scenes(self._between_trials)
        self.ended: list[Moment] = []  # trials, until the engine has taken them
        self._states = [State(self._between_trials, person.ratings)]
        self._changed_at: list[float] = []
        self._emotions: OrderedDict[str, str | None] = OrderedDict()
        self._trials = 0
        # A trial that was rated before it began, and the ratings without that one.
        self._rated_early: tuple[str, Ratings] | None = None
        self._rest_from_s: float | None = None
        self._grey_steps: list[tuple[float, float]] = []

    @property
    def state(self) -> State:
        return self._states[-1]

    def state_before(self, at: float) -> State:
        return self._states[bisect_left(self._changed_at, at)]

    def mark(self, marker: Marker, t: float, at: float) -> CalibrationRequest | None:
        """Take markers in rising order of `at`."""
        t = max(t, at - GRACE_S)
        before = self.state
        trial, ratings, calibration = before.trial, before.ratings, None
        self._note_surroundings(marker, t)
        if trial and marker.event in ("trial_start", "trial_end"):
            calibration, trial = self._end(trial, t, at), None
        if marker.event == "trial_start":
            trial = self._begin(marker, t, at)
        elif marker.event == "rating":
            if marker.trial and marker.trial not in self._emotions and not self._rated_early:
                self._rated_early = marker.trial, ratings
            ratings = ratings.learned(marker, self._rated_emotion(marker))
        elif marker.event.startswith(("baseline", "light")):
            calibration = self._calibrate(marker, t)
        if marker.completed is False:  # what was broken off must not replace a good calibration
            calibration = None

        scene = trial.scene if trial else self._between_trials
        if self._grey_steps and not trial:
            scene = replace(scene, clip=None, brightness=self._grey_steps[-1][1])
        if scene is not before.scene:
            self.scenes.show(at, scene)
        self._states.append(State(scene, ratings, trial))
        self._changed_at.append(at)
        return calibration

    def trim(self, before_s: float) -> None:
        old = bisect_left(self._changed_at, before_s)
        del self._changed_at[:old], self._states[:old]
        self.scenes.trim(before_s)

    def _note_surroundings(self, marker: Marker, t: float) -> None:
        """Keep the room, and the screen between trials, as last reported."""
        scene = self._between_trials
        if marker.room_lux is not None:
            scene = replace(scene, room_lux=marker.room_lux)
        if marker.room_temp_c is not None:
            scene = replace(scene, room_temp_c=marker.room_temp_c)
        if marker.brightness is not None and marker.event not in ("trial_start", "light_step"):
            scene = replace(scene, brightness=marker.brightness, background=marker.brightness)
        self._between_trials = scene
        if marker.event == "context":
            self._between_trials = self._showing(marker, t)
            if marker.brightness is not None:  # grey steps that were still open are given up
                self._grey_steps = []

    def _showing(self, marker: Marker, t: float) -> Scene:
        clip = self._clips.get(clip_key(marker.stimulus)) if marker.stimulus else None
        around = self._between_trials
        return replace(
            around,
            start_s=t,
            emotion=marker.emotion or (clip.emotion if clip else None),
            brightness=_first(marker.brightness, None if clip else around.background),
            clip=clip,
            regions=marker.regions,
            rect=marker.rect or (self._place(clip) if clip else WHOLE_SCREEN),
        )

    def _place(self, clip: Clip) -> Rect:
        if self._study.stimuli.rect:
            return self._study.stimuli.rect
        screen = self._study.screen
        wider = (clip.width_px / clip.height_px) / (screen.width_cm / screen.height_cm)
        width, height = min(wider, 1.0), min(1 / wider, 1.0)
        return ((1 - width) / 2, (1 - height) / 2, width, height)

    def _begin(self, marker: Marker, t: float, at: float) -> Moment:
        self._trials += 1
        self._grey_steps = []
        name = marker.trial or str(self._trials)
        scene = self._showing(marker, t)
        self._emotions[name] = scene.emotion
        self._emotions.move_to_end(name)
        if len(self._emotions) > REMEMBERED_TRIALS:
            self._emotions.popitem(last=False)
        # Ratings are frozen here, so a trial's estimate can never use its own.
        early, self._rated_early = self._rated_early, None
        return Moment(
            at, t, t, scene, early[1] if early and early[0] == name else self.state.ratings, name
        )

    def _end(self, trial: Moment, t: float, at: float) -> CalibrationRequest | None:
        start = min(max(trial.start, t - LONGEST_S), t)
        self.ended.append(trial._replace(at=at, start=start, t=t))
        return (
            CalibrationRequest("neutral", [start, t], [])
            if trial.scene.emotion == "neutral"
            else None
        )

    def _rated_emotion(self, marker: Marker) -> str | None:
        """The rated emotion: with no trial, what an agent shows now, or else the last trial's."""
        if marker.emotion or marker.trial:
            return marker.emotion or self._emotions.get(marker.trial or "")
        return self.state.scene.emotion or next(reversed(self._emotions.values()), None)

    def _calibrate(self, marker: Marker, t: float) -> CalibrationRequest | None:
        if marker.event == "baseline_start":
            self._rest_from_s = t
        elif marker.event == "baseline_end" and self._rest_from_s is not None:
            start, self._rest_from_s = self._rest_from_s, None
            edges_s = [min(max(start, t - LONGEST_S), t), t]
            return CalibrationRequest("rest", edges_s, [], marker.baseline_for)
        elif marker.event == "light_step" and marker.brightness is not None:
            self._grey_steps = [*self._recent_steps(t), (t, marker.brightness)]
        elif marker.event == "light_end":
            steps, self._grey_steps = self._recent_steps(t), []
            if steps:
                return CalibrationRequest(
                    "light", [*(s for s, _ in steps), t], [b for _, b in steps]
                )
        return None

    def _recent_steps(self, t: float) -> list[tuple[float, float]]:
        return [step for step in self._grey_steps if t - LONGEST_S <= step[0] < t]


def _first(*values: float | None) -> float | None:
    return next((value for value in values if value is not None), None)
