from pathlib import Path

import pytest

from monitor.contract.markers import Marker
from monitor.dataset.epochs import Phase
from monitor.dataset.rating_table import RatingTable
from monitor.errors import MonitorError

MARKERS = [
    (10, Marker(event="phase", name="Stroop")),
    (20, Marker(event="trial_start", trial="07")),
    (23, Marker(event="trial_end")),
    (90, Marker(event="phase", name="rest")),
]
CLEAN = "participant,phase,trial,stress,felt_arousal\nP1,stroop,,12.5,\nP1,,07,,8\n"


def read(tmp_path, text, recordings=("a.xdf",)):
    (tmp_path / "ratings.csv").write_text(text, encoding="utf-8")
    table = RatingTable(tmp_path / "ratings.csv")
    found = [phase for name in recordings for phase in table.rated(Path(name), "P1", MARKERS)]
    table.check()
    return [(phase.start_s, phase.end_s, phase.labels) for phase in found]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffMy study\n\nParticipant;Phase;Trial;Stress;Felt Arousal\np1;STROOP;;12,5;\n;;;;\n"
        "P1 ;;7;NA;8\n",
        "participant\tstart_s\tend_s\tstress\tfelt_arousal\nP1\t10\t90\t12.5\nP1\t20\t23\t\t8\n",
    ],
    ids=["clean", "from a spreadsheet", "by time"],
)
def test_a_table_rates_phases_trials_or_times_however_it_was_saved(tmp_path, text):
    expected = [(10, 90, {"stress_rating": 12.5}), (20, 23, {"felt_arousal": 8})]
    assert read(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "P1,rest,,70,", "line 4: stress.*20"),
        (CLEAN + "P1,rest,,high,", 'line 4, stress: "high"'),
        (CLEAN + "P1,stroop,,3,", "line 4: an earlier line"),
        (CLEAN + "P1,,,3,", "line 4: say what was rated"),
        (CLEAN.replace("P1", "P2"), "No line"),
        ("participant,phase\nP1,rest", "needs a column of ratings"),
    ],
)
def test_a_fault_names_its_line(tmp_path, text, message):
    with pytest.raises(MonitorError, match=message):
        read(tmp_path, text)


def test_a_line_that_fits_nothing_is_named(tmp_path, caplog):
    assert len(read(tmp_path, CLEAN + "P1,strop,,3,")) == 2
    assert caplog.messages[0].endswith(": 4.")


def test_a_person_with_two_recordings_needs_the_recording_named(tmp_path):
    both = ("a.xdf", "b.xdf")
    with pytest.raises(MonitorError, match="fits both"):
        read(tmp_path, CLEAN, both)
    found = read(tmp_path, "participant,recording,phase,stress\nP1,b,stroop,4", both)
    assert found == [(10, 90, {"stress_rating": 4})]


BY_CLOCK = (
    "subject,recording,start_unix,end_unix,phase,stress,self_report\n"
    "S1,raw/S1,1000,1100,talk,1,7\nS10,raw/S10,1000,1100,rest,0,\n"
)


@pytest.mark.parametrize(
    ("path", "unix_at_zero", "person"),
    [
        ("/lab/raw/S1", 990, "S1"),
        ("/lab/copy-of-s1.zip", 990, "S1"),
        ("/lab/raw/S10", 990, "S10"),
        ("/lab/cycling/S1", 5000, None),
        ("/lab/raw/S2", 990, None),
        ("/lab/raw/S1", None, None),
    ],
)
def test_other_peoples_files_are_known_by_both_name_and_clock(tmp_path, path, unix_at_zero, person):
    (tmp_path / "labels.csv").write_text(BY_CLOCK)
    table = RatingTable(tmp_path / "labels.csv")
    found = table.rated(Path(path), None, [], unix_at_zero, 600)
    assert table.person_in(Path(path)) == person
    expected = {
        "S1": [Phase(10, 110, "talk", {"stress": 1, "self_report": 7})],
        "S10": [Phase(10, 110, "rest", {"stress": 0})],
    }
    assert found == expected.get(person, [])


def test_a_misspelt_column_of_ratings_is_named(tmp_path, caplog):
    read(tmp_path, CLEAN)
    assert not caplog.text
    read(tmp_path, CLEAN.replace("arousal", "arousel"))
    assert "Is it `felt_arousal`?" in caplog.text
