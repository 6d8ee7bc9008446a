import pytest

from monitor.errors import MonitorError
from monitor.training.datasets import physionet
from monitor.training.visits import Phase

LABELS = """subject,recording,start_unix,end_unix,phase,stress,self_report,note
a,a_1,1010,1400,baseline,0,,
a,a_2,2000,2100,tmct,1,7.5,
f07,f07,1010,1400,baseline,0,,
"""


def export(folder, start):
    folder.mkdir(parents=True)
    (folder / "EDA.csv").write_text(f"{start}\n4.0\n0.1\n")
    return folder


def test_a_split_visit_is_timed_from_its_first_part(tmp_path):
    parts = [export(tmp_path / "a_1", "1970-01-01 00:16:40"), export(tmp_path / "a_2", "1900.0")]
    (tmp_path / "labels.csv").write_text(LABELS)
    (visit,) = physionet.visits(tmp_path)
    assert visit.paths == parts
    assert visit.baseline == (10, 190)
    assert visit.phases[1] == Phase(1000, 1100, "tmct", {"stress": 1, "stress_rating": 15})


def test_a_ride_runs_from_its_first_tag_to_its_last(tmp_path):
    ride = export(tmp_path / "Wearable_Dataset" / "AEROBIC" / "S11_a", 1000)
    (ride / "tags.csv").write_text("1180\n1400\n2500\n\n")
    (visit,) = physionet.cycling(tmp_path)
    assert (visit.person, visit.phases) == ("S11", [Phase(180, 1500, "cycling", {"stress": 0})])


def test_missing_labels_are_named(tmp_path):
    with pytest.raises(MonitorError, match=r"labels\.csv"):
        physionet.visits(tmp_path)
