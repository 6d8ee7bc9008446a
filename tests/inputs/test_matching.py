from dataclasses import replace

import numpy as np
import pytest

from monitor.config.study import Study
from monitor.contract.roles import ROLES
from monitor.contract.streams import Samples, Track
from monitor.inputs.matching.assignment import assign
from monitor.inputs.matching.devices import devices
from monitor.inputs.matching.offers import offers, why_unused
from tests.xdf.xdf_files import info, marker_info

NAN = np.nan
TITTA = (
    "x.position_on_display_area.gaze_point.{0} y.position_on_display_area.gaze_point.{0}"
    " valid.gaze_point.{0} diameter.pupil.{0} valid.pupil.{0} "
)
SDK = (
    "{0}_gaze_point_on_display_area_0 {0}_gaze_point_on_display_area_1 {0}_gaze_point_validity"
    " {0}_pupil_diameter {0}_pupil_validity "
)
CORE = "confidence gaze_point_3d_x gaze_point_3d_y gaze_point_3d_z diameter0_3d diameter1_3d"
EYELINK = info(
    "EyeLink", "Gaze", "leftEyeX leftEyeY rightEyeX rightEyeY leftPupilArea rightPupilArea"
)


def tracker(labels, name="tracker", **more):
    return info(name, "gaze", labels, 60, **more)


def read(stream, row, **study):
    found = offers(stream, Study(**study))
    values = np.array([row], dtype=object if stream.format == "string" else np.float32)
    return {role: offer.convert(values)[0] for role, offer in found.items()}


def assert_reads(stream, row, expected, **study):
    found = read(stream, row, **study)
    assert found.keys() == expected.keys()
    for role, columns in expected.items():
        np.testing.assert_allclose(found[role], columns, rtol=1e-5, atol=1e-6)


