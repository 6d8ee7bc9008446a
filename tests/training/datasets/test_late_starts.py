from functools import partial

import numpy as np
import pytest

from monitor.dataset.arrays import recording_of
from monitor.training.datasets import non_eeg, office_tasks
from monitor.training.datasets.late_starts import late_starts
from monitor.training.visits import LabelledVisit, Phase


def test_each_long_phase_becomes_a_recording_that_knows_nothing_before_it():
    t = np.arange(0, 1000, 0.25)
    read = partial(recording_of, "whole", {"eda": (5000 + t, t[:, None])})
    phases = [Phase(-50, 200, "rest"), Phase(200, 260, "brief"), Phase(400, 900, "task")]
    rest, task = late_starts([LabelledVisit("P1", [], phases, (0, 180), read)])
    assert (rest.phases, task.phases) == ([Phase(20, 200, "rest")], [Phase(20, 300, "task")])
    assert task.baseline is None
    ((samples,),) = (track.blocks() for track in task.read().tracks)
    assert (samples.values.min(), samples.values.max()) == (400, 700)


@pytest.mark.parametrize(
    ("source", "people", "task"),
    [(office_tasks, 45, "presentation"), (non_eeg, 20, "CognitiveStress")],
)
def test_a_set_has_its_people_and_one_stressful_task(unpacked, source, people, task):
    visits = source.visits(unpacked(source.FOLDER))
    assert len(visits) == people
    assert {p.name for visit in visits for p in visit.phases if p.labels["stress"]} == {task}
    motion = next(track for track in visits[0].read().tracks if track.info.name == "motion")
    assert np.median(np.linalg.norm(next(motion.blocks()).values, axis=1)) == pytest.approx(1, 0.2)
