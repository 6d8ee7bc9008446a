"""Recordings as a live run would have made them, without waiting for one."""

import time
from pathlib import Path

from monitor.config.study import Study
from monitor.contract.streams import Recording
from monitor.live.demo.rehearsal import arrivals
from monitor.live.session import Session
from monitor.store.bundles import load_bundles
from monitor.store.profiles import Consent, Profile


def write_recording(
    path: Path,
    recording: Recording,
    participant: str | Profile | None = None,
    study: Study | None = None,
    step_s: float = 10.0,
) -> None:
    """Make the file that a live run of a simulated `recording`, stamped from 0, would have made."""
    study = study or Study()
    now_s = zero_s = 1000.0
    session = Session(
        study,
        load_bundles(study),
        Profile(id=participant) if isinstance(participant, str) else participant,
        path,
        consent=Consent(),
        source="simulated",
        clock=lambda: now_s,
        unix_offset_s=time.time() - zero_s,
    )
    until_s = max(track.end_s or 0.0 for track in recording.tracks)
    for now_s, events in arrivals(recording, until_s, step_s, zero_s):  # noqa: B007
        for event in events:
            session.take(event)
        list(session.advance())
        session.flush()
    list(session.advance(complete=True))
    session.close()