# fmt: off
LAYOUTS = {
    "tobii_research": (
        info("Tobii", "ET", SDK.format("left") + SDK.format("right"), 90, units=("device",) * 10),
        [.1, .1, 0, 3, 0, .4, .5, 1, 4, 1], {"gaze": [.4, .5, 0], "pupil": [NAN, 4, 1]}),
    "skin and heart among EEG": (
        info("amp", "EEG", "Cz EDA EcG", 500, units=("uV", "uS", "uV")), [1, 2, 3],
        {"eda": [2, 0], "ecg": [3]}),
    "lead II first": (info("amp", "ECG", "ECG_I ECG_II", 500), [1, 2], {"ecg": [2]}),
    "a BITalino's ECG": (info("OpenSignals", "98:D3", "nSeq ECGBIT1", 1000), [1, 2], {"ecg": [2]}),
    "intervals typed as markers": (
        info("RR Polar H10", "Markers", "value", 0), [800], {"ibi": [.8]}),
    "Bluetooth's own unit": (
        replace(info("RR Polar H10", "Markers", "value", 0), source_id="RR_markers"), [768],
        {"ibi": [.75]}),
    "a rate typed as markers": (
        info("HR Polar H10", "Markers", "value", 0), [75], {"heart_rate": [75]}),
    "Excite-O-Meter's intervals": (
        info("RRinterval", "ExciteOMeter", "value", 0), [800], {"ibi": [.8]}),
    "Excite-O-Meter's rate": (
        info("HeartRate", "ExciteOMeter", "value", 0), [75], {"heart_rate": [75]}),
    "Excite-O-Meter's ECG": (info("RawECG", "ExciteOMeter", "value", 0), [9], {"ecg": [9]}),
    "best gaze alone": (tracker("BPOGX BPOGY BPOGV"), [.2, .3, 1], {"gaze": [.2, .3, 0]}),
    "invalid gaze": (tracker("bpogv bpogx bpogy"), [0, .2, .3], {"gaze": [NAN, NAN, 0]}),
    "percent means fractions": (
        tracker("BPOGX BPOGY", units=("percent",) * 2), [.2, .3], {"gaze": [.2, .3, 0]}),
    "the valid eye": (
        tracker("LPOGX LPOGY LPOGV RPOGX RPOGY RPOGV"), [.1, .1, 0, .4, .5, 1],
        {"gaze": [.4, .5, 0]}),
    "fixations alone": (
        tracker("FPOGX FPOGY FPOGS FPOGD FPOGID FPOGV"), [.2, .3, 1, 1, 7, 1],
        {"tracker_fixations": [.2, .3, 7, 1]}),
    "a lost minus sign": (
        tracker("FPOGX FPOGY FPOGV"), [.2, 6829, 1], {"tracker_fixations": [NAN, NAN, 0, 0]}),
    "raw gaze before fixations": (
        tracker("FPOGX FPOGY BPOGX BPOGY"), [.1, .1, .2, .3], {"gaze": [.2, .3, 0]}),
    "millimetres before pixels": (
        tracker("LPD LPMM LPMMV RPMM RPMMV"), [20, 4, 1, 5, 0], {"pupil": [4, NAN, 1]}),
    "pixels by distance": (tracker("RPD RPS RPV"), [20, 1.1, 1], {"pupil": [NAN, 22, 0]}),
    "metres": (tracker("LPUPILD RPUPILD"), [.004, 0], {"pupil": [4, NAN, 1]}),
    "biometrics": (
        info("GazepointBiometrics", "bio", "GSR GSRV HR HRV HRP"), [2e5, 1, 70, 0, 9],
        {"eda": [5, 0], "heart_rate": [NAN], "bvp": [NAN]}),
    "TobiiPro": (
        tracker("left_x left_y left_pupil right_x right_y right_pupil", "Tobii"),
        [.2, .2, 3, .4, .6, NAN], {"gaze": [.3, .4, 0], "pupil": [3, NAN, 1]}),
    "Titta": (
        tracker(TITTA.format("left_eye") + TITTA.format("right_eye")),
        [.2, .2, 0, 3, 0, .4, .6, 1, 4, 1], {"gaze": [.4, .6, 0], "pupil": [NAN, 4, 1]}),
    "Pupil Core": (
        tracker(CORE), [.9, 50, 0, 50, 3, 4], {"gaze": [45, 0, 1], "pupil": [4, 3, 1]}),
    "Pupil Core unsure": (
        tracker(CORE), [.3, 50, 0, 50, 3, 4], {"gaze": [NAN, NAN, 1], "pupil": [NAN, NAN, 1]}),
    "Neon": (
        tracker("x y PupilDiameter-0 PupilDiameter-1", "Lab_Neon Gaze"), [1600, 600, 3, 4],
        {"gaze": [51.5, 0, 1], "pupil": [3, 4, 1]}),
    "Neon with one label twice": (
        tracker("PupilDiameter PupilDiameter"), [3, 4], {"pupil": [3, 4, 1]}),
    "an unknown headset's pixels": (
        tracker("x y", "pupil_labs_Gaze", units=("pixels",) * 2,
                meta={"screen/width_px": "9", "screen/height_px": "9"}), [1, 1], {}),
    "EyeLink with no screen size": (EYELINK, [960, 270, 0, 0, 900, 0], {"pupil": [30, NAN, 0]}),
    "E4 gsr": (info("gsr", "GSR"), [2], {"eda": [2, 0]}),
    "E4 gsr, renamed, at a wrong rate": (info("gsr_A", "gsr", rate_hz=64), [2], {"eda": [2, 0]}),
    "E4 acc": (info("acc", "ACC", [""] * 3, 32), [64, 0, -32], {"motion": [1, 0, -.5]}),
    "E4 tmp": (info("tmp", "Tmp"), [31], {"temperature": [31]}),
    "E4 ibi": (info("ibi_A", "Ibi", rate_hz=64), [.8], {"ibi": [.8]}),
    "E4 as a wristband": (info("BVP", "wristband"), [-3], {"bvp": [-3]}),
    "EmotiBit EDA": (info("EDA", "EDA", rate_hz=15), [2], {"eda": [2, 0]}),
    "EmotiBit axis": (info("ACC_Y", "AccelerometerY"), [.5], {"motion_y": [.5]}),
    "Shimmer": (info("Shimmer3", "EDA", "GSR PPG", 51.2), [200, 7], {"eda": [5, 0], "bvp": [7]}),
    "a Shimmer with e4 in its serial number": (
        info("Shimmer3", "EDA", "GSR", 51.2, source_id="7be4"), [200], {"eda": [5, 0]}),
    "a Shimmer named like an E4": (info("GSR", "EDA", [""], 51.2, source_id="shimmer"), [200], {}),
    "a thermometer with e4 in its id": (info("Line4", "Temperature", rate_hz=1), [21], {}),
    "E4 gsr with a numbered channel": (info("gsr", "GSR", "Ch1"), [2], {"eda": [2, 0]}),
    "pupils by label": (
        tracker("right_pupil_diameter pupil_size_left", units=("mm",) * 2), [3, 4],
        {"pupil": [4, 3, 1]}),
    "one pupil by label": (tracker("pupil_diameter", units=("mm",)), [3], {"pupil": [3, NAN, 1]}),
    "a declared unit": (info("x", "x", "EDA", units=("µS",)), [2], {"eda": [2, 0]}),
    "intervals in milliseconds": (info("Polar", "RR"), [800], {"ibi": [.8]}),
    "relative EDA": (
        info("x", "x", "eda_us", meta={"eda_relative": "true"}), [-1], {"eda": [-1, 1]}),
    "a headband's motion": (info("Muse", "ACC", "X Y Z", 52), [0, 0, 1], {}),
    "EEG": (info("EEG", "EEG", [""] * 8), [0] * 8, {}),
    "our own output": (info("x", "AffectMonitorEstimates", "hr_bpm"), [60], {}),
}
# fmt: on


