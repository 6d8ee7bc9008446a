"""A rest's count of clean seconds, which decides when it ends and whose baseline it replaces."""

from collections import Counter
from collections.abc import Mapping

from monitor.contract.markers import Marker
from monitor.contract.roles import SIGNALS

COUNTED = ("eda", "pulse", "pupil", "face")  # the signals that a rest gives a baseline for
MIN_SHARE = 0.5  # of the clean seconds that were asked for; less must not replace a baseline
ALWAYS_ENOUGH_S = 60.0


class CleanSeconds(Counter[str]):
    """By signal, for those that are sent."""

    def add_second(self, states: Mapping[str, str]) -> None:
        for signal, state in states.items():
            if signal in COUNTED and state != "absent":
                self[signal] += state == "good"

    def reached(self, wanted_s: float) -> bool:
        return bool(self) and min(self.values()) >= wanted_s

    def end_marker(self, wanted_s: float) -> Marker:
        """The rest's end. It counts only for the sensors that gave enough."""
        enough = {SIGNALS[name].sensor for name, s in self.items() if s >= _needed_s(wanted_s)}
        if not enough:
            return Marker(event="baseline_end", completed=False)
        return Marker(event="baseline_end", baseline_for=sorted(enough))

    def in_vain(self, wanted_s: float) -> str:
        """What to tell the operator of the sensors that gave too little, if any did."""
        counted = self.end_marker(wanted_s).baseline_for or []
        enough = f"{_needed_s(wanted_s):g} clean seconds"
        if not counted:
            return f"The rest changed nothing: no sensor gave {enough}. Check the signals; redo it."
        if poor := sorted({SIGNALS[name].sensor for name in self} - set(counted)):
            return f"The rest changed nothing for the {' and '.join(poor)}, with under {enough}."
        return ""


def _needed_s(wanted_s: float) -> float:
    return min(MIN_SHARE * wanted_s, ALWAYS_ENOUGH_S)


def when_taken(baselines: Mapping[str, Mapping[str, float]]) -> dict[str, dict[str, float | None]]:
    """The date and length of each calibration that has them, under a name like "wrist rest"."""
    return {
        f"{sensor} {kind}": {"unix": baseline.get(f"taken_{kind}_unix"), "seconds": seconds}
        for sensor, baseline in baselines.items()
        for kind in ("rest", "light")
        if (seconds := baseline.get(f"taken_{kind}_s"))
    }
