import socket

import pytest

from monitor.config.study import Study
from monitor.contract.streams import StreamInfo
from monitor.inputs.lsl.watcher import DEMO_SOURCE, refusal


def stream(type="GSR", host=None, source_id="x"):
    return StreamInfo(
        1, "s", type, ("",), ("",), source_id=source_id, host=host or socket.gethostname()
    )


def test_another_computers_stream_is_taken_only_when_it_is_named():
    assert not refusal(stream(), Study())
    assert "--host next-desk" in refusal(stream(host="next-desk"), Study()).remedy
    assert refusal(stream(host="next-desk"), Study(hosts=["tracker-pc"]))
    assert not refusal(stream(host="TRACKER-PC"), Study(hosts=["tracker-pc.lab"]))
    assert not refusal(stream(host="pc"), Study(streams={"eda": {"name": "s", "host": "pc"}}))


def test_a_demo_takes_its_own_streams_only_and_nobody_else_takes_them():
    mine, other = f"{DEMO_SOURCE}1", f"{DEMO_SOURCE}2"
    assert not refusal(stream(source_id=f"{mine}-gsr"), Study(), mine)
    assert refusal(stream(source_id=f"{other}-gsr"), Study(), mine)
    assert refusal(stream(), Study(), mine)
    assert refusal(stream(source_id=f"{mine}-gsr"), Study())


@pytest.mark.parametrize("type", ["Audio", "VideoRaw", "AffectMonitorEstimates"])
def test_sound_pictures_and_our_own_output_are_never_recorded(type):
    assert refusal(stream(type), Study())
