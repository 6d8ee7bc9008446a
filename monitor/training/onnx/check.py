"""Checks, before a graph is written, that ONNX Runtime gives what its source framework gave."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from monitor.errors import MonitorError
from monitor.store.bundles import open_session

Tensors = Mapping[str, NDArray[Any]]


def check_export(
    graph: bytes, tensors: Tensors, expected: Tensors, tolerance: float = 1e-4
) -> None:
    feed = {name: np.asarray(tensor, dtype=np.float32) for name, tensor in tensors.items()}
    results = open_session(graph).run(list(expected), feed)
    for (name, wanted), given in zip(expected.items(), results, strict=True):
        worst = np.abs(given - wanted).max() if given.shape == wanted.shape else np.inf
        if not worst <= tolerance:
            raise MonitorError(
                f"The exported graph's `{name}` differs from the fitted model's by {worst:.2g}, "
                "so nothing was written. Please report this, with the recipe."
            )
