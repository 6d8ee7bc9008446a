"""An XDF file as a recording."""

from pathlib import Path

from monitor.storage.xdf_reader import XdfFile
from monitor.streams import Recording, Track
import numpy as np
from functools import partial


def xdf_recording(path: Path) -> Recording:
    xdf = XdfFile(path)
    if "affect_monitor_format" in xdf.header:
        from monitor.storage.recordings import own_recording

        return own_recording(xdf)
    tracks = []
    for info in xdf.streams:
        edges = [f(b.stamps) for b in xdf.blocks(info.id) for f in (np.nanmin, np.nanmax)]
        span = min(edges, default=None), max(edges, default=None)
        tracks.append(Track(info, xdf.count(info.id), *span, partial(xdf.blocks, info.id)))
    return Recording(path.stem, tracks, None, xdf.damage)
