"""Signals that a data set stores as bare samples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.contract.streams import Floats


def sampled(values: NDArray[Any], rate_hz: float) -> tuple[Floats, Floats]:
    """Stamps and columns for samples that began at zero and came at a steady rate."""
    return np.arange(len(values)) / rate_hz, values.astype(np.float64).reshape(len(values), -1)
