"""Mending small disorder in a waveform's stamps, so that it keeps all its samples.

Sources that stamp a packet when it arrives give packets that overlap, or share one stamp. The
samples are in the right order all the same, so their stamps are spread evenly between the nearest
stamps that are in order with all others. No other stamp moves.
"""

from collections.abc import Iterator

import numpy as np

from monitor.contract.streams import Bools, Floats, Samples
from monitor.xdf.clocks.stamp_survey import JUMP_S

_MAX_HELD_BACK = 100_000


def in_order(blocks: Iterator[Samples], sort_rows: bool) -> Iterator[Samples]:
    """Put stamps in order. With `sort_rows`, samples came out of turn, with the right stamps."""
    held: Samples | None = None
    for block in blocks:
        if held is not None:
            stamps, values = (
                np.concatenate(pair) for pair in zip(held[1:], block[1:], strict=True)
            )
            block = Samples(block.stream, stamps, values)
        stamps, values, settled = _mend(block, sort_rows)
        settled = max(settled, len(stamps) - _MAX_HELD_BACK)
        if settled:
            yield Samples(block.stream, stamps[:settled], values[:settled])
        # The tail is mended again with the next block, which may overlap it.
        held = Samples(block.stream, block.stamps[settled:], block.values[settled:])
    if held is not None:
        yield Samples(held.stream, *_mend(held, sort_rows)[:2])


def _mend(block: Samples, sort_rows: bool) -> tuple[Floats, np.ndarray, int]:
    """Stamps, values, and how many of them no later block can change."""
    stamps, values = block.stamps.copy(), block.values
    rows = np.flatnonzero(np.isfinite(stamps))
    # Samples that come a second time, further back than any disorder, are for the engine to drop.
    rows = rows[~_resent(stamps[rows])]
    if not len(rows):
        return stamps, values, 0
    times = stamps[rows]
    latest_before = np.maximum.accumulate(np.append(-np.inf, times[:-1]))
    earliest_after = np.minimum.accumulate(np.append(np.inf, times[:0:-1]))[::-1]
    firm = (times >= latest_before) & (times < earliest_after)
    settled = rows[firm & (times < times[-1] - JUMP_S)][-1:].sum()
    order = times.argsort(kind="stable")
    times = times[order]
    if sort_rows:
        values = values.copy()
        values[rows] = values[rows[order]]
        firm = np.diff(times, append=np.inf) > 0
    firm[[0, -1]] = True
    anchors = np.flatnonzero(firm)
    spread = np.interp(np.arange(len(times)), anchors, times[anchors])
    # Across a gap nothing is spread.
    wide = np.repeat(np.diff(times[anchors]) > JUMP_S, np.diff(anchors))
    stamps[rows] = np.where(np.append(wide, False), times, spread)
    return stamps, values, int(settled)


def _resent(times: Floats) -> Bools:
    latest = np.maximum.accumulate(times)
    went_back = np.diff(times, prepend=-np.inf) < -JUMP_S
    return times <= np.maximum.accumulate(np.where(went_back, latest, -np.inf))
