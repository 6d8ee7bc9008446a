"""Clocks in other people's files. Most cases come from public reports of faults in LSL tools."""

import numpy as np
import pytest
import pyxdf

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.inputs.files.formats import open_recording
from monitor.replays.inspection import summarize
from monitor.replays.opening import open_visit
from monitor.xdf import reader, writer
from tests.xdf.xdf_files import Source, info, marker_info, steady, whole, write

UNIX_S = 1.7e9
EDA, BVP = info(), info("bvp", "BVP", rate_hz=64, id=2)
GAZE = info("eye", "gaze", "BPOGX BPOGY", 60, id=3)


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Gives the recording and each stream's corrected stamps. Small pages put seams everywhere."""
    monkeypatch.setattr(reader, "PAGE_BYTES", 30_000)

    def load_sources(*sources, **options):
        recording = open_recording([write(tmp_path / "a.xdf", *sources, **options)], Study())
        return recording, *(whole(track.blocks())[0] for track in recording.tracks)

    return load_sources


def real(data, name):
    summary = summarize(open_visit([data / "xdf" / f"{name}.xdf"], Study()))
    return summary, {stream.name: stream for stream in summary.streams}


def near(ours, truth, within_s=1e-5):
    np.testing.assert_allclose(ours, truth, rtol=0, atol=within_s)


def test_the_e4_bridges_streams_stay_in_line(data):
    summary, streams = real(data, "e4_seven_streams")
    for name in ("gsr", "bvp", "acc", "tmp"):
        assert 0 <= streams[name].start_s < 0.25
        assert 188 < streams[name].end_s < 190
        assert "Unix time" in streams[name].clock and "drift" in streams[name].clock
    assert (streams["bat"].role, round(streams["bat"].start_s)) == (None, -145)
    assert summary.start_unix == pytest.approx(1624990991, abs=1)


@pytest.mark.parametrize("name", ["clock_resets", "eeg_two_hosts_one_offset", "polar_ecg_31min"])
def test_clock_offsets_are_applied_as_pyxdf_applies_them(data, name):
    path = data / "xdf" / f"{name}.xdf"
    theirs, _ = pyxdf.load_xdf(path, dejitter_timestamps=False)
    for track, their in zip(open_recording([path], Study()).tracks, theirs, strict=True):
        misses_s = np.abs(whole(track.blocks())[0] - their["time_stamps"])
        assert not track.count or np.quantile(misses_s, 0.9) < 0.002


def test_rates_are_measured_and_samples_are_counted(data):
    assert real(data, "polar_ecg_31min")[1]["Polar H10 85530429"].rate_hz == pytest.approx(
        130.27, abs=0.01
    )
    assert round(real(data, "video_ticks_keyboard")[1]["VideoIdStream_0"].rate_hz) == 14
    vive = real(data, "vive_pro_eye")[1]["StreamEye"]
    assert (vive.samples, round(vive.rate_hz)) == (27_815, 120)


def test_damaged_files_are_listed_with_the_place_of_the_damage(data):
    summary, streams = real(data, "damaged_zero_block")
    assert len(streams) == 3 and "42,687" in summary.notes[0]
    summary, streams = real(data, "gazepoint_gaze_gsr_truncated")
    assert streams["GazepointEyeTracker"].role == "gaze" and "483,328" in summary.notes[0]


@pytest.mark.parametrize(
    ("name", "cause"), [("header_only", "no streams"), ("nonconforming_writer", "not valid XDF")]
)
def test_files_with_no_stream_are_refused(data, name, cause):
    with pytest.raises(MonitorError, match=cause):
        real(data, name)


def test_real_packets_that_overlap_keep_all_their_samples(data):
    for track in open_recording([data / "xdf/polar_backward_stamps.xdf"], Study()).tracks:
        stamps, _ = whole(track.blocks())
        assert len(stamps) == track.count and np.diff(stamps).min() > 0


def test_streams_of_up_to_two_samples_have_no_rate(load):
    few = [Source(info(id=count + 4), 100 + np.arange(count)) for count in range(3)]
    recording, *_ = load(steady(BVP, 100, 110), *few)
    streams = summarize(open_visit(recording, Study())).streams[1:]
    assert [(s.samples, s.rate_hz) for s in streams] == [(0, None), (1, None), (2, None)]


