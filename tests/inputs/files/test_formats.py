import json

import fastavro
import numpy as np
import pytest

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.inputs.files.formats import group_visits, open_recording
from monitor.replays.inspection import summarize
from monitor.replays.opening import open_visit
from tests.inputs.files.spreadsheets import START_S, contents, e4_files, gazepoint_export, save
from tests.inputs.files.vendor_files import TABLES, edf, table
from tests.xdf.xdf_files import info, steady, write

LOG = "CNT\tTIME\tBPOGX\tBPOGY\n1\t712.50\t0.1\t0.2\n2\t712.52\t0.1\t0.2\n"
pytestmark = pytest.mark.usefixtures("in_utc")


def visits(folder):
    found = group_visits([folder], Study())
    return [[path.relative_to(folder).as_posix() for path in visit] for visit in found]


def test_one_visits_files_are_merged_by_their_clocks(tmp_path):
    save(tmp_path / "e4", e4_files())
    save(tmp_path, {"a_all_gaze.csv": gazepoint_export(), "a_fixations.csv": gazepoint_export()})
    save(tmp_path, {"labels.csv": "a,b\n", "eda_summary.csv": "a,b\n"})
    eeg = steady(info("markers", "Markers", rate_hz=0), 500, 505, rate_hz=1)
    write(tmp_path / "lab.xdf", eeg, header={"datetime": "2023-11-14T23:13:21+0100"})
    assert visits(tmp_path) == [["a_all_gaze.csv", "e4", "lab.xdf"]]
    starts_s = {name: times[0] for name, (times, _) in contents(tmp_path).items()}
    assert (starts_s["EDA"], starts_s["markers"], starts_s["Gazepoint"]) == (0, 1, 2.5)


def test_visits_at_other_times_or_stations_stay_apart(tmp_path):
    for station in ("a", "b"):
        save(tmp_path / station / "e4", e4_files())
        save(tmp_path / station, {"gaze.csv": gazepoint_export()})
    save(tmp_path / "later", e4_files(START_S + 500))
    save(tmp_path, {"broken.xdf": "?"})
    expected = [["a/e4", "a/gaze.csv"], ["b/e4", "b/gaze.csv"], ["broken.xdf"], ["later"]]
    assert visits(tmp_path) == expected
    with pytest.raises(MonitorError, match="4 visits"):
        open_recording([tmp_path], Study())


def test_a_tracker_that_could_belong_to_either_band_joins_neither(tmp_path):
    for band in ("a", "b"):
        save(tmp_path / band, e4_files())
    assert len(visits(save(tmp_path, {"gaze.csv": gazepoint_export()}))) == 3


def test_another_days_file_in_an_exports_folder_is_not_merged_into_it(tmp_path):
    save(tmp_path, e4_files() | {"gaze.csv": gazepoint_export("2024/01/01 10:00:00.000")})
    assert visits(tmp_path) == [["."], ["gaze.csv"]]
    assert "Gazepoint" not in contents(tmp_path)
    both = open_recording([tmp_path, tmp_path / "gaze.csv"], Study())
    assert "do not overlap" in both.notes[0]


def test_a_file_with_no_wall_clock_starts_with_the_other(tmp_path):
    save(tmp_path, e4_files() | {"log.tsv": LOG})
    assert contents(tmp_path)["Gazepoint"][0] == [0, 0.02]
    assert "no wall clock" in open_recording([tmp_path], Study()).notes[0]


def test_a_real_embraceplus_file_gives_each_signal_its_own_start(data):
    path = data / "devices/embraceplus/embraceplus_120s.avro"
    streams = {s.role: s for s in summarize(open_visit([path], Study())).streams}
    assert [streams[role].samples for role in ("eda", "bvp", "ibi")] == [480, 7680, 117]
    assert streams["eda"].start_s - streams["bvp"].start_s == pytest.approx(1.124, abs=0.001)
    gravity = np.linalg.norm(contents(path)["accelerometer"][1], axis=1)
    assert np.median(gravity) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("megabytes", "codec", "cause"),
    [([11], "deflate", "would unpack"), ([9] * 12, "deflate", "would unpack"), ([0], "xz", "way")],
)
def test_an_avro_bomb_is_refused_before_it_is_unpacked(tmp_path, megabytes, codec, cause):
    with (tmp_path / "bomb.avro").open("wb") as file:
        fastavro.writer(file, "bytes", (bytes(size * 10**6) for size in megabytes), codec)
    with pytest.raises(MonitorError, match=cause):
        open_recording([tmp_path / "bomb.avro"], Study())


