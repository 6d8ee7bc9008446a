"""Data folders that earlier releases wrote keep opening, whole."""

import csv
import shutil

import pytest

import monitor
from monitor.config.study import Study
from monitor.replays.opening import open_visit
from monitor.replays.review import open_review
from monitor.store.profiles import Consent, Profiles


@pytest.fixture(scope="module")
def release(data):
    return data.parent / "released" / "870b8f1"


@pytest.fixture(scope="module")
def recording(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released") / "data"
    shutil.copytree(release / "data", folder, copy_function=shutil.copyfile)
    (path,) = folder.glob("recordings/*/*.xdf")
    return path


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_profiles_keep_their_consent_traits_and_baselines(recording):
    first, second = Profiles(recording.parents[2]).list()
    assert (first.id, first.person.traits.neuroticism, first.person.room_lux) == ("P01", 28, 300)
    assert first.person.baselines["wrist"]["hr_bpm"] == pytest.approx(66.248, abs=0.001)
    assert first.person.baselines["eye"]["pupil_size"] == pytest.approx(3.432, abs=0.001)
    assert (second.id, second.consent) == ("P02", Consent(face=False, feed=False))


def test_the_recording_keeps_its_streams_and_what_was_published(recording):
    visit = open_visit([recording], Study())
    assert (visit.participant, visit.recording.notes) == ("P01", [])
    roles = {role for roles in visit.assignment.roles.values() for role in roles}
    assert roles == {"eda", "bvp", "temperature", "motion", "gaze", "pupil", "markers"}
    assert len(open_review(recording, Study()).history.messages(0, 200)) == 439


def test_a_labs_own_bundle_still_gives_the_numbers_that_it_gave(recording):
    def stress(messages):
        return {m["t"]: m["p_stress"] for m in messages if m["model"] == "lab-stress"}

    published = stress(open_review(recording, Study()).history.messages(0, 200))
    assert len(published) > 15
    assert stress(monitor.replay(recording)) == published


def test_the_recording_exports_the_trials_that_it_did(release, recording, cli, tmp_path):
    assert cli("export", recording, "--out", tmp_path, "--no-bids").returncode == 0
    columns = ("participant", "trial", "emotion", "start_s", "end_s", "p_stress")
    then, now = (
        [[row[name] for name in columns] for row in rows(folder / "trials.csv")]
        for folder in (release, tmp_path)
    )
    assert now == then
