"""Whose session a monitor is in and under what consent: as it starts, and as the answers change."""

import logging
from dataclasses import dataclass, field
from typing import Any

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.store.forgotten import is_forgotten, refuse_if_forgotten
from monitor.store.layout import has_people
from monitor.store.locks import digest
from monitor.store.profiles import Consent, Profile, Profiles
from monitor.store.station import OpenSession

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Terms:
    """What a session is opened under."""

    profile: Profile | None
    consent: Consent
    state: dict[str, Any] = field(default_factory=dict)  # what is remembered with the session


def terms_of(profile: Profile | None) -> Terms:
    """This person's own answers; with nobody named, the defaults."""
    return Terms(profile, profile.consent if profile else Consent())


def between_sessions() -> Terms:
    """Whoever wears the sensors has not been asked: signals are shown, and nothing else is done."""
    return Terms(None, Consent(recording=False, face=False, video=False, feed=False))


def launched_for(profile: Profile | None) -> str:
    return digest(profile.id) if profile else ""


def first_terms(
    study: Study, named: Profile | None, left_open: OpenSession | None, *, anonymous: bool
) -> Terms:
    """How `run` begins. `named` is from the command line, and `left_open` from before a restart."""
    # A service is restarted with the name that it first had, whoever has sat down since.
    if left_open and (
        named is None
        or launched_for(named) in (left_open.launched_for, digest(left_open.participant))
    ):
        return _resumed(left_open, Profiles(study.data_dir))
    if named:
        refuse_if_forgotten(study.data_dir, named.id)
    elif has_people(study.data_dir) and not anonymous:
        log.info(
            "Nothing is stored or sent until you start a session in the dashboard. To begin at "
            "once, give --participant ID or --anonymous."
        )
        return between_sessions()
    return terms_of(named)


def _resumed(session: OpenSession, profiles: Profiles) -> Terms:
    name = session.participant
    try:
        refuse_if_forgotten(profiles.data_dir, name)
        # A refusal must not give way to the defaults of a profile that has gone.
        read = profiles.get_or_default if session.consent == Consent() else profiles.load
        profile = read(name)
    except MonitorError as error:
        log.warning("The open session cannot be resumed, so nothing is stored or sent. %s", error)
        return between_sessions()
    log.warning("Resumed the session of %s. If they have left, finish it in the dashboard.", name)
    return Terms(profile, profile.consent, dict(session.state))


class Answers:
    """The stored answers of the person in session, which another process may change."""

    def __init__(self, profiles: Profiles, profile: Profile) -> None:
        self._profiles, self._id, self._consent = profiles, profile.id, profile.consent
        self._had_profile = profiles.path(profile.id).exists()

    def withdrawn(self) -> bool:
        """Whether they were forgotten, or their profile was deleted by hand."""
        has_profile = self._profiles.path(self._id).exists()
        self._had_profile |= has_profile
        gone = self._had_profile and not has_profile
        return gone or is_forgotten(self._profiles.data_dir, self._id)

    def narrowed(self) -> bool:
        """Whether they may have refused something that the session was opened with."""
        try:
            refused = self._profiles.get_or_default(self._id).consent.refused
        except MonitorError:
            return True
        return self.withdrawn() or self._consent.without(refused) != self._consent

    def new_terms(self) -> Terms | None:
        """What must hold from now on, if that has changed."""
        if self.withdrawn():
            log.warning("%s was forgotten, so their session has ended.", self._id)
            return between_sessions()
        self._profiles.take_in_refusals(self._id)
        stored = self._profiles.get_or_default(self._id)
        if stored.consent == self._consent:
            return None
        log.warning("%s changed their consent, so a new session begins.", self._id)
        return terms_of(stored)
