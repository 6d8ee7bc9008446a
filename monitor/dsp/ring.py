"""The ring buffer that holds a signal stage's recent output.

Every row has two times. `t` is when it happened. `at` is the stamp of the input sample that made
it known, so `at - t` is the stage's look-ahead. A window that ends at T sees only rows with
`at < T`, whatever else has arrived by then: that is why output does not depend on chunking, and
why no window ever waits for a look-ahead.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from monitor.contract.streams import Floats

HISTORY_S = 660.0  # how far back a window may reach


class Ring:
    """Recent rows in named, contiguous float64 columns, in rising order of both `t` and `at`."""

    def __init__(self, role: str, columns: Sequence[str]) -> None:
        self.role = role  # the input whose stamps `at` refers to
        self.columns = ("t", "at", *columns)
        self._index = {name: i for i, name in enumerate(self.columns)}
        self._data = np.empty((len(self.columns), 64))
        self._first = self._stop = 0
        self.total = 0  # rows ever appended

    def __len__(self) -> int:
        return self._stop - self._first

    def __getitem__(self, column: str) -> Floats:
        """A view of one column, good until the next `append`."""
        return self._data[self._index[column], self._first : self._stop]

    def append(self, t: Floats, at: ArrayLike, **columns: ArrayLike) -> None:
        count = len(t)
        if self._stop + count > self._data.shape[1]:
            kept = len(self)
            grown = np.empty((len(self.columns), (kept + count) * 3 // 2 + 64))
            grown[:, :kept] = self._data[:, self._first : self._stop]
            self._data, self._first, self._stop = grown, 0, kept
        rows = self._data[:, self._stop : self._stop + count]
        rows[0], rows[1] = t, at
        for i, name in enumerate(self.columns[2:], start=2):
            rows[i] = columns[name]
        self._stop += count
        self.total += count

    def trim(self, before_s: float) -> None:
        self._first += int(self["t"].searchsorted(before_s))

    def since(self, total: int) -> dict[str, Floats]:
        """Copies of the rows still held that were appended after the first `total`."""
        first = max(self._first, self._stop - (self.total - total))
        return {name: self._data[i, first : self._stop].copy() for name, i in self._index.items()}
