import socket
import threading
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from monitor.config.study import Study
from monitor.contract.streams import StreamInfo
from monitor.inputs import liblsl
from monitor.inputs.lsl import watcher
from monitor.inputs.lsl.watcher import DEMO_SOURCE, refusal
from monitor.xdf.header import header_xml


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


def test_a_system_that_cannot_confine_outlets_says_so_once(monkeypatch, caplog):
    pylsl = liblsl.load_pylsl()
    monkeypatch.setattr(liblsl, "can_confine", lambda: False)
    monkeypatch.setattr(liblsl.log, "handlers", [caplog.handler])
    monkeypatch.setattr(liblsl.log, "propagate", False)
    liblsl._warn_of_open_ports.cache_clear()
    for name in "ab":
        liblsl.open_outlet(pylsl.StreamInfo(name, "AffectMonitorTest", source_id=name))
    assert caplog.text.count("other computers can read") == 1


@pytest.mark.parametrize(("we_were_paused", "inlets"), [(True, 1), (False, 2)])
def test_a_silent_inlet_is_reopened_but_not_for_our_own_pause(monkeypatch, we_were_paused, inlets):
    header = header_xml(stream())
    found = SimpleNamespace(uid=lambda: "one", as_xml=lambda: header)
    clock, done, opened = SimpleNamespace(now_s=0.0, looks=0), threading.Event(), []

    def results():
        clock.looks += 1
        clock.now_s += (70 if clock.looks == 3 else 0) if we_were_paused else 1
        if clock.looks > 40:
            done.set()
        return [] if done.is_set() else [found]

    def inlet(*_):
        opened.append(Mock(refused=False, regular=True, local=True, last_arrival_s=clock.now_s))
        return opened[-1]

    pylsl = Mock(local_clock=lambda: clock.now_s)
    pylsl.ContinuousResolver().results = results
    monkeypatch.setattr(watcher, "load_pylsl", lambda **_: pylsl)
    monkeypatch.setattr(watcher, "Inlet", inlet)
    monkeypatch.setattr(watcher, "LOOK_EVERY_S", 0.001)
    watching = watcher.Watcher(Study(), Mock(), Mock(), None)
    assert done.wait(20)
    watching.stop(5)
    assert len(opened) == inlets
