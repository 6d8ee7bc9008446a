import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.dsp.windows import Windows
from monitor.sensors.eda.sequence import GROUPS, SEQUENCE_FEATURES
from monitor.sensors.sensor import Features
from monitor.sensors.wrist.sensor import Wrist

T = np.arange(0, 300, 0.25)


def responses_us(t, every_s=9.0, size_us=0.3):
    since_s = t % every_s
    return size_us * 2 * (np.exp(-since_s / 2.0) - np.exp(-since_s / 0.7))


def sequence(t, eda_us, windows=None, cuts=()):
    """Windows x steps x features, of a signal that is marked as having an unknown offset."""
    wrist = Wrist()
    for piece in np.split(np.column_stack((t, eda_us, np.ones(len(t)))), cuts):
        if len(piece):
            wrist.push("eda", piece[:, 0], piece[:, 1:])
    features = Features(wrist, GROUPS, windows or Windows.ending(np.arange(30.0, 300, 7), 3))
    return np.stack([features[name] for name in SEQUENCE_FEATURES], axis=-1)


@given(st.lists(st.integers(1, 1100), max_size=40))
def test_any_chunking_gives_the_same_bits(cuts):
    eda_us = np.where((T > 50) & (T < 53), np.nan, 1 + responses_us(T))
    sent = (T < 120) | (T > 131)
    whole = sequence(T[sent], eda_us[sent])
    assert np.isfinite(whole).all()
    assert np.array_equal(sequence(T[sent], eda_us[sent], cuts=sorted(cuts)), whole)


def test_an_offset_changes_nothing():
    assert sequence(T, responses_us(T) - 3) == pytest.approx(sequence(T, responses_us(T) + 20))


def test_well_above_the_noise_floor_the_gain_drops_out():
    wandering_us = np.sin(T / 7) / 4 + np.sin(T / 2.3) / 8
    weak, strong = (sequence(T, gain * wandering_us) for gain in (1, 40))
    assert strong.max() > 1
    assert weak == pytest.approx(strong, abs=0.1)


def test_a_device_that_comes_back_with_another_offset_makes_no_climb():
    sent = (T < 120) | (T > 126)
    jumped = responses_us(T) + 5.0 * (T > 120)
    assert sequence(T[sent], jumped[sent]) == pytest.approx(
        sequence(T[sent], responses_us(T)[sent])
    )


def test_it_is_known_25_s_after_the_start_and_not_after_10():
    early, later = sequence(T, responses_us(T), Windows.ending(np.array([10.0, 25.0]), 3))
    assert np.isnan(early).all()
    assert np.isfinite(later).all()


def test_a_long_trial_is_read_from_its_start():
    eda_us = responses_us(T) * (T < 100)
    whole, last = sequence(T, eda_us, Windows(np.array([10.0, 287.0]), np.full(2, 290.0)))
    assert whole[0, 0] > 0.1
    assert last[:, 0].max() == 0
