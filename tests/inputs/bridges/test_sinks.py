from contextlib import closing

import numpy as np

from monitor.contract.streams import Samples, StreamInfo
from monitor.inputs.sinks import LslSink
from monitor.xdf.header import parse_header
from tests.inputs.bridges.listening import find_inlet, open_inlet, pull


def test_text_stamps_and_the_whole_header_reach_a_consumer():
    meta = {"screen/width_px": "1920", "screen/height_px": "1080", "note": "a < b & c"}
    info = StreamInfo(3, "cues", "Markers", ("text",), ("none",), 0, "string", "sink-1", meta=meta)
    with closing(LslSink()) as sink:
        sink.open(info)
        inlet = open_inlet("cues", "sink-1")
        sink.push(Samples(3, np.array([5.0, 7.5]), np.array([["début"], [""]], dtype=object)))
        values, stamps = pull(inlet, 2)
    received = parse_header(3, inlet.info().as_xml())
    assert (values.tolist(), stamps.tolist()) == ([["début"], [""]], [5.0, 7.5])
    assert (received.labels, received.units) == (info.labels, info.units)
    assert received.meta == {**meta, "synchronization/can_drop_samples": "true"}


def test_an_absurd_declared_rate_reserves_no_memory():
    with closing(LslSink()) as sink:
        sink.open(StreamInfo(1, "fast", "", ("",), ("",), 1e7, source_id="sink-2"))
        assert find_inlet("fast", "sink-2").info().nominal_srate() == 0
