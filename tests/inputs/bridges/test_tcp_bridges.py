"""The commands as users start them, against servers that split lines and use decimal commas."""

import numpy as np
import pytest

from monitor.config.bridges import BridgeSetting
from monitor.inputs.events import Arrived
from monitor.inputs.liblsl import load_pylsl
from monitor.inputs.pipe import PipeSource
from tests.inputs.bridges.listening import Running, open_inlet, pull
from tests.inputs.bridges.servers import E4Server, GazepointServer
from tests.running import MONITOR, wait_for


def test_the_e4_server_s_lines_arrive_whole_on_the_lsl_clock():
    with E4Server() as server:
        setting = BridgeSetting(kind="e4-server", port=server.port, device="9FF167")
        with Running(*setting.arguments()) as bridge:
            wait_for(lambda: len(bridge.stamps("E4 BVP")) >= 40)
            bridge.process.stdin.close()
            assert bridge.ended() == 0
    bvp = bridge.values("E4 BVP")[:, 0]
    assert bvp.tolist() == [n + 0.5 for n in range(len(bvp))]
    assert bridge.values("E4 Motion")[0].tolist() == [0.25, -0.5, 1]
    firsts = [bridge.values(f"E4 {name}")[0, 0] for name in ("EDA", "Temperature", "Intervals")]
    assert firsts == [1.25, 33.5, 0.75]
    assert bridge.stamps("E4 EDA")[0] == pytest.approx(load_pylsl().local_clock(), abs=60)
    assert bridge.stamps("E4 EDA")[0] == pytest.approx(bridge.stamps("E4 BVP")[0], abs=0.05)
    assert "will not send bat" in bridge.said
    assert "re-established" in bridge.said


def test_of_several_bands_on_the_server_none_is_taken(cli):
    with E4Server() as server:
        server.devices = (*(f"{n:06x}" for n in range(10)), "9ff167", "7a3166")
        done = cli("bridge", "e4-server", "--port", server.port)
    assert done.returncode == 1
    assert "9ff167, 7a3166. Choose one with --device" in done.stderr
    assert server.heard == ["device_list"]


def test_gazepoint_sends_pupil_and_biometrics_to_lsl_and_survives_a_hang_up():
    with GazepointServer() as server:
        setting = BridgeSetting(kind="gazepoint", port=server.port, lsl=True)
        with Running(*setting.arguments()) as bridge:
            inlet = open_inlet("Gazepoint Biometrics", f":{server.port}/")
            before, stamps = pull(inlet, 10)
            server.hang_up()
            wait_for(lambda: len(server.connections) == 2)
            inlet.flush()
            _, later = pull(inlet, 10)
            bridge.process.stdin.close()
            assert bridge.ended() == 0
    assert inlet.info().get_channel_labels() == ["GSR", "GSRV", "HR", "HRV"]
    assert before[0].tolist() == [400000, 1, 71.5, 1]
    assert np.diff(stamps) == pytest.approx(1 / 60, rel=0.06)
    assert later[0] - stamps[-1] > 0.5
    assert any("PUPILMM" in command for command in server.heard)
    assert "ENABLE_SEND_DATA" in server.heard[-1]


def test_a_server_that_never_answers_is_an_error_with_a_remedy(cli, free_port):
    done = cli("bridge", "gazepoint", "--port", free_port(), "--wait", 0)
    assert done.returncode == 1
    assert "Cannot reach Gazepoint Control" in done.stderr
    assert "Start it" in done.stderr


def test_a_supervised_bridge_that_gives_up_is_started_again(free_port):
    port, events = free_port(), []
    arguments = BridgeSetting(kind="gazepoint", port=port).arguments()
    source = PipeSource("gazepoint bridge", [*MONITOR, *arguments, "--wait=0"], events.append)
    try:
        assert "Cannot reach Gazepoint Control" in wait_for(lambda: source.complaint)
        with GazepointServer(port):
            wait_for(lambda: any(isinstance(event, Arrived) for event in events))
    finally:
        source.stop(5)
