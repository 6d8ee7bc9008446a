"""From a device's own time to the LSL clock.

A sample cannot arrive before it was taken, so the smallest arrival-minus-device time seen lately
is the best estimate of the offset. The offset in use glides toward that estimate: samples keep
their order and their spacing, whatever the radio's jitter, and a crystal's drift does not add up.
"""

import math

from monitor.contract.streams import Floats

REVIEW_S = 5.0  # long enough to hold one promptly delivered packet, even of the E4's slowest kind
GLIDE_S = 10.0  # time constant: 10 ms of error stretches a beat interval by only 0.1%
MAX_STRETCH = 0.05
STEP_S = 1.0  # late by this much for a whole review, samples were lost unnoticed: leave a gap


class DeviceClock:
    def __init__(self) -> None:
        self._offset_s = self._best_s = self._review_best_s = math.inf
        self._review_ends = math.inf
        self._arrival = self._device_s = -math.inf

    @property
    def started(self) -> bool:
        return self._offset_s < math.inf

    def settle(self, device_s: float, arrival: float) -> None:
        """Learn from a sample that is not sent, so that the offset may still jump."""
        self._observe(device_s, arrival)
        self._offset_s = self._best_s

    def stamps(self, device_s: Floats, arrival: float) -> Floats:
        """Learn from samples that arrived together, and give their LSL times."""
        newest_s = float(device_s.max())
        if not self.started:
            self.settle(newest_s, arrival)
        previous_s = self._device_s
        # Bounded by both clocks, so that a backlog which comes in a rush keeps its spacing.
        elapsed_s = min(newest_s - previous_s, arrival - self._arrival)
        self._observe(newest_s, arrival)
        error_s = self._best_s - self._offset_s
        if error_s > STEP_S:
            self._offset_s = self._best_s
        elif elapsed_s > 0:
            before_s = self._offset_s
            shift_s = max(error_s / GLIDE_S, -MAX_STRETCH) * min(elapsed_s, GLIDE_S)
            self._offset_s += shift_s
            share = ((device_s - previous_s) / (newest_s - previous_s)).clip(min=0)
            return device_s + before_s + shift_s * share
        return device_s + self._offset_s

    def place(self, device_s: Floats) -> Floats:
        """LSL times for samples that may be old, and so say nothing of the clock."""
        return device_s + self._offset_s

    def _observe(self, device_s: float, arrival: float) -> None:
        self._arrival, self._device_s = arrival, max(self._device_s, device_s)
        self._review_ends = min(self._review_ends, arrival + REVIEW_S)
        self._review_best_s = min(self._review_best_s, arrival - device_s)
        self._best_s = min(self._best_s, self._review_best_s)
        if arrival >= self._review_ends:
            self._best_s = self._review_best_s
            self._review_best_s = self._review_ends = math.inf