@pytest.mark.parametrize("unit_s", [1, 1e-3, 1e-6, 1e-9])
@pytest.mark.parametrize("offset", [lambda now: 2e-5 + 1e-9 * now, None])
def test_unix_stamps_are_aligned_with_lsl_stamps_by_arrival(load, unit_s, offset):
    eda, bvp = (
        steady(EDA, 70_020, 70_100, offset=offset),
        steady(BVP, 70_010, 70_100, offset=offset),
    )
    eda.stamps, bvp.stamps = (eda.t + UNIX_S) / unit_s, (bvp.t + UNIX_S) / unit_s
    recording, eda_s, bvp_s, _ = load(eda, bvp, steady(GAZE, 70_000, 70_100, offset=offset))
    near(bvp_s, bvp.t, 0.3)
    near(eda_s - eda.t, bvp_s[0] - bvp.t[0])
    assert recording.unix_offset_s == pytest.approx(UNIX_S, abs=0.3)
    assert "Unix time" in recording.notes[0]


@pytest.mark.parametrize("offset", [lambda now: 0.0, None])
def test_markers_on_lsl_time_join_a_wristband_on_unix_time(load, offset):
    bvp = steady(BVP, 500, 600, offset=offset)
    bvp.stamps += UNIX_S
    markers = Source(marker_info(), [530.2, 561.3], values=["a", "b"], offset=offset)
    _, bvp_s, markers_s = load(bvp, markers)
    near(markers_s - bvp_s[0], [30.2, 61.3], 0.5)


def test_streams_that_began_together_are_aligned_exactly_however_long_the_chunks(load):
    bvp = steady(BVP, 500, 600)
    bvp.stamps += UNIX_S
    near(load(bvp, steady(GAZE, 500, 600), chunk_s=5)[1], bvp.t)


def test_a_stream_700000_s_off_is_reported_and_aligned_by_arrival(load):
    gaze = steady(GAZE, 100, 160)
    gaze.stamps += 700_000
    recording, bvp_s, gaze_s = load(steady(BVP, 100, 170), gaze)
    near(gaze_s - bvp_s[0], gaze.t - 100, 0.3)
    assert "do not overlap" in recording.notes[0]


@pytest.mark.parametrize(("start_s", "placed_s"), [(700_000, 700_000), (UNIX_S, 100)])
def test_far_streams_that_were_not_written_together_are_reported(tmp_path, start_s, placed_s):
    parts = [writer.file_header({}), *map(writer.stream_header, (BVP, EDA))]
    for source in (steady(BVP, 100, 160), steady(EDA, start_s, start_s + 60)):
        parts.append(writer.samples_chunk(source.info, source.t, source.values))
    (tmp_path / "a.xdf").write_bytes(b"".join(parts))
    recording = open_recording([tmp_path / "a.xdf"], Study())
    assert [track.start_s for track in recording.tracks] == [100, placed_s]
    assert "do not overlap" in recording.notes[0]


@pytest.mark.parametrize("gap_s", [1, 3, 30, 900])
@pytest.mark.parametrize("offset", [lambda now: 0.0, None])
def test_gaps_stay_gaps(load, gap_s, offset):
    eda = Source(EDA, np.r_[100:140:0.25, 140 + gap_s : 180 + gap_s : 0.25], offset=offset)
    recording, eda_s = load(eda)
    near(eda_s, eda.t)
    stream = summarize(open_visit(recording, Study())).streams[0]
    assert (stream.gaps, round(stream.rate_hz)) == (gap_s > 2, 4)


@pytest.mark.parametrize("step_s", [-3600, -60, -5, 5, 60, 3600, UNIX_S])
@pytest.mark.parametrize("measured", [True, False])
def test_a_clock_step_is_closed_whether_or_not_the_offsets_show_it(load, step_s, measured):
    def offset(now):
        return -step_s if measured and now > 5050 else 0.0

    bvp = steady(BVP, 5000, 5100, offset=offset)
    markers = Source(marker_info(), [5010, 5030, 5060, 5090], values=list("abcd"), offset=offset)
    for source in (bvp, markers):
        source.stamps[source.t >= 5050] += step_s
    _, bvp_s, markers_s = load(bvp, markers)
    near(bvp_s, bvp.t, 0.001)
    near(markers_s, markers.t, 0.001)


