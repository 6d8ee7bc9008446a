"""The eye as users meet it: a recording in, messages and event tables out."""

import csv

import numpy as np
import pytest
from pytest import approx

from monitor.config.study import Study
from monitor.contract.markers import Marker
from monitor.contract.streams import Recording, Samples, StreamInfo, Track
from monitor.live.demo.simulated import simulate
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.xdf import writer
from tests.sensors.eye import lund
from tests.sensors.eye.eye_input import alive, during, shuttle, stamps

GAZE = ("BPOGX", "BPOGY", "BPOGV")
PUPIL = ("LPMM", "LPMMV", "RPMM", "RPMMV")
FIXATIONS_ONLY = ("FPOGX", "FPOGY", "FPOGS", "FPOGD", "FPOGID", "FPOGV")


def track(id, type, labels, t, values, format="double64"):
    info = StreamInfo(id, f"{type}{id}", type, labels, ("",) * len(labels), 0.0, format)
    return Track(info, len(t), t.min(), t.max(), lambda: iter([Samples(id, t, values)]))


def gazepoint(t, gaze=None, pupil_mm=None):
    """As the tracker sends it: what is invalid is flagged, but holds a plausible number."""
    labels, columns = (), []
    if gaze is not None:
        labels += GAZE
        columns += [*np.nan_to_num(gaze[:, :2].T, nan=0.3), ~np.isnan(gaze[:, 0])]
    if pupil_mm is not None:
        labels += PUPIL
        columns += [np.nan_to_num(pupil_mm, nan=3.0), ~np.isnan(pupil_mm)] * 2
    return track(11, "gaze", labels, t, np.column_stack(columns).astype(float))


def markers(*timed):
    texts = np.array([[Marker(**fields).as_text()] for _, fields in timed], dtype=object)
    return track(12, "Markers", ("",), np.array([float(t) for t, _ in timed]), texts, "string")


def replayed(*tracks, rings=()):
    return Replay(open_visit(Recording("eye", tracks), Study())).collect(rings)


def of_kind(outcome, kind):
    return {message["t"]: message for message in outcome.messages if message["kind"] == kind}


@pytest.mark.parametrize(("what", "velocity_error"), [("samples", 0.15), ("stamps alone", 0.6)])
def test_swapped_neighbours_make_no_event_and_no_wild_velocity(what, velocity_error):
    t = stamps(60, 150)
    gaze, order = shuttle(t, 0.05), np.arange(len(t))
    swapped = order[74:-1:301].copy()
    order[swapped], order[swapped + 1] = swapped + 1, swapped
    disordered = gazepoint(t[order], gaze[order] if what == "samples" else gaze)
    clean, found = (
        replayed(one, rings=["saccades"]).rings["saccades"]
        for one in (gazepoint(t, gaze), disordered)
    )
    assert len(clean["t"]) == 119
    assert found["start_s"] == approx(clean["start_s"], abs=0.015)
    assert found["peak_velocity_deg_s"] == approx(clean["peak_velocity_deg_s"], rel=velocity_error)


def test_felt_emotion_falls_back_to_the_skin_while_the_eyes_are_closed():
    t = stamps(150, 60)
    skin = simulate(150, markers=[]).tracks[0]
    size = np.where(during(t, (120, 135)), np.nan, 4 + 0.2 * np.sin(t))
    felt = of_kind(replayed(skin, gazepoint(t, pupil_mm=size)), "felt")
    assert [sorted(felt[at]["inputs"]) for at in (115, 130, 145)] == [
        ["eda", "pupil"],
        ["eda"],
        ["eda", "pupil"],
    ]


def test_closed_eyes_and_a_dead_tracker_give_unknown_with_the_reason():
    t = stamps(90, 60)
    t = t[~during(t, (60, 80))]
    size = np.where(during(t, (30, 45)), np.nan, 4 + 0.2 * np.sin(t))
    gaze = shuttle(t) + 0 * size[:, None]
    outcome = replayed(gazepoint(t, gaze, size))
    for kind in ("felt", "signals"):
        reasons = [of_kind(outcome, kind)[at]["reason"] for at in (25, 33, 44, 55, 63, 79, 88)]
        assert reasons == ["", "eyes_closed", "eyes_closed", "", "no_signal", "no_signal", ""]


def test_grey_steps_in_markers_correct_the_trials_after_them():
    t, levels = stamps(70, 60), [0.5, 0.0, 0.8, 0.2, 1.0]
    shown = np.array([*levels, 0.1, 0.9])[(np.maximum(t - 0.3, 0) // 10).astype(int)]
    outcome = replayed(
        gazepoint(t, pupil_mm=alive(np.interp(t, t[::30], 3 + 3 * np.exp(-2 * shown[::30])))),
        markers(
            *((10 * i, {"event": "light_step", "brightness": b}) for i, b in enumerate(levels)),
            (50, {"event": "light_end"}),
            (50, {"event": "trial_start", "brightness": 0.1}),
            (60, {"event": "trial_start", "brightness": 0.9}),
        ),
    )
    signals = of_kind(outcome, "signals")
    assert [signals[at]["light_corrected"] for at in (45, 55, 65)] == [False, True, True]
    assert [signals[at]["pupil_change"] for at in (55, 65)] == approx([0, 0], abs=0.01)


def event_table(cli, folder, one, name):
    """Through a file and the command line."""
    (samples,) = one.blocks()
    path = folder / "eye.xdf"
    head = writer.file_header({}) + writer.stream_header(one.info)
    path.write_bytes(head + writer.samples_chunk(one.info, *samples[1:]))
    study = folder / "study.toml"
    study.write_text("[screen]\nwidth_cm = 38\nheight_cm = 30\ndistance_cm = 67")
    assert cli("replay", path, "--study", study, "--out", folder / "out").returncode == 0
    with (folder / "out" / name).open(encoding="utf-8-sig") as file:
        return np.array([(row["start_s"], row["end_s"]) for row in csv.DictReader(file)], float).T


def test_the_fixation_table_agrees_with_the_experts(cli, unpacked, tmp_path):
    one = lund.degraded(lund.load(unpacked("gaze/lund2013"))[9], 150, 0, np.random.default_rng(0))
    table = event_table(cli, tmp_path, gazepoint(one.t + 5000, one.gaze), "fixations.csv")
    assert lund.kappa([one], [lund.covered(one.t, *table)], lund.FIXATION) > 0.8


def test_a_six_channel_gazepoint_stream_gives_the_trackers_fixations(cli, tmp_path):
    t = stamps(2, 60)
    values = np.column_stack((shuttle(t)[:, :2], t - t % 0.5, t % 0.5, t // 0.5, t % 0.5 > 0.09))
    table = event_table(cli, tmp_path, track(1, "gaze", FIXATIONS_ONLY, t, values), "fixations.csv")
    assert table[0] == approx([0, 0.5, 1, 1.5], abs=0.001)


@pytest.mark.parametrize(("in_pixels", "reason"), [(1, ""), (0, "no_signal")])
def test_millimetres_that_are_never_valid_give_way_to_pixels_and_are_no_eyelid(in_pixels, reason):
    t = stamps(12, 60)
    size, one = 20 + np.sin(t), np.ones(len(t))
    values = np.column_stack((shuttle(t)[:, :2], one, 4 * one, 0 * one, size, in_pixels * one))
    outcome = replayed(track(1, "gaze", (*GAZE, "LPMM", "LPMMV", "LPD", "LPV"), t, values))
    assert of_kind(outcome, "felt")[10]["reason"] == reason
