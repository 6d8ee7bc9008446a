"""What an analyst marks in a review counts in every table."""

import numpy as np
import pytest

import monitor
from monitor.live.demo.simulated import simulate
from monitor.store.marks import Mark, change_marks, read_marks
from tests.recording import write_recording

MARKS = {
    Mark(kind="phase", start_s=20, end_s=100, name="maths"),
    Mark(kind="artefact", start_s=60, end_s=80),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    home = tmp_path_factory.mktemp("data")
    (path := home / "recordings" / "P1" / "one.xdf").parent.mkdir(parents=True)
    write_recording(path, simulate(120, markers=[]), "P1")
    change_marks(home, path, "P1", monitor.load(path).facts.unix_at_zero, lambda _: MARKS)
    return path


def test_a_named_stretch_is_a_phase_and_an_artefact_is_not_measured(path):
    visit = monitor.load(path.parent, baseline="maths")
    [phase] = visit.phases[visit.phases.phase == "maths"].itertuples()
    assert (phase.start_s, phase.end_s) == visit.facts.rest[:2] == (20, 100)
    assert phase.eda_coverage == pytest.approx(0.75, abs=0.02)
    assert not visit.beats.end_s.between(60.5, 79.5).any()
    windows = visit.windows
    spoilt = (windows.t > 60) & (windows.start_s < 80)
    assert np.array_equal(windows.artefact, spoilt)
    assert windows.p_stress[spoilt].isna().all() and windows.p_stress[windows.t > 100].notna().all()


def test_marks_keep_their_place_in_a_visit_that_begins_earlier(path):
    earlier = monitor.load(path).facts.unix_at_zero - 30
    assert [round(mark.start_s, 3) for mark in read_marks(path, earlier)] == [50, 90]
