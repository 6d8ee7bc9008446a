import re

import numpy as np
import pytest

from monitor.errors import MonitorError
from monitor.inputs.files.gazepoint_csv import gazepoint_recording
from monitor.store import delimited
from tests.inputs.files.spreadsheets import RESAVED, contents, gazepoint_export, save
from tests.xdf.xdf_files import whole

MARKER = '{"event": "trial_start", "trial": "7", "emotion": "sad"}'


@pytest.fixture
def saved(tmp_path):
    return lambda text: save(tmp_path, {"gaze.csv": text}) / "gaze.csv"


def stamps_of(path):
    return whole(gazepoint_recording(path).tracks[0].blocks())[0]


def test_time_runs_on_across_pages(saved, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_CHARS", 300)
    expected = np.arange(100) / 50 + 3 * (np.arange(100) >= 50)
    np.testing.assert_allclose(stamps_of(saved(gazepoint_export())), expected, atol=1e-9)


def test_pages_are_joined_with_a_note_when_the_ticks_were_rounded(saved):
    path = saved(re.sub(r",500\d{4},", ",5.00E+06,", gazepoint_export()))
    np.testing.assert_allclose(stamps_of(path), np.arange(100) / 50, atol=1e-9)
    assert "TIMETICK" in gazepoint_recording(path).notes[0]


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_a_spreadsheets_copy_reads_the_same(saved, resave):
    text = gazepoint_export(user={3: "go"})
    assert contents(saved(text)) == contents(saved(resave(text)))


@pytest.mark.parametrize("cell", [MARKER, '"' + MARKER.replace('"', '""') + '"'])
def test_each_change_of_user_is_a_marker(saved, cell):
    plain = contents(saved(gazepoint_export()))
    marked = contents(saved(gazepoint_export(user={5: cell, 6: cell, 9: "12", 20: "12"})))
    assert marked["USER"][1] == [[MARKER], ["12"], ["12"]]
    assert marked["USER"][0] == [plain["Gazepoint"][0][row] for row in (5, 9, 20)]
    assert marked["Gazepoint"] == plain["Gazepoint"]


def test_a_surplus_cell_is_never_read_as_another_column(saved):
    with pytest.raises(MonitorError, match=r"line 52: .*more cells"):
        gazepoint_recording(saved(gazepoint_export().replace("p1,", "page 1,2,")))


def test_a_last_row_cut_short_gives_no_half_number(saved):
    values = contents(saved(gazepoint_export()[:-6]))["Gazepoint"][1]
    assert values[-2][-2:] == [4.25, 1] and np.isnan(values[-1][-2:]).all()


def test_real_exports_and_logs_load(unpacked):
    folder = unpacked("gaze/gazepoint")
    stamps = stamps_of(folder / "no-licence/gp3_60hz_all_gaze.csv")
    assert (len(stamps), round(stamps[-1])) == (14_244, 234) and np.diff(stamps).min() > 0
    assert len(stamps_of(folder / "no-licence/gp3hd_150hz_all_gaze.csv")) == 971
    log = gazepoint_recording(folder / "pyopengaze/example/2017-04-27_17-18-43.tsv")
    assert ([track.count for track in log.tracks], log.unix_offset_s) == ([312, 4], None)
