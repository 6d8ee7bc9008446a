"""What a live run keeps in the data folder, until all of it is on the disk or is withdrawn."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

from monitor.errors import MonitorError
from monitor.live.consent import Answers
from monitor.live.session import Session
from monitor.store.layout import claim_recording
from monitor.store.locks import Claim
from monitor.store.profiles import Profiles

log = logging.getLogger(__name__)
LOCK_WAIT_S = 0.05  # the event loop waits no longer; the next tick tries again


class Custody:
    """One session's recording and calibration. It outlives the session while the disk is full."""

    def __init__(
        self,
        data_dir: Path,
        owner: str | None,
        records: bool,
        start: Callable[[Path | None], Session],
    ) -> None:
        """Claim a new recording's path, if there is to be one, and `start` the session on it."""
        path, claim = claim_recording(data_dir, owner) if records else (None, None)
        self._claim: Claim | None = claim
        try:
            self.session = session = start(path)
        except MonitorError:
            self._release()
            raise
        self._profiles = Profiles(data_dir)
        self.answers = Answers(self._profiles, session.profile) if session.profile else None
        self._saved = session.engine.person
        self._unsaved_because = ""
        self._closed = False

    @property
    def keeps_calibration(self) -> bool:
        """Baselines and ratings are personal data, and are theirs only if the signals are."""
        session = self.session
        return bool(session.profile) and session.consent.recording and session.source == "live"

    @property
    def writing(self) -> bool:
        return bool(self.session.recorder and self.session.recorder.writing)

    @property
    def settled(self) -> bool:
        return self._closed and not self.writing and not self._unsaved_because

    def problems(self) -> Iterator[str]:
        recorder = self.session.recorder
        if self._closed and recorder and self.writing:
            yield (
                f"The end of {recorder.path} cannot be written: {recorder.failure}. It waits in "
                "memory. Keep the monitor running and free some space, and it will be written."
            )
        if self._unsaved_because:
            yield f"The calibration could not be saved so far. {self._unsaved_because}"

    def tend(self, wait_s: float = LOCK_WAIT_S) -> None:
        """Store what is new, or let go of it all if the person has withdrawn."""
        recorder = self.session.recorder
        if self.answers and self.answers.withdrawn():
            self._unsaved_because = ""
            if self._closed and recorder:
                recorder.abandon()
        else:
            self._save_calibration(wait_s)
        if self._closed and not self.writing and self._release() and self.session.path:
            if recorder and recorder.failure:
                log.error("The end of %s is lost: %s.", recorder.path, recorder.failure)
            else:
                log.info("Saved %s", self.session.path)

    def close(self) -> None:
        self.session.close()
        self._closed = True
        self.tend()

    def discard(self) -> None:
        """Delete the closed recording, with whatever of it still waits for the disk."""
        if self.session.recorder:
            self.session.recorder.discard()
        self.session.path = None
        self._release()

    def _save_calibration(self, wait_s: float) -> None:
        profile, person = self.session.profile, self.session.engine.person
        if profile and self.keeps_calibration and person != self._saved:
            try:
                self._profiles.keep_calibration(profile.id, self._saved, person, wait_s)
                self._saved, self._unsaved_because = person, ""
            except MonitorError as error:
                self._unsaved_because = str(error)
            except OSError as error:
                self._unsaved_because = f"{error.strerror}."

    def _release(self) -> bool:
        claim, self._claim = self._claim, None
        if claim:
            claim.release()
        return claim is not None
