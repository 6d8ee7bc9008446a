"""LSL's measurements of a source's clock against the recorder's, as a file holds them."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from monitor.contract.streams import Floats, Ints
from monitor.xdf.clocks.stamp_survey import JUMP_S, Runs, Trail, median

_SMOOTHED_OVER = 5  # measurements; LabRecorder takes one every 5 s
_REACH_S = 30.0  # stamps this near to an epoch's measurements may belong to it
_MAX_EPOCHS = 50


@dataclass(frozen=True)
class Epoch:
    """The measurements between two resets of the source's clock."""

    bytes: Ints
    at_s: Floats
    offset_s: Floats

    def offset_at(self, stamps: Floats) -> Floats:
        """The offset, held level past the ends: a slope, carried far, moves data by minutes."""
        return np.interp(stamps, self.at_s, self.offset_s)


def epochs(table: Floats) -> list[Epoch]:
    """Split rows of place, time and offset into epochs. After a failed query they hold junk."""
    table = table[(np.abs(table) < 1e15).all(axis=1)]
    cuts = np.flatnonzero((np.diff(table[:, 1]) < 0) | (np.abs(np.diff(table[:, 2])) > JUMP_S))
    groups: list[list[Floats]] = []
    for piece in np.split(table, cuts + 1) if len(table) else ():
        for group in groups[: -_MAX_EPOCHS - 1 : -1]:
            _, step_s, change_s = piece[0] - group[-1][-1]
            if step_s >= 0 and abs(change_s) <= JUMP_S:
                group.append(piece)
                break
        else:
            groups.append([piece])
    found = [_epoch(np.concatenate(group)) for group in groups]
    return sorted(found, key=lambda epoch: -len(epoch.at_s))[:_MAX_EPOCHS]


def epoch_of_runs(runs: Runs, found: list[Epoch]) -> Ints:
    """For each run, the epoch whose times fit it, and of those the nearest in the file."""
    best = np.zeros(len(runs.first), dtype=np.int64)
    least = np.full(len(best), np.inf)
    for index, epoch in enumerate(found):
        fits = (runs.end_s > epoch.at_s[0] - _REACH_S) & (runs.start_s < epoch.at_s[-1] + _REACH_S)
        next_bytes = np.append(runs.byte[1:], 2**62)
        last_bytes = np.where(runs.size > 1, next_bytes, runs.byte)
        bytes_away = np.maximum(runs.byte - epoch.bytes[-1], epoch.bytes[0] - last_bytes).clip(0)
        doubtful = len(epoch.at_s) == 1 and len(found[0].at_s) > 2
        cost = 4e14 * ~fits + 2e14 * doubtful + bytes_away
        best[cost < least], least = index, np.minimum(cost, least)
    return best


def recorder_trail(found: list[Epoch]) -> Trail | None:
    """The recorder's own time at each measurement's place in the file."""
    trusted = [epoch for epoch in found if len(epoch.at_s) > 1]
    if not trusted:
        return None
    bytes = np.concatenate([epoch.bytes for epoch in trusted])
    order = bytes.argsort()
    times_s = np.concatenate([epoch.at_s + epoch.offset_s for epoch in trusted])
    return Trail(bytes[order], times_s[order])


def _epoch(table: Floats) -> Epoch:
    """Smooth measurements by a running median, which removes slow replies and follows any drift."""
    # The measurement of a failed query has its time at zero.
    table = table[table[:, 1] != 0] if table[-1, 1] > 100 * _REACH_S else table
    bytes, at_s, offset_s = table.T
    if len(table) < _SMOOTHED_OVER:
        offset_s = np.full(len(table), median(offset_s))
    else:
        middles = np.sort(sliding_window_view(offset_s, _SMOOTHED_OVER))[:, _SMOOTHED_OVER // 2]
        offset_s = np.pad(middles, _SMOOTHED_OVER // 2, mode="edge")
    return Epoch(bytes.astype(np.int64), at_s.copy(), offset_s)
