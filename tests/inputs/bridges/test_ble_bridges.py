"""The commands as users start them, through real bleak, against imitation devices."""

import struct
import time

import numpy as np
import pytest

from tests.inputs.bridges.e4_encoding import resting_wrist
from tests.inputs.bridges.listening import Running, open_inlet, pull
from tests.running import wait_for

pytest.importorskip("dbus_fast")
from tests.inputs.bridges.bluez import band, strap
from tests.platforms import is_private

BEATS = [(n * 0.75, "2a37", bytes([0x16, 80]) + struct.pack("<H", 768)) for n in range(200)]


def test_the_real_packets_pass_through_bleak_and_into_the_log(bluez, real_bvp_packets, tmp_path):
    e4 = band([(n * 11 / 64, "3ea1", p) for n, p in enumerate(real_bvp_packets)], speed=30)
    bluez.devices += [strap(BEATS), e4]
    log = tmp_path / "packets.csv"
    with Running("bridge", "e4", "--pipe", "--log-packets", log) as bridge:
        wait_for(lambda: len(bridge.stamps("E4 BVP")) == (160 - 24) * 11)
        bridge.process.stdin.close()
        assert bridge.ended() == 0
    logged = [line.split(",")[2] for line in log.read_text().splitlines()[2:]]
    assert logged == [packet.hex() for packet in real_bvp_packets]
    assert is_private(log)
    assert "160 received, 0 lost" in bridge.said
    assert bridge.info("E4 EDA").meta["eda_relative"] == "true"
    start, stop = e4.written
    assert struct.unpack("<BI", start) == (1, pytest.approx(time.time(), abs=300))
    assert stop == b"\x0a"


def test_a_dropped_link_recovers_with_the_same_band_and_leaves_a_gap_in_lsl(bluez):
    ours, other = band(resting_wrist(120), "00:07:80:00:00:0A"), band([], "00:07:80:00:00:0B")
    bluez.devices += [ours, other]
    with Running("bridge", "e4", "--address", ours.address.lower()) as bridge:
        inlet = open_inlet("E4 Motion", ours.address)
        _, before = pull(inlet, 12)
        bluez.drop(ours)
        wait_for(lambda: ours.connections == 2)
        inlet.flush()
        values, after = pull(inlet, 12)
        assert bridge.interrupt() == 0
    assert after[0] - before[-1] > 1
    assert np.diff(after) == pytest.approx(1 / 32, rel=0.06)
    assert values[-1].tolist() == [0, -0.5, 55 / 64]
    assert "dropped" in bridge.said
    assert other.connections == 0
    assert [command[0] for command in ours.written] == [1, 1, 0x0A]


def test_two_bands_in_range_are_listed_and_neither_is_taken(bluez):
    bluez.devices += [band([], "00:07:80:00:00:0A"), band([], "00:07:80:00:00:0B"), strap([])]
    with Running("bridge", "e4") as bridge:
        assert bridge.ended() == 1
    assert "00:07:80:00:00:0B, 00:07:80:00:00:0A. Choose one with --address" in bridge.said
    assert not any(device.connections for device in bluez.devices)


def test_a_strap_sends_heart_rate_and_chained_intervals(bluez):
    bluez.devices.append(polar := strap(BEATS, speed=5))
    with Running("bridge", "heart-rate", "--pipe", "--address", polar.address) as bridge:
        wait_for(lambda: len(bridge.stamps("Strap Intervals")) >= 4)
    assert set(bridge.values("Strap Heart Rate").flat) == {80}
    assert set(bridge.values("Strap Intervals").flat) == {0.75}


def test_nothing_is_written_to_a_device_that_is_no_e4(bluez, cli):
    bluez.devices.append(polar := strap([]))
    done = cli("bridge", "e4", "--address", polar.address)
    assert done.returncode == 1
    assert "is not an Empatica E4" in done.stderr
    assert polar.written == []


def test_without_bluetooth_the_bridge_says_so(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/none")
    done = cli("bridge", "e4", "--wait", 0)
    assert done.returncode == 1
    assert "Bluetooth is not available" in done.stderr


def test_scan_lists_bands_and_straps_nearest_first(bluez, cli):
    bluez.devices += [band([]), strap([]), band([], "00:07:80:00:00:02", in_range=False)]
    listed = [line.split()[:2] for line in cli("bridge", "scan").stdout.splitlines()]
    assert listed == [["heart-rate", "A0:9E:1A:00:00:01"], ["e4", "00:07:80:00:00:01"]]
