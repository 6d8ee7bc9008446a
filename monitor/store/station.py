"""A station's note of its open session, so that a restart resumes it under the same consent."""

import logging
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.store.atomic import write_text
from monitor.store.forgotten import is_forgotten
from monitor.store.locks import OWN_FOLDER, Claim, claim, locked, own_folder
from monitor.store.profiles import Consent
from monitor.store.versioned import read_versioned

log = logging.getLogger(__name__)
RESUME_WITHIN_S = 600.0
_FOLDER = "stations"


class OpenSession(BaseModel):
    format_version: int = 1
    participant: str
    consent: Consent
    launched_for: str = ""  # a digest of whom the command line named, if anyone
    port: int = 0  # the dashboard's, which tells apart two monitors of one name
    state: dict[str, Any] = {}  # what other parts keep with the session, by their key


class StationNote:
    """This monitor's note. It is claimed, so that no other takes it while this one runs."""

    def __init__(self, study: Study) -> None:
        self._data_dir, self._station, self._port = study.data_dir, study.station, study.server.port
        self._path = (
            self._data_dir / OWN_FOLDER / _FOLDER / f"{self._station}.{secrets.token_hex(4)}"
        )
        self._claim: Claim | None = None
        self._written: OpenSession | None = None

    def take_over(self) -> OpenSession | None:
        """The session that a stopped monitor of this station has lately left open, if just one."""
        left: list[tuple[Path, Claim, OpenSession]] = []
        for path in self._path.parent.glob(f"{self._station}.*"):
            if free := claim(self._data_dir, path):
                if (session := _read(path)) and _age_s(path) < RESUME_WITHIN_S:
                    left.append((path, free, session))
                else:
                    path.unlink(missing_ok=True)
                    free.release()
        ours = left if len(left) == 1 else [one for one in left if one[2].port == self._port]
        if len(ours) == 1:
            self._path, self._claim, self._written = ours[0]
        for _, free, _ in left:
            if free is not self._claim:
                free.release()
        return self._written

    def keep(self, session: OpenSession | None) -> None:
        """Make the note say this, and show that it still holds. Call again to retry a failure."""
        session = session and session.model_copy(update={"port": self._port}, deep=True)
        try:
            if session is None or (
                self._written and self._written.participant != session.participant
            ):
                self._remove()  # first: on a full disk, no note is better than the last person's
            if session and session != self._written:
                self._write(session)
            elif session:
                os.utime(self._path)
        except (MonitorError, OSError) as error:
            log.debug("The open session could not be noted: %s", error)

    def release(self) -> None:
        """Leave the note to the next start."""
        if self._claim:
            self._claim.release()
        self._claim = self._written = None

    def _write(self, session: OpenSession) -> None:
        own_folder(self._data_dir, _FOLDER)
        self._claim = self._claim or claim(self._data_dir, self._path)
        with locked(self._data_dir, wait_s=0.05):
            if not is_forgotten(self._data_dir, session.participant):
                write_text(self._path, session.model_dump_json())
                self._written = session

    def _remove(self) -> None:
        if self._written:
            self._path.unlink(missing_ok=True)
            self._written = None


def open_sessions_of(data_dir: Path, participant: str) -> list[Path]:
    """The notes that name this person, half-written ones too."""
    notes = ((path, _read(path)) for path in (data_dir / OWN_FOLDER / _FOLDER).glob("*"))
    return [
        path for path, note in notes if note and note.participant.lower() == participant.lower()
    ]


def _read(path: Path) -> OpenSession | None:
    with suppress(MonitorError):
        return read_versioned(path, OpenSession, "")
    return None


def _age_s(path: Path) -> float:
    return abs(time.time() - path.stat().st_mtime)
