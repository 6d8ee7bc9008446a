"""The public sets behind the felt models, one person of each."""

import json

import numpy as np
import pytest

from monitor.training.datasets import case, hku956
from monitor.training.datasets.public import public_rows
from monitor.training.recipe import Job
from tests.platforms import needs_linux


@pytest.fixture
def only(unpacked, tmp_path):
    """A job whose data set holds only the files that match."""
    needs_linux("symbolic links that any user may make")

    def link(name, *patterns):
        source = unpacked(name)
        for file in (file for pattern in patterns for file in source.glob(pattern)):
            place = tmp_path / name / file.relative_to(source)
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(file)
        return Job(tmp_path, datasets=tmp_path)

    return link


def test_case_gives_each_clips_windows_the_rating_at_their_end(only):
    job = only("felt/case-eda", "*/sub_1.csv")
    rows = public_rows("case", "felt", ["step_skin_rise"], job)
    file = job.dataset("felt/case-eda") / "preprocessed_data" / "sub_1.csv"
    source = np.genfromtxt(file, delimiter=",", names=True)[(rows.t * 20).astype(int)]
    assert len(rows) == pytest.approx(7140 / 30, abs=4)
    assert np.array_equal(rows.label("felt_arousal"), source["arousal"])
    assert set(rows.stimulus[source["video"] == 7]) == {"scary 1"}
    assert set(rows.stimulus) == set(case.CLIPS)
    assert rows.usable(["step_skin_rise"]).mean() > 0.95


def test_ceap_lines_up_pupil_brightness_and_joystick(only):
    job = only("felt/ceap-360vr", "**/P1_*", "**/*.csv")
    rows = public_rows("ceap", "felt", ["pupil_change"], job)
    file = next(job.dataset("felt/ceap-360vr").rglob("P1_PD_ProcessedData.json"))
    last = rows.where(rows.stimulus == "V8")
    size_mm = json.loads(file.read_bytes())["Video_PD_Data"][7]["LPD"]
    frames = ((last.start - 880.227) * 30).astype(int)  # P1 began it this long after V1
    means_mm = [np.mean(size_mm[frame : frame + 90]) for frame in frames]
    assert np.corrcoef(last.features["pupil_change"], means_mm)[0, 1] > 0.95
    assert last.features["screen_brightness"].mean() == pytest.approx(125 / 255, abs=0.02)
    file = next(job.dataset("felt/ceap-360vr").rglob("P1_Annotation_TransData.json"))
    videos = json.loads(file.read_bytes())["ContinuousAnnotation_TransData"][0]
    for video in videos["Video_Annotation_TransData"]:
        rated = [x["Valence"] for x in video["TimeStamp_Valence_Arousal"] if x["TimeStamp"] > 5]
        labels = rows.label("felt_valence")[rows.stimulus == video["VideoID"]]
        assert labels.mean() == pytest.approx(np.mean(rated), abs=0.5)


def test_hku956_has_every_play_in_order_and_on_the_nine_point_scale(unpacked):
    visits = hku956.visits(unpacked(hku956.FOLDER))
    phases = [phase for visit in visits for phase in visit.phases]
    assert (len(visits), len(phases)) == (30, 956)
    assert all(1 <= rating <= 9 for phase in phases for rating in phase.labels.values())
    assert [phase.name for phase in visits[0].phases[9:11]] == ["play 9", "play 10"]
