import csv

import numpy as np
import pytest

from monitor.inputs.bridges.e4.lines import E4LineDecoder, decode_line
from monitor.inputs.bridges.gazepoint.decoder import GazepointDecoder


def record(**fields):
    return "<REC " + "".join(f'{name}="{value}" ' for name, value in fields.items()) + "/>"


@pytest.mark.parametrize(
    "line",
    ["", "R pause ON", "E4_Gsr", "E4_Gsr 1,5", "E4_Acc 1.5 1 2", "E4_Bvp nan 1", "E4_New 1 2"],
)
def test_a_line_that_is_not_whole_data_gives_nothing(line):
    assert decode_line(line) is None


def test_an_old_battery_reading_does_not_move_the_e4_server_s_clock():
    decoder = E4LineDecoder()
    decoder.feed(["E4_Battery 1700000000,0 0,8"], 500.0)
    eda, tag = decoder.feed(["E4_Tag 1700000144,5", "E4_Gsr 1700000145,0 0,25"], 500.1)
    assert [*eda.stamps, *tag.stamps] == pytest.approx([500.1, 499.6])


def test_a_real_open_gaze_log_keeps_its_values_and_spacing(unpacked):
    path = min((unpacked("gaze/gazepoint") / "pyopengaze/example").glob("*.tsv"))
    rows = list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
    ((info, stamps, values),) = GazepointDecoder().feed([record(**row) for row in rows], 100.0)
    assert {"BPOGX", "FPOGID", "LPD", "RPV"} < set(info.labels)
    assert values.tolist() == [[float(row[label]) for label in info.labels] for row in rows]
    assert stamps - 100 == pytest.approx([float(r["TIME"]) - float(rows[-1]["TIME"]) for r in rows])


def test_a_calibration_that_resets_gazepoint_s_time_does_not_move_the_stamps():
    decoder = GazepointDecoder()
    arrivals = 10 + np.arange(6) / 50
    times = [700, 700.02, 700.04, 0, 0.02, 0.04]
    batches = [decoder.feed([record(TIME=t)], at)[0] for t, at in zip(times, arrivals, strict=True)]
    assert [batch.stamps[0] for batch in batches] == pytest.approx(arrivals)


def test_biometrics_begin_only_when_the_kit_answers_and_is_wanted():
    absent, present = record(TIME=1, GSR=0, GSRV=0), record(TIME=1.1, GSR=5e5, GSRV=1)
    decoder = GazepointDecoder()
    assert [len(decoder.feed([line], 0.0)) for line in (absent, present, absent)] == [1, 2, 2]
    assert len(GazepointDecoder(biometrics=False).feed([present], 0.0)) == 1


def test_a_damaged_field_is_nan_and_a_damaged_record_is_skipped():
    lines = [record(TIME=1, LPMM="3,5", RPMM="-1.#IND", USER="a<b & c"), '<REC TIME="2" LPMM="3']
    ((_, _, values),) = GazepointDecoder().feed(lines, 0.0)
    np.testing.assert_array_equal(values, [[1, 3.5, np.nan]])
