"""Our own recordings: plain XDF, with the journal and the messages as two more streams."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from pydantic import ValidationError

from monitor.errors import MonitorError, describe
from monitor.signals.clock import Corrections
from monitor.storage.journal import Journal, parse_journal
from monitor.storage.recorder import FORMAT_KEY, FORMAT_VERSION, JOURNAL, MESSAGES
from monitor.storage.xdf_reader import XdfFile
from monitor.streams import Recording, Samples, StreamInfo, Track


@dataclass(frozen=True)
class OwnRecording(Recording):
    journal: Journal = field(kw_only=True)

    @property
    def messages(self) -> Track | None:
        """What the live run gave, as JSON, each stamped with its `t` plus the origin."""
        return next((track for track in self.tracks if track.info.type == MESSAGES.type), None)


def own_recording(xdf: XdfFile) -> OwnRecording:
    if xdf.header.get(FORMAT_KEY) != str(FORMAT_VERSION):
        raise MonitorError(
            f"{xdf.path} is of format version {xdf.header.get(FORMAT_KEY)}, and this version of "
            f"affect-monitor reads {FORMAT_VERSION}. Upgrade."
        )
    journal = _journal(xdf)
    notes = list(xdf.damage)
    if journal.end_t is None:
        notes.append("The run did not end in good order, so up to its last second may be missing.")
    tracks = [_track(xdf, info, journal) for info in xdf.streams]
    return OwnRecording(xdf.path.stem, tracks, journal.start.unix_offset_s, notes, journal=journal)


def _journal(xdf: XdfFile) -> Journal:
    ids = [info.id for info in xdf.streams if (info.type, info.format) == (JOURNAL.type, "string")]
    texts = (text for id in ids for block in xdf.blocks(id) for text in block.values[:, 0])
    try:
        journal = parse_journal(texts)
    except ValidationError as error:
        raise MonitorError(f"The journal in {xdf.path} is damaged: {describe(error)}.") from None
    if journal is None:
        raise MonitorError(f"{xdf.path} ends or is damaged before its journal begins.")
    return journal


def _corrected(xdf: XdfFile, id: int, journal: Journal) -> Iterator[Samples]:
    corrections = Corrections(journal.corrections.get(id, ()))
    for block in xdf.blocks(id):
        yield block._replace(stamps=corrections.apply(block.stamps))


def _track(xdf: XdfFile, info: StreamInfo, journal: Journal) -> Track:
    blocks = partial(_corrected, xdf, info.id, journal)
    spans = [
        (placed.min(), placed.max())
        for block in blocks()
        if len(placed := block.stamps[np.isfinite(block.stamps)])
    ]
    start_s, end_s = (float(np.min(spans)), float(np.max(spans))) if spans else (None, None)
    changes = len(journal.corrections.get(info.id, ()))
    clock = f"as the live run corrected it, {changes} times" if changes else "the recorder's own"
    return Track(info, xdf.count(info.id), start_s, end_s, blocks, clock)
