from dataclasses import replace

import numpy as np
import pytest
import pyxdf

from monitor.contract.streams import ClockOffset
from monitor.errors import MonitorError
from monitor.xdf import writer
from monitor.xdf.decoder import XdfDecoder
from monitor.xdf.header import parse_header
from tests.xdf.xdf_files import chunk, info, marker_info

PUPIL = info("<a> & b", "Pupil", "left right", 60, units=("mm", ""), meta={"screen/width_px": "9"})
TEXTS = ["", "é😀\0", "x" * 300]
CONTENT = b"".join(
    [
        writer.file_header({"datetime": "now"}),
        writer.stream_header(PUPIL),
        writer.stream_header(marker_info()),
        writer.samples_chunk(PUPIL, [1, 2], [[3, np.nan], [5, 6]]),
        writer.samples_chunk(marker_info(), [1, 1, 2], TEXTS),
        writer.clock_offset_chunk(ClockOffset(1, 2, 0.5)),
        writer.boundary_chunk(),
        writer.stream_footer(1, 1, 2, 2),
    ]
)


@pytest.mark.parametrize("size", [1, 7, len(CONTENT)])
def test_what_is_written_is_decoded_from_pieces_of_any_size(size):
    decoder = XdfDecoder()
    pieces = (CONTENT[at : at + size] for at in range(0, len(CONTENT), size))
    pupil, _, sizes, texts, offset = (event for piece in pieces for event in decoder.feed(piece))
    assert replace(pupil, xml="") == PUPIL
    np.testing.assert_array_equal(sizes.values, [[3, np.nan], [5, 6]])
    assert (texts.stamps.tolist(), texts.values[:, 0].tolist()) == ([1, 1, 2], TEXTS)
    assert offset == (1, 2, 0.5)


def test_pyxdf_reads_what_is_written(tmp_path):
    (tmp_path / "a.xdf").write_bytes(CONTENT)
    (pupil, markers), _ = pyxdf.load_xdf(tmp_path / "a.xdf", dejitter_timestamps=False)
    assert pupil["info"]["name"] == [PUPIL.name]
    assert pupil["time_stamps"].tolist() == [1.5, 2.5]
    assert markers["time_series"] == [[text] for text in TEXTS]


@pytest.mark.parametrize(
    "damage", [b"\x03", b"\x08" + b"\x7f" * 8, chunk(3, b"\1\0\0\0\1\5"), chunk(4, b"\1\0\0\0")]
)
def test_a_broken_writer_is_an_error(damage):
    with pytest.raises(MonitorError, match="damaged"):
        XdfDecoder().feed(CONTENT + damage)


def test_headers_from_careless_writers_are_read():
    xml = """<info><name>R&D</name><channel_count> 2 </channel_count>
        <nominal_srate>51,2</nominal_srate><channel_format>Float32</channel_format>
        <desc><channel><name>GSR</name></channel></desc></info>"""
    header = parse_header(0, xml)
    assert (header.name, header.rate_hz, header.labels) == ("R&D", 51.2, ("GSR", ""))
