"""What the shipped felt models must do, as the engine publishes it."""

import numpy as np
import pytest

import monitor
from monitor.config.study import Study
from monitor.contract.cards import NOT_HELD_OUT
from monitor.dataset.arrays import recording_of
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.store.bundles import SHIPPED, Bundle
from monitor.training.datasets import physionet

E4_COUNT_US = 0.00128
T = np.arange(0, 2400, 0.25)
TASK = (T > 1200) & (T < 1800)


def felt(signals, names=("felt-skin", "felt-eye")):
    models = [Bundle(SHIPPED / name) for name in names]
    messages = Replay(open_visit(recording_of("test", signals), Study()), models=models).messages()
    return [message for message in messages if message["kind"] == "felt"]


def arousal(messages, start_s, end_s):
    return np.mean([m["arousal"] for m in messages if start_s < m["t"] <= end_s])


def skin(eda_us, relative=0):
    noisy = eda_us + np.random.default_rng(1).normal(0, 0.001, len(T))
    counted = np.round(noisy / E4_COUNT_US) * E4_COUNT_US
    return {"eda": (T, np.column_stack((counted, np.full(len(T), relative))))}


@pytest.fixture(scope="module")
def task_us():
    """Twenty minutes of rest, ten of frequent responses on a rising level, and recovery."""
    bursts = np.random.default_rng(0).random(len(T)) < (2 + 10 * TASK) / 240
    response = 0.15 * (np.exp(-T[:120] / 3) - np.exp(-T[:120] / 0.9))
    level = np.convolve(TASK, np.exp(-T / 200) / 800)
    return 0.4 + np.convolve(bursts, response)[: len(T)] + level[: len(T)]


def pupil(size_mm, end_s=2400):
    t = np.arange(0, end_s, 1 / 60)
    size_mm = np.interp(t, T, size_mm) + np.random.default_rng(2).normal(0, 0.01, len(t))
    return {"pupil": (t, np.column_stack((size_mm, size_mm)))}


def test_arousal_holds_through_ten_minutes_of_activity_and_falls_after(task_us):
    messages = felt(skin(task_us))
    assert arousal(messages, 300, 1200) < 0.1
    assert arousal(messages, 1260, 1380) > 0.5
    assert arousal(messages, 1680, 1800) > 0.3
    assert arousal(messages, 1950, 2400) < 0.0


def test_an_unknown_offset_changes_no_estimate(task_us):
    plain, shifted = felt(skin(task_us)), felt(skin(task_us - 1000 * E4_COUNT_US, relative=1))
    for start_s in range(300, 2400, 60):
        expected = arousal(plain, start_s, start_s + 60)
        assert arousal(shifted, start_s, start_s + 60) == pytest.approx(expected, abs=1e-3)


def test_the_last_digit_of_a_quiet_signal_is_not_arousal():
    answers = [m for m in felt(skin(0.2 + T / 50_000)) if m["state"] == "ok"]
    assert len(answers) > 1500
    assert arousal(answers, 0, 2400) < 0
    assert "high" not in {m["arousal_label"] for m in answers}


def test_a_contrary_pupil_does_not_outvote_the_skin(task_us):
    messages = felt(skin(task_us) | pupil(4.0 - 0.8 * TASK))
    assert messages[1300]["model"] in ("felt-skin+felt-eye", "felt-eye+felt-skin")
    assert arousal(messages, 1260, 1380) > 0.5


def test_a_wider_pupil_reads_as_more_aroused_but_with_weak_evidence():
    messages = felt(pupil(np.where(T > 100, 4.8, 4.0), end_s=120))
    assert arousal(messages, 104, 110) > arousal(messages, 4, 100) + 0.05
    assert {m["arousal_evidence"] for m in messages if m["state"] == "ok"} == {"weak"}


def test_without_the_pupil_the_skin_answers_alone(task_us):
    both = felt(skin(task_us) | pupil(np.full(len(T), 4.0), end_s=600))
    alone = felt(skin(task_us), ["felt-skin"])
    assert both[500]["inputs"] == ["eda", "pupil"]
    assert [m["arousal"] for m in both[610:]] == [m["arousal"] for m in alone[610:]]


def test_arousal_rises_in_real_peoples_stress_tasks(unpacked):
    rises = []
    for visit in physionet.visits(unpacked(physionet.FOLDER))[::6]:
        answers = [
            m for m in monitor.replay(*visit.paths) if m["kind"] == "felt" and "arousal" in m
        ]
        means = {0: [], 1: []}
        for phase in visit.phases:
            means[phase.labels["stress"]].append(arousal(answers, phase.start_s, phase.end_s))
        rises.append(np.mean(means[1]) - np.mean(means[0]))
    assert np.median(rises) > 0.05


@pytest.mark.parametrize("name", sorted(folder.name for folder in SHIPPED.glob("felt-*")))
def test_a_shipped_model_speaks_only_on_axes_where_it_beats_its_baselines(name):
    card = Bundle(SHIPPED / name).card
    spoken = [score for score in card.scores if score.target in card.outputs]
    assert {score.target for score in spoken} == set(card.outputs)
    for score in spoken:
        assert score.value > score.chance
        assert all(rival.endswith(NOT_HELD_OUT) for rival in score.lost_to)
