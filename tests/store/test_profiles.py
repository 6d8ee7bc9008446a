import os

import pytest

from monitor.errors import MonitorError
from monitor.store.profiles import Consent, Profile, Profiles

REFUSES = Profile(id="P01", consent=Consent(recording=False))


def test_a_refusal_is_found_in_any_letter_case_and_is_private(tmp_path):
    profiles = Profiles(tmp_path)
    profiles.save(REFUSES)
    assert profiles.get_or_default("p01") == REFUSES
    assert profiles.path("P01").stat().st_mode & 0o077 == 0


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