def test_an_embraceplus_days_successive_files_are_one_visit(data, tmp_path):
    with (data / "devices/embraceplus/embraceplus_120s.avro").open("rb") as file:
        reader = fastavro.reader(file)
        (record,) = reader
    raw = record["rawData"]
    for name in ("a.avro", "b.avro"):
        with (tmp_path / name).open("wb") as file:
            fastavro.writer(file, reader.writer_schema, [record])
        for signal in ("eda", "bvp", "temperature", "accelerometer", "steps"):
            raw[signal]["timestampStart"] += 120 * 10**6
        raw["systolicPeaks"]["peaksTimeNanos"] = []
    summary = summarize(open_visit([tmp_path], Study()))
    assert [s.role for s in summary.streams].count("eda") == 2 and not summary.notes


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.xdf", None, "does not exist"),
        ("a.xdf", "", "is empty"),
        ("a.xdf", "hello", "not an XDF file"),
        ("a.zip", "PK\3\4", "not a whole zip"),
        ("a.avro", "Obj\1\7", "damaged"),
        ("a.csv", "a,b\n1,2\n", "no header with a column of times"),
        ("EDA.csv", "a\nb\nc\n", "not from an E4"),
        ("a.pdf", "%PDF", "not a recording"),
        (".", None, "holds no recording"),
    ],
)
def test_a_missing_empty_or_wrong_file_is_named_with_the_cause(tmp_path, name, content, cause):
    save(tmp_path, {} if content is None else {name: content})
    with pytest.raises(MonitorError, match=cause) as error:
        open_recording([tmp_path / name], Study())
    assert str(tmp_path / name) in str(error.value)


def test_inspect_counts_time_from_the_first_used_sample(cli, tmp_path):
    battery = steady(info("bat\x1b[2J", "Batt", rate_hz=0, id=2), 50, 130, rate_hz=0.1)
    path = write(tmp_path / "a.xdf", steady(info(), 100, 130, rate_hz=5), battery)
    gsr, bat = json.loads(cli("inspect", path, "--json").stdout)["streams"]
    expected = {"role": "eda", "samples": 150, "rate_hz": 5, "start_s": 0, "end_s": 29.8}
    assert gsr.items() >= expected.items()
    assert (bat["role"], bat["start_s"]) == (None, -50)
    listing = cli("inspect", path).stdout
    assert "(declares 4) 5.00" in listing and "\x1b" not in listing


def test_a_polar_folder_is_one_visit_and_no_e4_export(tmp_path):
    polar = {name: text for name, text in TABLES.items() if name.startswith("H10")}
    unused = {
        "H10_GYRO.txt": TABLES["H10_ACC.txt"].replace("mg", "dps"),
        "H10_PPI.txt": "Phone timestamp;PP-interval [ms]\n",
    }
    marker = {"MARKER.txt": "Phone timestamp;Marker start/stop\n2024-03-01T10:00:01.000;START\n"}
    assert visits(save(tmp_path, polar | unused | marker)) == [[*sorted(polar), "MARKER.txt"]]


def test_another_devices_file_does_not_spoil_an_e4_export(tmp_path):
    files = {name: text for name, text in e4_files().items() if name != "ACC.csv"}
    save(tmp_path, files | {"H10_ACC.txt": TABLES["H10_ACC.txt"]})
    assert visits(tmp_path) == [["."], ["H10_ACC.txt"]] and "EDA" in contents(tmp_path)


def test_a_recording_that_is_spread_over_files_is_one(tmp_path):
    events = "timestamp [ns],name,type\n1709287100000000000,recording.begin,recording\n"
    for name in ("P1", "P2"):
        save(tmp_path, {f"{name}_gaze.csv": TABLES["gaze.csv"], f"{name}_events.csv": events})
    assert visits(tmp_path) == [[f"{n}_events.csv", f"{n}_gaze.csv"] for n in ("P1", "P2")]


def test_a_labs_other_tables_and_its_eeg_are_not_taken_for_visits(tmp_path):
    others = {
        "ratings.csv": table("time,felt_valence,hr", lambda n: f"{n},5,60"),
        "phases.csv": "participant,phase,start,end\nP1,rest,0,60\n",
        "rt.txt": table("512", lambda n: str(400 + n * 37 % 200)),
        "notes.txt": "Time, place and the Phone timestamp were noted.\n",
    }
    with pytest.raises(MonitorError, match="holds no recording"):
        visits(save(tmp_path, others))
    assert visits(save(tmp_path, {"plain.csv": TABLES["plain.csv"]})) == [["plain.csv"]]
    save(tmp_path / "e4", e4_files())
    (tmp_path / "eeg.edf").write_bytes(edf(Cz=("uV", np.arange(8.0))))
    assert visits(tmp_path) == [["e4"]]


def test_our_own_exports_are_not_taken_for_visits(cli, unpacked, tmp_path):
    source = unpacked("devices/vendor-files")
    cli("replay", source / "eyelink", source / "acq/physio-5.0.1.acq", "--out", tmp_path / "out")
    cli("export", source / "acq/physio-5.0.1.acq", "--bids", "--out", tmp_path / "tables")
    assert len([*tmp_path.rglob("*.csv")]) > 10 and [*tmp_path.rglob("*physio.tsv.gz")]
    with pytest.raises(MonitorError, match="holds no recording"):
        visits(tmp_path)
