import contextlib
import logging
import struct
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import pyxdf

from monitor.config.study import Study
from monitor.contract.streams import ClockOffset
from monitor.errors import MonitorError
from monitor.inputs.files.formats import open_recording
from monitor.replays.inspection import summarize
from monitor.replays.opening import open_visit
from monitor.xdf import reader
from monitor.xdf.format import DTYPES
from monitor.xdf.reader import XdfFile
from monitor.xdf.writer import (
    boundary_chunk,
    clock_offset_chunk,
    file_header,
    samples_chunk,
    stream_footer,
    stream_header,
)
from tests.xdf.xdf_files import (
    Source,
    chunk,
    chunk_with_some_stamps,
    info,
    marker_info,
    steady,
    whole,
    write,
)

EDA, MARKERS = info(), marker_info()
START = file_header({}) + stream_header(EDA)


def eda_chunk(first, count=4):
    numbers = np.arange(first, first + count)
    return samples_chunk(EDA, 100 + numbers / 4, numbers)


@pytest.fixture
def opened(tmp_path):
    def open_bytes(*parts):
        (tmp_path / "a.xdf").write_bytes(b"".join(parts))
        return XdfFile(tmp_path / "a.xdf")

    return open_bytes


def eda_values(xdf):
    return whole(xdf.blocks(EDA.id))[1].ravel().tolist()


def assert_equals_pyxdf(path):
    xdf = XdfFile(path)
    theirs, _ = pyxdf.load_xdf(path, synchronize_clocks=False, dejitter_timestamps=False)
    assert [s.id for s in xdf.streams] == [s["info"]["stream_id"] for s in theirs]
    for stream, their in zip(xdf.streams, theirs, strict=True):
        stamps, values = whole(xdf.blocks(stream.id))
        assert xdf.count(stream.id) == len(stamps) == len(their["time_stamps"])
        assert xdf.offset_table(stream.id)[:, 2].tolist() == their["clock_values"]
        if len(stamps):
            np.testing.assert_array_equal(values, np.array(their["time_series"]))
            np.testing.assert_allclose(stamps, their["time_stamps"], rtol=0, atol=1e-4)


def test_real_files_give_pyxdfs_samples(data, caplog):
    caplog.set_level(logging.CRITICAL)
    paths = sorted((data / "xdf").glob("*.xdf"))
    assert len(paths) >= 15
    for path in paths:
        assert_equals_pyxdf(path)


@pytest.mark.parametrize("format", DTYPES)
def test_omitted_stamps_are_counted_on_across_chunks_and_pages(tmp_path, monkeypatch, format):
    monkeypatch.setattr(reader, "PAGE_BYTES", 20_000)
    stream, rng = info(labels="a b", format=format), np.random.default_rng(1)
    parts = [file_header({}), stream_header(stream)]
    for index in range(400):
        count, share = rng.integers(1, 30), rng.choice([0, 0.3, 1])
        stamps = [10.0 * index + n if rng.random() < share else None for n in range(count)]
        parts.append(chunk_with_some_stamps(stream, stamps, rng.integers(-99, 99, (count, 2))))
    (tmp_path / "a.xdf").write_bytes(b"".join(parts))
    assert_equals_pyxdf(tmp_path / "a.xdf")


@pytest.mark.parametrize("stamped_share", [0, 0.3, 1])
def test_a_chunk_longer_than_a_page_is_read_in_pieces(tmp_path, monkeypatch, stamped_share):
    monkeypatch.setattr(reader, "PAGE_BYTES", 5000)
    draws = np.random.default_rng(1).random(4000)
    stamps = [n if draw < stamped_share else None for n, draw in enumerate(draws)]
    long_chunk = chunk_with_some_stamps(EDA, stamps, draws)
    (tmp_path / "a.xdf").write_bytes(START + eda_chunk(0) + long_chunk + eda_chunk(4))
    assert_equals_pyxdf(tmp_path / "a.xdf")
    assert max(len(block.stamps) for block in XdfFile(tmp_path / "a.xdf").blocks(1)) < 400


