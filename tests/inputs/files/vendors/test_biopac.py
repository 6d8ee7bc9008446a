"""AcqKnowledge files, with bioread as the oracle."""

import numpy as np
import pytest

from monitor.errors import MonitorError
from monitor.inputs.files.vendors import biopac
from tests.inputs.files.acq_files import CHANNELS, MARKERS, acq

LAYOUTS = [
    (revision, order, compressed)
    for revision in (35, 37, 38, 41, 45, 84, 108, 121, 124, 128, 132)
    for order in "<>"
    for compressed in (False, True)[: 1 + (revision >= 41)]
]


def values(track):
    return np.concatenate([block.values for block in track.blocks()]).ravel()


def assert_same_as_bioread(path, markers_from=None):
    bioread = pytest.importorskip("bioread")
    *tracks, markers = biopac.read(path).tracks
    for track, theirs in zip(tracks, bioread.read(str(path)).channels, strict=True):
        assert (track.info.name, track.info.rate_hz) == (theirs.name, theirs.samples_per_second)
        np.testing.assert_array_equal(values(track), theirs.data)
    expected = bioread.read_headers(str(markers_from or path)).event_markers
    assert list(values(markers)) == [marker.text or "Default" for marker in expected]
    assert next(markers.blocks()).stamps == pytest.approx([m.time_index for m in expected])


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_every_layout_is_read_as_bioread_reads_it(tmp_path, layout):
    (path := tmp_path / "a.acq").write_bytes(acq(*layout))
    assert_same_as_bioread(path)


@pytest.mark.parametrize("name", ["physio-5.0.1.acq", "physio-5.0.1-c.acq"])
def test_so_is_a_real_recording(unpacked, name):
    folder = unpacked("devices/vendor-files") / "acq"
    # bioread misplaces the markers of the compressed copy.
    assert_same_as_bioread(folder / name, markers_from=folder / "physio-5.0.1.acq")


def test_whole_numbers_are_scaled_and_a_gap_among_the_headers_is_passed_over(tmp_path):
    (path := tmp_path / "a.acq").write_bytes(acq(132, ">", gap=7))
    floats, slow, _, markers = biopac.read(path).tracks
    assert values(floats).tolist() == CHANNELS[0][2].tolist()
    assert values(slow).tolist() == [3, -72, -147, -222, -297] and slow.info.rate_hz == 250 / 8
    assert list(values(markers)) == [text for _, text in MARKERS]


def test_a_file_cut_in_its_markers_keeps_its_samples_and_one_cut_before_is_refused(tmp_path):
    (path := tmp_path / "a.acq").write_bytes(acq(132, ">")[:-20])
    recording = biopac.read(path)
    assert "Its markers cannot be read." in recording.notes and recording.tracks[0].count == 43
    path.write_bytes(acq(132, ">")[:-200])
    with pytest.raises(MonitorError, match="cut short"):
        biopac.read(path)
