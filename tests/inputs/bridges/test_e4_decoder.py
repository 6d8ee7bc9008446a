import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from monitor.inputs.bridges.e4 import packets as e4_packets
from monitor.inputs.bridges.e4.decoder import E4Decoder
from monitor.inputs.bridges.outlets import Outlets
from tests.inputs.bridges.e4_encoding import bvp_packet, eda_packet, resting_wrist
from tests.inputs.bridges.listening import Collector

PERIOD_S = 11 / 64


def decoded(packets, decoder=None):
    decoder, sink = decoder or E4Decoder(), Collector()
    outlets = Outlets(sink)
    for arrival, characteristic, packet in packets:
        outlets.send(decoder.feed(characteristic, packet, arrival))
    return sink


def flat_bvp(numbers):
    return [(n * PERIOD_S, "3ea1", bvp_packet(n % 63 + 1, [0] * 11)) for n in numbers]


def eda(*packets):
    return decoded((1.5 * n, "3ea8", p) for n, p in enumerate(packets)).values("E4 EDA")


def test_the_pulse_wave_is_the_negated_band_passed_sum_of_green(real_bvp_packets):
    sink = decoded((n * PERIOD_S, "3ea1", p) for n, p in enumerate(real_bvp_packets))
    wave = sink.values("E4 BVP")[:, 0]
    green = np.concatenate([e4_packets.decode_bvp(p).green_deltas for p in real_bvp_packets])
    edges = [
        signal.butter(2, hz, kind, fs=64, output="sos") for hz, kind in [(0.5, "high"), (5, "low")]
    ]
    assert wave == pytest.approx(-signal.sosfilt(np.vstack(edges), green[-len(wave) :].cumsum()))
    assert len(signal.find_peaks(wave[-640:], distance=30, prominence=4)[0]) in (13, 14)


@pytest.mark.parametrize("lost", [1, 5, 62, 63, 64, 130])
def test_lost_packets_are_counted_and_leave_a_gap_of_their_length(lost):
    decoder = E4Decoder()
    sink = decoded(flat_bvp([*range(60), *range(60 + lost, 100 + lost)]), decoder)
    steps = np.sort(np.diff(sink.stamps("E4 BVP"))) * 64
    assert decoder.tally["lost"] == lost
    assert steps[-1] == pytest.approx(11 * lost + 1)
    assert steps[:-1] == pytest.approx(1)


def test_a_duplicate_packet_is_dropped():
    twice = decoded(flat_bvp([*range(40), 39, *range(40, 50)])).stamps("E4 BVP")
    assert twice.tolist() == decoded(flat_bvp(range(50))).stamps("E4 BVP").tolist()


def test_packets_that_a_busy_computer_holds_up_keep_their_times():
    packets = flat_bvp(range(300))
    held = [(max(at, 35.0) if at > 20 else at, *rest) for at, *rest in packets]
    assert decoded(held).stamps("E4 BVP") == pytest.approx(decoded(packets).stamps("E4 BVP"))


def test_eda_starts_at_zero_rises_as_the_count_falls_and_can_be_negative():
    values = eda(eda_packet(1, [630, 629, 620, 630, 631, 640]))
    assert values[:, 0] == pytest.approx(np.array([0, 1, 10, 0, -1, -10]) * 0.001281)
    assert values[:, 1].all()


def test_a_change_of_range_is_marked_and_is_no_response():
    values = eda(eda_packet(1, [9, 5, 1, 900, 896, 892], [4001] * 3 + [3990] * 3))
    assert values[:, 0] / 0.001281 == pytest.approx([0, 4, 8, 12, 16, 20])
    assert values[:, 2].tolist() == [0, 0, 0, 1, 0, 0]


def test_flag_bits_above_the_reading_are_no_response():
    values = eda(eda_packet(1, [600, 599, 598 + 2048, 597 + 1024, 596, 595]))
    assert values[:, 0] / 0.001281 == pytest.approx(range(6))


def test_eda_in_the_other_firmware_s_layout_is_left_out_with_one_warning(caplog):
    packet = struct.pack("<4f", 1.65, 1.66, 1.65, 1.64) + bytes([0, 1, 0, 7])
    assert decoded([(0.0, "3ea8", packet), (1.0, "3ea8", packet)]).infos == {}
    assert caplog.text.count("firmware") == 1


def test_all_signals_stay_on_time_through_jitter_and_drift():
    packets = resting_wrist(600)
    delays = np.random.default_rng(0).exponential(0.04, len(packets))
    arrivals = np.maximum.accumulate([1000 + 1.0003 * p[0] for p in packets] + delays)
    sink = decoded((at, *packet[1:]) for at, packet in zip(arrivals, packets, strict=True))
    for name, rate_hz, skipped in [
        ("BVP", 64, 264),
        ("EDA", 4, 0),
        ("Temperature", 4, 0),
        ("Motion", 32, 0),
    ]:
        stamps = sink.stamps(f"E4 {name}")
        truth = 1000 + 1.0003 * (skipped + np.arange(len(stamps))) / rate_hz
        assert np.abs(stamps - truth)[60 * rate_hz :].max() < 0.06
        assert np.diff(stamps) * rate_hz == pytest.approx(1, abs=0.002 if name == "BVP" else 0.05)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["3ea1", "3ea3", "3ea6", "3ea8", "3eb2", "3eb3"]),
            st.binary(min_size=20, max_size=20) | st.binary(max_size=24),
        )
    )
)
def test_any_bytes_give_finite_samples_or_none(packets):
    decoder = E4Decoder()
    for n, (characteristic, packet) in enumerate(packets):
        for info, stamps, values in decoder.feed(characteristic, packet, n * 0.1):
            assert values.shape == (len(stamps), len(info.labels))
            assert np.isfinite(values).all()
