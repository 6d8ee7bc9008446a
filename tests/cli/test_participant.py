import json
import shutil

import pytest

from monitor.store.bundles import SHIPPED
from monitor.store.exports import INDEX_NAME
from monitor.store.profiles import Consent, Profiles


@pytest.fixture
def participant(cli, tmp_path):
    return lambda *args, **options: cli("participant", *args, "--data-dir", tmp_path, **options)


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("data")
    return path


def test_adding_again_changes_only_what_is_named(participant, tmp_path):
    participant("add", "P01", "--no-feed", "--bfi", " ".join("3" * 44))
    participant("add", "p01", "--room-lux", 300)
    profile = Profiles(tmp_path).load("P01")
    assert profile.consent == Consent(feed=False) and profile.person.room_lux == 300
    [listed] = json.loads(participant("list", "--json").stdout)
    assert (listed["id"], listed["traits"]["openness"]) == ("P01", 30)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["../P01"], "letters"),
        (["P01", "--video", "--no-face"], "Video needs"),
        (["P01", "--bfi", "1,2,3"], "44 items"),
        (["P01", "--traits", "3.5,3,3,3,3"], "openness"),
    ],
)
def test_a_wrong_answer_is_named_and_nothing_is_stored(participant, tmp_path, args, cause):
    done = participant("add", *args)
    assert done.returncode == 1 and cause in done.stderr and not list(tmp_path.iterdir())


def test_forget_removes_one_person_and_names_their_models(participant, tmp_path):
    participant("add", "P1")
    theirs = [touch(tmp_path / "recordings" / "P1" / name) for name in ("a.xdf", "a.mkv")]
    theirs += [touch(tmp_path / "out" / name) for name in ("trials.csv", "sub-P1/events.tsv")]
    others = [touch(tmp_path / "recordings" / "P10" / "a.xdf"), touch(tmp_path / "out" / "P10.csv")]
    index = {"trials.csv": ["P1", "P10"], "sub-P1/events.tsv": ["P1"], "P10.csv": ["P10"]}
    (tmp_path / "out" / INDEX_NAME).write_text(json.dumps({"format_version": 1, "files": index}))
    card = shutil.copytree(SHIPPED / "perceived", tmp_path / "models" / "ours") / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"people": ["P1"]}))

    assert participant("forget", "P1", input="").returncode == 1
    assert all(path.exists() for path in theirs)
    assert "The model ours" in participant("forget", "p1", "--yes").stdout
    assert all(path.exists() for path in (*others, card))
    assert not any(path.exists() for path in theirs)
    assert not [path for path in tmp_path.rglob("*") if path.stem.lower().endswith("p1")]
    assert "Nothing is held" in participant("forget", "P2", "--yes").stderr


def test_a_damaged_profile_is_named_and_the_others_are_listed(participant, tmp_path):
    profiles = Profiles(tmp_path)
    profiles.update("P1")
    profiles.path("P2").write_text("{")
    done = participant("list")
    assert done.returncode == 0 and "p2.json is damaged" in done.stderr
    assert done.stdout.startswith("P1") and "never asked" in done.stdout
