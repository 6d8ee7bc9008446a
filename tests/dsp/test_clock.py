import numpy as np
import pytest

from monitor.dsp.clock import Corrections, LiveClock

UNIX_OFFSET_S = 1.7e9
TRUE = 500 + np.arange(64 * 120) / 64


def placed(stamps, arrivals=TRUE, sparse=False, size=8):
    """The times given live, which a replay of the decisions in one piece must give too."""
    clock, live, decisions, times = LiveClock(UNIX_OFFSET_S, sparse), Corrections(), [], []
    for first in range(0, len(stamps), size):
        chunk = stamps[first : first + size]
        new = clock.place(chunk, arrivals[first + len(chunk) - 1] + 0.002)
        decisions += new
        live.add(new)
        times.append(live.apply(chunk))
    np.testing.assert_array_equal(Corrections(decisions).apply(stamps), np.concatenate(times))
    return np.concatenate(times), decisions


def test_sound_stamps_are_left_alone_and_gaps_stay():
    stamps = np.delete(TRUE, slice(1000, 3003))
    times, decisions = placed(stamps, stamps)
    assert (times == stamps).all() and not decisions


@pytest.mark.parametrize(
    "stamps",
    [TRUE + UNIX_OFFSET_S, (TRUE + UNIX_OFFSET_S) * 1000, TRUE - 499, TRUE + 7e5],
    ids=["Unix seconds", "Unix milliseconds", "since the device started", "another computer's"],
)
def test_foreign_clocks_come_into_line(stamps):
    assert np.abs(placed(stamps)[0] - TRUE).max() < 0.02


@pytest.mark.parametrize("step_s", [-3600, -5, 5, 3600])
def test_a_clock_step_is_taken_out(step_s):
    times, _ = placed(TRUE + step_s * (TRUE > 560.03))
    assert np.isnan(times).sum() < 8
    assert np.nanmax(np.abs(times - TRUE)) < 0.02


@pytest.mark.parametrize("wild", [np.nan, np.inf, 1e12, 1e300, -1.0])
@pytest.mark.parametrize("place", [1000, 1003, 1007])
def test_one_wild_stamp_costs_only_itself(wild, place):
    stamps = TRUE.copy()
    stamps[place] = wild
    times, _ = placed(stamps)
    np.testing.assert_allclose(np.delete(times, place), np.delete(TRUE, place), atol=0.02)
    assert not abs(times[place] - TRUE[place]) > 0.02


def test_a_backlog_after_a_pause_keeps_its_stamps():
    arrivals = np.where((TRUE > 540) & (TRUE < 555), 555, TRUE)
    assert (placed(TRUE, arrivals)[0] == TRUE).all()


@pytest.mark.parametrize("rate", [1.0005, 0.9995])
def test_a_drifting_unix_clock_is_followed(rate):
    true = 500 + np.arange(4 * 3600) / 4
    times, _ = placed(UNIX_OFFSET_S + 500 + (true - 500) * rate, true, size=6)
    assert np.abs(times - true).max() < 0.3  # left alone, it would be 1.8 s


def test_a_marker_sent_long_after_its_event_keeps_its_stamp():
    stamps = np.array([500.0, 520.0, 510.0])
    assert (placed(stamps, np.array([500.0, 520.0, 530.0]), sparse=True, size=1)[0] == stamps).all()
