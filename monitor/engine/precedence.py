"""When one of a lab's own models has precedence over those that could stand in for it.

Two models never share a scale, so an estimate that alternates between them jumps. A short gap in
the preferred model's answers is therefore left as a gap. After a long one it must prove steady.
"""

from math import inf

PATIENCE_S = 20.0  # a longer gap hands over to the next model
RETURN_S = 120.0  # without such a gap, before the model takes over again


class Precedence:
    """Follows one model's answers, moment by moment."""

    def __init__(self) -> None:
        self._silent_since_s: float | None = None
        self._leads_from_s: float | None = None  # None until its first answer

    def leads(self, t: float, answers: bool) -> bool:
        """Whether the moment `t` is this model's, even if it has no answer for it."""
        if self._leads_from_s is None and not answers:
            return False
        if self._leads_from_s is None:
            self._leads_from_s = t
        if answers:
            self._silent_since_s = None
            self._leads_from_s = min(self._leads_from_s, t + RETURN_S)
        elif self._silent_since_s is None:
            self._silent_since_s = t
        elif t - self._silent_since_s >= PATIENCE_S:
            self._leads_from_s = inf
        return t >= self._leads_from_s
