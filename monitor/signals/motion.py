"""How much the wrist moves."""

import numpy as np

from monitor.signals.ring import Ring
from monitor.signals.seconds import Seconds
from monitor.streams import ROLE_COLUMNS, Floats


class Motion:
    """`movement_g` is the spread of acceleration within each second, so gravity drops out."""

    def __init__(self, role: str) -> None:
        self.ring = Ring(role, ("movement_g",))
        self._seconds = Seconds(len(ROLE_COLUMNS[role]))

    def push(self, t: Floats, values: Floats) -> None:
        if seconds := self._seconds.push(t, values):
            self.ring.append(seconds.t, seconds.at, movement_g=np.sqrt(sum(seconds.variance.T)))
