"""How much the wrist moves, and how steadily."""

import numpy as np

from monitor.signals.ring import Ring
from monitor.signals.rolling import Tail
from monitor.signals.seconds import Seconds
from monitor.streams import ROLE_COLUMNS, Floats

RECENT_S = 30
CALM, BUSY = 3, 20  # places among those seconds, from the stillest up


class Motion:
    """`movement_g` is the spread of acceleration within each second, so gravity drops out.

    `calm_g` and `busy_g` are that of a calm and of a busy second among the last 30.
    """

    def __init__(self, role: str) -> None:
        self.ring = Ring(role, ("movement_g", "calm_g", "busy_g"))
        self._seconds = Seconds(len(ROLE_COLUMNS[role]))
        self._tail = Tail(RECENT_S - 1, 1)

    def push(self, t: Floats, values: Floats) -> None:
        if not (seconds := self._seconds.push(t, values)):
            return
        movement_g = np.sqrt(np.add.accumulate(seconds.variance, axis=1)[:, -1])
        (recent,) = np.fmax(self._tail.extended(movement_g), 0.0)
        ordered = np.sort(recent[np.arange(len(movement_g))[:, None] + np.arange(RECENT_S)])
        self.ring.append(
            seconds.t,
            seconds.at,
            movement_g=movement_g,
            calm_g=ordered[:, CALM],
            busy_g=ordered[:, BUSY],
        )