@pytest.mark.parametrize(("stream", "row", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_known_layouts_are_read_in_the_roles_units(stream, row, expected):
    assert_reads(stream, row, expected)


@pytest.mark.parametrize("role", [name for name, role in ROLES.items() if role.units])
def test_a_roles_own_columns_pass_unchanged(role):
    row = [0.75, 0.25, 0.5, 1][-len(ROLES[role].columns) :]
    assert_reads(info("x", "x", ROLES[role].columns), row, {role: row})


def test_profiles_name_only_units_that_exist():
    layouts = [layout for device in devices() for layout in device.layout if layout.unit]
    assert layouts and all(layout.unit in ROLES[layout.role].units for layout in layouts)


def test_markers_may_be_text_codes_or_button_presses():
    assert read(marker_info(), ["go"]) == {"markers": "go"}
    assert read(info("codes", "Markers", rate_hz=0), [12]) == {"markers": "12"}
    assert read(info("tag", "Tag", rate_hz=0), [1.6e9]) == {"markers": "tag"}


def test_an_unknown_unit_is_asked_for_and_never_guessed():
    stream = info("band", "EDA", "GSR", 128)
    assert not offers(stream, Study())
    assert "[streams.eda]" in why_unused(stream, Study())
    assert_reads(stream, [500], {"eda": [2, 0]}, streams={"eda": {"unit": "kOhm"}})


def test_gaze_in_pixels_is_read_once_the_screen_is_known():
    expected = {"gaze": [0.5, 0.25, 0], "pupil": [30, NAN, 0]}
    screen = {"width_px": 1920, "height_px": 1080}
    assert_reads(EYELINK, [960, 270, 0, 0, 900, 0], expected, screen=screen)


def test_the_study_file_maps_any_stream_by_label_or_position():
    stream = info("Box", "x", ["a (1)", "b", "ok", ""])
    gaze = {"name": "box", "channels": ["A (1)", "b"], "valid": ["ok"], "unit": "%"}
    eda = {"name": "Box", "channels": [3], "unit": "uS", "missing": [-1]}
    streams = {"gaze": gaze, "eda": eda}
    assert_reads(stream, [20, 30, 1, -1], {"gaze": [0.2, 0.3, 0], "eda": [NAN, 0]}, streams=streams)
    assert not offers(info("gsr", "GSR"), Study(streams=streams))
    wrong = Study(streams={"eda": {"name": "Box", "channels": ["c"]}})
    assert "a (1), b, ok, 3" in why_unused(stream, wrong)


def track(id, start_s=0, end_s=60, stream=None, seed=None, flat=False):
    stream = replace(stream or info(), id=id)
    t = np.arange(start_s, end_s, 0.25)
    values = np.random.default_rng(seed or id).uniform(1, 2, (len(t), len(stream.labels)))
    block = Samples(id, t, np.ones_like(values) if flat else values)
    span = (t[0], t[-1]) if len(t) else (None, None)
    return Track(stream, len(t), *span, lambda: iter([block]))


# fmt: off
TWINS = {
    "an empty twin": ([track(1, 0, 0), track(2)], {2}),
    "a flat twin": ([track(1, flat=True), track(2)], {2}),
    "a stub of the same source": ([track(1, 0, 10), track(2)], {2}),
    "one stream recorded twice": ([track(1), track(2, seed=1)], {1}),
    "a restart": ([track(1, 0, 61), track(2, 60, 120)], {1, 2}),
    "a wristband before the tracker's kit": (
        [track(1, stream=info("bio", "bio", "GSR GSRV")), track(2)], {2}),
}
# fmt: on


@pytest.mark.parametrize(("tracks", "used"), TWINS.values(), ids=TWINS)
def test_the_right_twin_is_used(tracks, used):
    assert assign(tracks, Study()).roles.keys() == used


def test_two_live_twins_are_ambiguous_until_the_study_file_chooses():
    tracks = [track(1), track(2)]
    undecided = assign(tracks, Study())
    assert not undecided.roles
    assert "ambiguous" in undecided.notes[0] and "[streams.eda]" in undecided.notes[0]
    assert assign(tracks, Study(streams={"eda": {"id": 2}})).roles.keys() == {2}


def test_one_devices_axes_do_not_complete_anothers():
    e4 = track(1, stream=info("acc", "ACC", [""] * 3, 32, source_id="e4"))
    axes = [
        track(id, stream=info(f"ACC_{a}", f"Accelerometer{a}")) for id, a in enumerate("XYZ", 2)
    ]
    assert assign([e4, *axes], Study()).roles.keys() == {1}
    assert assign(axes, Study()).roles.keys() == {2, 3, 4}
