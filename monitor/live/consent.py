"""Apply at once what `participant add` or `forget` changes about the person being monitored."""

import asyncio
import logging
from pathlib import Path

from monitor.errors import MonitorError
from monitor.live.shell import Live
from monitor.store.profiles import Profiles

log = logging.getLogger(__name__)
CHECK_EVERY_S = 1.0


async def follow_consent(live: Live) -> None:
    """Apply each change to the profile on disk, until cancelled."""
    profiles = Profiles(live.study.data_dir)
    seen: tuple[Path, int] | None = None  # the profile, and when it was written
    while True:
        await asyncio.sleep(CHECK_EVERY_S)
        profile = live.session.profile
        if profile is None:
            seen = None
            continue
        path = profiles.path(profile.id)
        try:
            if not path.exists():
                if seen and seen[0] == path:
                    log.warning("%s was forgotten, so their session has ended.", profile.id)
                    live.finish()
            elif (now := (path, path.stat().st_mtime_ns)) != seen:
                seen, stored = now, profiles.load(profile.id)
                if stored.consent != live.session.consent:
                    log.warning("%s changed their consent, so a new session begins.", profile.id)
                    live.begin(stored)
        except (MonitorError, OSError) as error:
            log.warning("The consent of %s could not be followed: %s", profile.id, error)
