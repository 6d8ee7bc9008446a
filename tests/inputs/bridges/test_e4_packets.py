import csv

import numpy as np
import pytest

from monitor.inputs.bridges.e4 import packets


def test_the_160_real_packets_decode_as_expected(data, real_bvp_packets):
    expected = np.loadtxt(data / "devices/e4_ble/bvp_expected.csv", delimiter=",", skiprows=1)
    decoded = [
        [n, counter, *deltas]
        for n, (counter, green, red) in enumerate(map(packets.decode_bvp, real_bvp_packets))
        for deltas in zip(green, red, strict=True)
    ]
    assert len(real_bvp_packets) == 160
    assert decoded == expected.tolist()


def test_real_button_presses_give_their_sample_index(data):
    rows = list(csv.reader((data / "devices/e4_ble/tag_packets.csv").read_text().splitlines()))[1:]
    assert len(rows) == 3
    for text, index, _ in rows:
        assert packets.decode_button(bytes.fromhex(text).ljust(20, b"\0")) == int(index)
    assert packets.decode_button(b"\x02" + bytes(19)) is None


def test_temperature_is_in_fiftieths_of_a_kelvin():
    packet = (15400).to_bytes(2, "little") * 8 + bytes([0, 0, 1, 2])
    assert packets.decode_temperature(packet) == (258, [pytest.approx(34.85)] * 8)


def test_motion_is_signed_with_64_counts_to_a_g():
    packet = bytes([64, 0xC0, 0x80] * 6 + [99, 7])
    assert packets.decode_motion(packet) == (7, [1, -1, -2] * 6)


def test_eda_is_pairs_of_twelve_bit_words():
    assert packets.decode_eda(bytes.fromhex("273fa1" * 6 + "0009")) == (9, [627] * 6, [4001] * 6)


def test_battery_is_the_median_of_ten_bit_fields():
    bits = f"{990:010b}" * 13 + f"{3:010b}" + "0" * 20
    assert packets.decode_battery(int(bits, 2).to_bytes(20, "big")) == 990
