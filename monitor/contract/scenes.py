"""What was on the screen, and in what room, at any recent time."""

from dataclasses import dataclass

import numpy as np

from monitor.contract.markers import Clip, Hulls, Rect
from monitor.contract.streams import Floats, Ints


@dataclass(frozen=True, eq=False)
class Scene:
    """What is shown, and in what room, from the marker that began it until the next."""

    start_s: float = -np.inf  # when the clip's first frame appeared
    emotion: str | None = None
    brightness: float | None = None  # if None, a clip's own frames give it
    clip: Clip | None = None
    regions: Hulls | None = None  # an agent's face, in place of a clip's
    rect: Rect = (0.0, 0.0, 1.0, 1.0)  # where on the screen the clip or the regions sit
    background: float | None = None  # brightness of the screen around `rect`
    room_lux: float | None = None
    room_temp_c: float | None = None


class Scenes:
    """The recent scenes, as a step function of time.

    The engine feeds a sample to the signal stages only after every marker before it, so stages
    may look up any time up to their newest sample.
    """

    def __init__(self, first: Scene | None = None) -> None:
        self.shown = [first or Scene()]
        self._from_s = np.array([-np.inf])

    def show(self, from_s: float, scene: Scene) -> None:
        self.shown.append(scene)
        self._from_s = np.append(self._from_s, from_s)

    def index(self, t: Floats) -> Ints:
        """The place in `shown` of the scene that held just before each time."""
        return np.maximum(self._from_s.searchsorted(t) - 1, 0)

    def trim(self, before_s: float) -> None:
        if first := int(self.index(np.array([before_s]))[0]):
            self.shown, self._from_s = self.shown[first:], self._from_s[first:]