def test_a_reboot_with_no_offsets_is_timed_by_another_stream(load):
    eda = Source(EDA, np.r_[1000:1040:0.25, 1100:1140:0.25], offset=None)
    eda.stamps[160:] -= 1090
    _, eda_s, _ = load(eda, steady(BVP, 1000, 1140, offset=None))
    near(eda_s, eda.t, 0.3)


def test_samples_that_come_twice_keep_their_stamps(load):
    bvp = Source(BVP, np.r_[100 : 130 : 1 / 64, np.full(320, 130), 130 : 160 : 1 / 64])
    bvp.stamps = np.r_[100 : 130 : 1 / 64, 125 : 160 : 1 / 64]
    near(load(bvp)[1], bvp.stamps)


@pytest.mark.parametrize("stamp", [np.nan, np.inf, 1e300, 1e12, UNIX_S, 5400, 0, -1])
@pytest.mark.parametrize("at", [0, 1000, -1])
def test_a_stray_stamp_costs_only_its_sample(load, stamp, at):
    bvp = steady(BVP, 5000, 5030)
    truth = bvp.t.copy()
    bvp.stamps[at], truth[at] = stamp, np.nan
    recording, bvp_s = load(bvp)
    near(bvp_s, truth)
    near([recording.tracks[0].start_s, recording.tracks[0].end_s], [5000, 5030], 0.04)


@pytest.mark.parametrize("at", [0, 2, -1])
@pytest.mark.parametrize("stamp", [UNIX_S, 90_000])
def test_a_far_future_marker_is_dropped_and_a_late_one_is_kept(load, at, stamp):
    markers = Source(marker_info(), [110, 120, 130, 140, 150, 160], values=list("abcdef"))
    markers.stamps[4] = 125
    truth = markers.stamps.copy()
    markers.stamps[at], truth[at] = stamp, np.nan
    near(load(steady(EDA, 100, 170), markers)[2], truth)


def test_junk_offsets_are_ignored_and_drift_is_followed(load):
    def offset(now):
        return {1005: 0.0, 1050: 1e300, 1070: np.nan, 1090: -5e4, 1120: 7.9}.get(now, 7 + now / 1e4)

    eda = steady(EDA, 1000, 1200, offset=offset)
    eda.stamps -= 7 + eda.t / 1e4
    near(load(eda)[1], eda.t, 0.005)


def test_swapped_stamps_are_put_back(load):
    gaze = steady(GAZE, 100, 200)
    for at in np.random.default_rng(0).choice(2999, 18, replace=False) * 2:
        gaze.stamps[[at, at + 1]] = gaze.stamps[[at + 1, at]]
    recording, gaze_s = load(gaze)
    near(gaze_s, gaze.t)
    near(whole(recording.tracks[0].blocks())[1], gaze.values)


@pytest.mark.parametrize("fault", ["overlap", "shared stamp", "rate declared too low"])
def test_packets_stamped_on_arrival_keep_every_sample_in_order(load, fault):
    bvp = steady(BVP, 100, 160)
    packets = bvp.stamps.reshape(-1, 16)
    if fault == "overlap":
        packets += np.random.default_rng(0).uniform(0, 0.1, (len(packets), 1))
    else:
        packets[:] = packets[:, -1:] - np.arange(16)[::-1] * (fault != "shared stamp") / 25
    recording, bvp_s = load(bvp)
    assert np.diff(bvp_s[16:]).min() > 0
    near(bvp_s, bvp.t, 0.4)
    near(whole(recording.tracks[0].blocks())[1], bvp.values)


def test_the_recorders_date_gives_the_wall_clock(load):
    recording, eda_s = load(steady(EDA, 100, 130), header={"datetime": "2024-02-14T12:00:00+0100"})
    assert eda_s[0] + recording.unix_offset_s == 1707908400


@pytest.mark.parametrize("times_s", [[110, 120, 130, 140, 4200], [110, 4170, 4180, 4190, 4200]])
def test_a_marker_an_hour_from_the_others_is_kept_while_a_sensor_runs(tmp_path, times_s):
    markers = Source(marker_info(), times_s, values=list("abcde"))
    path = write(tmp_path / "long.xdf", steady(EDA, 100, 4300), markers, chunk_s=5)
    near(whole(open_recording([path], Study()).tracks[1].blocks())[0], times_s)
