"""The wrist as the engine sees it: its signal stages, their conditions, and a resting baseline."""

from collections.abc import Mapping

import numpy as np

from monitor.contract.streams import Floats
from monitor.dsp.windows import Windows
from monitor.sensors.eda.activity import SkinActivity
from monitor.sensors.eda.baseline import SkinBaseline, activity
from monitor.sensors.eda.conductance import RATE_HZ, Eda
from monitor.sensors.heart.camera import camera_condition
from monitor.sensors.heart.sources import rate_sources
from monitor.sensors.heart.stages import Heart
from monitor.sensors.motion.movement import Motion
from monitor.sensors.motion.steps import Steps
from monitor.sensors.sensor import Baseline, Condition, latest
from monitor.sensors.temperature.warmth import Temperature
from monitor.sensors.wrist.conditions import MOTION_RINGS, conditions

REST_STEP_S = 10.0
MIN_REST_S = 10.0  # of clean signal


class Wrist:
    """Skin, heart, temperature and motion, also from a chest strap or finger electrodes."""

    def __init__(self) -> None:
        self._eda, heart, warmth, steps = Eda(), Heart(), Temperature(), Steps()
        axes = {role: Motion(role) for role in MOTION_RINGS}
        self._usual, self._activity = SkinBaseline(self._eda.ring), SkinActivity(self._eda.ring)
        self._push = {
            "eda": self._push_eda,
            **heart.pushes,
            "temperature": warmth.push,
            **{role: stage.push for role, stage in axes.items()},
            "steps": steps.push,
        }
        self.roles = tuple(self._push)
        self.rings = {
            "eda": self._eda.ring,
            "responses": self._eda.responses,
            "usual_skin": self._usual.ring,
            "skin_activity": self._activity.ring,
            **heart.rings,
            "temperature": warmth.ring,
            **{role: stage.ring for role, stage in axes.items()},
            "steps": steps.ring,
        }
        # A camera's pulse does not show that a band is worn, and is too unsure for a baseline.
        self._worn = {name: ring for name, ring in self.rings.items() if name != "camera"}

    def push(self, role: str, t: Floats, values: Floats) -> None:
        self._push[role](t, values)

    def _push_eda(self, t: Floats, values: Floats) -> None:
        self._eda.push(t, values)
        self._usual.update()
        self._activity.update()

    def conditions(self, windows: Windows) -> Mapping[str, Condition]:
        found = conditions(self._worn, windows)
        if len(self.rings["camera"]):
            found["pulse"] = self._with_camera(found["pulse"], windows)
        return found

    def _with_camera(self, worn: Condition, windows: Windows) -> Condition:
        """The camera's condition where only it has a pulse, or no worn sensor is trying to."""
        camera = camera_condition(self.rings["camera"], windows)
        alone = (worn.reason == "no_signal") & np.isnan(latest(self.rings["rhythm"], windows, "t"))
        taken = alone | ((camera.reason == "") & ~np.isin(worn.reason, ("", "moving")))
        return Condition(*(np.where(taken, *pair) for pair in zip(camera, worn, strict=True)))

    def rest_baseline(self, rest: Windows, before: Baseline) -> Baseline:
        """The resting values, but no level of EDA: that changes with each fitting and offset."""
        ends = np.arange(rest.end[0], rest.start[0] + REST_STEP_S - 1e-6, -REST_STEP_S)
        if not len(ends):
            return before
        steps = rest.inside(ends[::-1], REST_STEP_S)
        usable = {name: state.reason == "" for name, state in conditions(self._worn, steps).items()}
        found = dict(before)

        skin = steps.whole(self.rings["eda"])
        cells = skin.count("phasic_us")[usable["eda"]].sum()
        if cells >= MIN_REST_S * RATE_HZ:
            total = skin.sum(lambda rows: activity(rows["phasic_us"]))[usable["eda"]].sum()
            found["eda_activity"] = float(total / cells)

        seconds = total = 0.0
        for name, chosen in rate_sources(self._worn, steps).items():
            span, taken = steps.whole(self.rings[name]), chosen & usable["pulse"]
            seconds += span.sum("clean_s")[taken].sum()
            total += span.sum(lambda rows: rows["hr_bpm"] * rows["clean_s"])[taken].sum()
        if seconds >= MIN_REST_S:
            found["hr_bpm"] = float(total / seconds)
        return found if found != before else before
