"""How active the skin is, second by second, against the whole recording so far."""

from monitor.signals.ring import Ring


class SkinActivity:
    def __init__(self, eda: Ring) -> None:
        self._eda = eda
        self.ring = Ring("eda", ("activity",))

    def update(self) -> None:
        """Read the rows that the EDA ring has gained."""
