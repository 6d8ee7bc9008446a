import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from monitor.engine.person import Person
from monitor.errors import MonitorError
from monitor.store import enrolment
from monitor.store.enrolment import Enrolment, enrol
from monitor.store.locks import locked
from monitor.store.profiles import Consent, Profile, Profiles
from tests.platforms import is_private

REFUSES = Profile(id="P01", consent=Consent(recording=False))


def test_a_refusal_is_found_in_any_letter_case_and_is_private(tmp_path):
    profiles = Profiles(tmp_path)
    profiles.save(REFUSES)
    assert profiles.get_or_default("p01") == REFUSES
    assert is_private(profiles.path("P01"))


def test_a_save_that_fails_leaves_the_old_profile_and_nothing_else(tmp_path, monkeypatch):
    def full(handle):
        raise OSError(28, "No space left on device")

    profiles = Profiles(tmp_path)
    profiles.save(REFUSES)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError):
        profiles.save(Profile(id="P01"))
    assert profiles.load("P01") == REFUSES and len(list(profiles.folder.iterdir())) == 1


@pytest.mark.parametrize(
    ("text", "cause"), [("", "damaged"), ("[]", "damaged"), ('{"format_version": 2}', "version")]
)
def test_an_unreadable_profile_never_falls_back_to_default_consent(tmp_path, text, cause):
    profiles = Profiles(tmp_path)
    profiles.save(REFUSES)
    profiles.path("P01").write_text(text)
    with pytest.raises(MonitorError, match=cause):
        profiles.get_or_default("P01")


def test_no_change_of_consent_is_undone_by_a_calibration_that_is_saved_meanwhile(tmp_path):
    profiles, done = Profiles(tmp_path), threading.Event()

    def calibrate():
        while not done.wait(0.001):
            learned = Person(baselines={"wrist": {"hr_bpm": time.monotonic()}})
            profiles.keep_calibration("P01", Person(), learned)

    with ThreadPoolExecutor(1) as pool:
        session = pool.submit(calibrate)
        try:
            for feed in [False, True] * 25:
                enrol(profiles, Enrolment(id="P01", feed=feed))
                time.sleep(0.004)
                assert profiles.load("P01").consent.feed == feed
        finally:
            done.set()
        session.result()
    assert profiles.load("P01").person.baselines


def test_a_refusal_does_not_wait_for_a_program_that_keeps_the_lock(tmp_path, monkeypatch):
    monkeypatch.setattr(enrolment, "LOCK_WAIT_S", 0.01)
    profiles = Profiles(tmp_path)
    with locked(tmp_path), ThreadPoolExecutor(1) as pool:
        stale = profiles.update("P01")
        pool.submit(enrol, profiles, Enrolment(id="P01", feed=False)).result()
        profiles.save(stale)
    assert not profiles.load("P01").consent.feed
    enrol(profiles, Enrolment(id="P01", feed=True))
    assert profiles.load("P01").consent.feed
