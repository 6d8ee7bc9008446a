import threading

import numpy as np
import pytest

from monitor.contract.streams import Recording, Samples, StreamInfo, Track
from monitor.inputs.liblsl import load_pylsl
from monitor.outputs.player import Player
from tests.inputs.bridges.listening import Collector


def track(name, stamps, kind="EDA", block=7, **fields):
    """Each sample's value is its recorded stamp."""
    stamps = np.asarray(stamps, dtype=float)
    info = StreamInfo(1, name, kind, ("eda_us",), ("",), **fields)

    def blocks():
        for n in range(0, len(stamps), block):
            yield Samples(1, stamps[n : n + block], stamps[n : n + block, None])

    return Track(info, len(stamps), stamps[0], stamps[-1], blocks)


def played(*recordings, ago_s=200.0, **options):
    """Started in the past, so that all is due at once. Gives the sink and the time of the start."""
    sink, zero_at = Collector(), load_pylsl().local_clock() - ago_s
    recordings = [Recording("visit", tracks) for tracks in recordings]
    Player(recordings, sink, **options).run(threading.Event(), zero_at)
    return sink, zero_at


def test_recordings_from_different_years_start_together_and_keep_their_own_order():
    sink, zero_at = played(
        [track("a", [1.5e9, 1.5e9 + 1]), track("b", [1.5e9 + 3])], [track("c", [7])]
    )
    assert [*sink.stamps("a"), *sink.stamps("b"), *sink.stamps("c")] == pytest.approx(
        zero_at + np.array([0, 1, 3, 0]), abs=1e-6
    )


def test_start_and_duration_cut_a_half_open_piece():
    sink, zero_at = played([track("a", np.arange(100))], start_s=10, duration_s=30)
    assert sink.values("a")[:, 0].tolist() == list(range(10, 40))
    assert sink.stamps("a")[0] == zero_at


def test_our_own_output_is_never_played_and_meta_is_kept():
    sink, _ = played([track("log", [0], "AffectMonitorJournal"), track("a", [1], meta={"k": "v"})])
    assert [(info.name, info.meta) for info in sink.infos.values()] == [("a", {"k": "v"})]


def test_a_restarted_source_plays_on_one_stream():
    sink, _ = played([track("a", [5, 6]), track("a", [0, 1])])
    assert len(sink.infos) == 1
    assert sink.values("a")[:, 0].tolist() == [0, 1, 5, 6]


def test_bad_stamps_hold_up_nothing_and_a_clock_jump_is_not_waited_out(caplog):
    stamps = np.arange(100.0)
    stamps[[3, 4, 20, 30]] = 4, 3, np.nan, 7e5
    sink, _ = played([track("a", stamps)])
    assert sink.values("a")[:, 0].tolist() == sorted(stamps[~np.isnan(stamps)])
    assert "Skipped" in caplog.text


def test_no_sample_is_sent_before_its_time_and_stop_ends_the_wait():
    stop, sink, early_s = threading.Event(), Collector(), []

    def push(samples):
        early_s.append(samples.stamps[-1] - load_pylsl().local_clock())
        if samples.values[-1, 0] == 0.2:
            stop.set()

    sink.push = push
    Player([Recording("visit", [track("a", [0, 0.1, 0.2, 290])])], sink).run(stop)
    assert max(early_s) <= 1e-9
    assert len(early_s) <= 3