def test_a_file_cut_at_any_byte_gives_its_whole_chunks_and_says_where_it_ends(opened):
    text = samples_chunk(MARKERS, [100.5], [["trial 1"]])
    offset = clock_offset_chunk(ClockOffset(1, 100, 0))
    parts = [START, eda_chunk(0), stream_header(MARKERS), text, offset, boundary_chunk()]
    parts += [eda_chunk(4), stream_footer(1, 100, 102, 8)]
    content, ends = b"".join(parts), np.cumsum([len(part) for part in parts]).tolist()
    for size in range(5, len(content)):
        xdf = opened(content[:size])
        assert eda_values(xdf) == list(range(4 * (size >= ends[1]) + 4 * (size >= ends[6])))
        assert whole(xdf.blocks(MARKERS.id))[1].tolist() == [["trial 1"]] * (size >= ends[3])
        if size not in (*ends, len(file_header({}))):
            assert f"cut short at byte {size:,}" in xdf.damage[0]


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(bytes(5000), id="zeros"),
        pytest.param(np.random.default_rng(0).bytes(5000), id="noise"),
        pytest.param(b"\x08" + struct.pack("<QH", 2**62, 3), id="length past the end"),
        pytest.param(b"\x08" + b"\xff" * 10, id="largest length"),
        pytest.param(b"\x01\x20" + eda_chunk(90)[2:], id="length too short"),
        pytest.param(b"\x01\x50" + eda_chunk(90)[2:], id="length too long"),
    ],
)
def test_reading_goes_on_from_the_boundary_after_damage(opened, damage):
    xdf = opened(START, eda_chunk(0), damage, boundary_chunk(), eda_chunk(4), eda_chunk(8))
    assert eda_values(xdf) == list(range(12))
    assert f"{len(START + eda_chunk(0)):,}" in xdf.damage[0]


@pytest.mark.parametrize("stream", [EDA, MARKERS])
@pytest.mark.parametrize("count", [3, 2**31, 2**63, 2**64 - 1])
def test_a_count_that_lies_costs_only_its_chunk(opened, stream, count):
    lie = chunk(3, struct.pack("<IBQ", stream.id, 8, count) + b"\x08" + bytes(12))
    xdf = opened(START, stream_header(MARKERS), eda_chunk(0), lie, eda_chunk(4))
    assert eda_values(xdf) == list(range(8))
    assert not list(xdf.blocks(MARKERS.id))
    assert "skipped" in xdf.damage[0]


def test_unknown_chunks_and_early_offsets_do_no_harm(opened):
    early = clock_offset_chunk(ClockOffset(1, 100, 0.5))
    xdf = opened(file_header({}), early, stream_header(EDA), chunk(77, b"later"), eda_chunk(0))
    assert (eda_values(xdf), xdf.damage) == ([0, 1, 2, 3], [])
    assert xdf.offset_table(1)[:, 1:].tolist() == [[100, 0.5]]


def test_a_repeated_header_loses_no_samples(opened):
    wider = replace(EDA, labels=("a", "b"), units=("", ""))
    parts = [START, eda_chunk(0), stream_header(EDA), eda_chunk(4), stream_header(wider)]
    xdf = opened(*parts, samples_chunk(wider, [200], [[5, 6]]))
    assert eda_values(xdf) == list(range(8))
    assert whole(xdf.blocks(xdf.streams[1].id))[1].tolist() == [[5, 6]]


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ("<info><name>a", "not valid XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><info/>', "entities"),
        ("<info><channel_count>4000000000</channel_count></info>", "limit"),
    ],
)
def test_a_bad_header_costs_only_its_stream(opened, xml, cause):
    bad = replace(EDA, id=2, xml=xml)
    xdf = opened(START, stream_header(bad), samples_chunk(bad, [1], [1]), eda_chunk(0))
    assert eda_values(xdf) == [0, 1, 2, 3]
    assert cause in xdf.damage[0]


def test_endless_headers_are_refused(opened):
    with pytest.raises(MonitorError, match="limit"):
        opened(START, chunk(1, b"<info/>") * 100_000)


def test_an_unused_wide_stream_costs_no_memory(tmp_path):
    t = np.arange(0, 160, 0.001)
    eeg = Source(info("EEG", "EEG", [""] * 64, 1000, id=2), t, values=np.zeros((len(t), 64), "f4"))
    path = write(tmp_path / "a.xdf", steady(EDA, 0, 160), eeg)
    tracemalloc.start()
    summary = summarize(open_visit([path], Study()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [stream.samples for stream in summary.streams] == [640, 160_000]
    assert peak < path.stat().st_size / 10


@pytest.mark.filterwarnings("error")
def test_seeded_mutations_give_a_recording_or_a_message(tmp_path):
    gaze = steady(info("eye", "gaze", "BPOGX BPOGY BPOGV", 10, id=2), 100, 122)
    notes = Source(MARKERS, [101, 105, 110, 120], values=list("abcd"))
    original = write(tmp_path / "a.xdf", steady(EDA, 100, 122), gaze, notes).read_bytes()
    rng, read = np.random.default_rng(0), 0
    for _ in range(300):
        content = bytearray(original)
        for at in rng.integers(0, len(content), rng.integers(1, 30)):
            content[at : at + rng.choice([0, 1, 1, 1, 1, 1, 1, 8])] = rng.bytes(1)
        (tmp_path / "a.xdf").write_bytes(content)
        with contextlib.suppress(MonitorError):
            recording = open_recording([tmp_path / "a.xdf"], Study())
            summarize(open_visit(recording, Study()))
            for track in recording.tracks:
                assert len(whole(track.blocks())[0]) == track.count
            read += 1
    assert read > 100
