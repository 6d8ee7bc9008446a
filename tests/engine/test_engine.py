import numpy as np
import pytest

from monitor.contract.markers import Marker
from monitor.errors import MonitorError
from monitor.live.demo.simulated import scripted_markers, simulate
from tests.engine.driving import Fixed, at_once, by_kind, by_role, new_engine, of

SIGNALS = by_role(simulate(150))
EYE = {role: SIGNALS[role] for role in ("gaze", "pupil")}
WRIST = {role: signal for role, signal in SIGNALS.items() if role not in EYE}


def until(signals, end_s):
    return {role: (t[t < end_s], values[t < end_s]) for role, (t, values) in signals.items()}


def trial(start_s, end_s, name, emotion="happy"):
    start = Marker(event="trial_start", trial=name, emotion=emotion)
    return [(start_s, start), (end_s, Marker(event="trial_end"))]


def test_each_kind_keeps_its_grid_and_counts_from_zero():
    messages = at_once(SIGNALS, [], 20)
    assert [m["t"] for m in of(messages, "stress")] == [5, 10, 15, 20]
    assert [m["seq"] for m in of(messages, "felt")] == list(range(20))
    assert not of(messages, "expression")


def test_a_trial_gives_one_estimate_at_its_end_and_none_inside():
    messages = at_once({}, trial(2.5, 5.25, "7"), 7)
    perceived = of(messages, "perceived")
    assert [(m["t"], m.get("trial")) for m in perceived] == [
        (1, None), (2, None), (5.25, "7"), (6, None), (7, None),
    ]  # fmt: skip
    assert perceived[2]["valence_label"] == "positive"
    assert perceived[3]["reason"] == "no_stimulus"


def test_a_trial_that_is_never_ended_ends_with_the_next_or_stops_silencing():
    markers = [trial(1, 0, "a")[0], trial(4, 0, "b", "sad")[0]]
    perceived = of(at_once({}, markers, 606), "perceived")
    assert [(m["t"], m.get("trial")) for m in perceived[1:4]] == [
        (4, "a"),
        (604, None),
        (605, None),
    ]


def test_a_late_marker_still_cuts_its_trial_by_its_own_stamp():
    markers, engine = trial(100.2, 103.4, "1"), new_engine()
    for role, signal in SIGNALS.items():
        engine.push(role, *signal)
    engine.mark(markers[0][1], markers[0][0])
    list(engine.advance(105))
    engine.mark(markers[1][1], markers[1][0])
    (late,) = of(engine.advance(105.1), "felt")
    (prompt,) = of(at_once(SIGNALS, markers, 105), "felt", trial="1")
    assert late["state"] == "ok"
    assert late == prompt


def test_a_trial_never_uses_its_own_rating_but_the_next_does():
    rating = Marker(event="rating", trial="1", perceived_valence=1, perceived_arousal=9)
    first, second = trial(1, 3, "1"), trial(5, 7, "2")
    plain = at_once({}, [*first, *second], 8)
    rated = at_once({}, [first[0], (2, rating), first[1], *second], 8)
    assert of(rated, "perceived", trial="1") == of(plain, "perceived", trial="1")
    (before,), (after,) = (of(messages, "perceived", trial="2") for messages in (plain, rated))
    assert after["calibrated"] and not before["calibrated"]
    assert after["valence"] < before["valence"] and after["arousal"] > before["arousal"]


def test_a_rating_that_comes_before_its_trial_does_not_reach_it():
    rating = Marker(event="rating", trial="1", emotion="happy", perceived_arousal=9)
    (estimate,) = of(at_once({}, [(0.5, rating), *trial(1, 3, "1")], 4), "perceived", trial="1")
    assert not estimate["calibrated"]


def test_a_baseline_counts_only_from_its_end():
    stress = of(at_once(SIGNALS, scripted_markers(150), 150), "stress", state="ok")
    assert {m["t"] > 90 for m in stress if m["calibrated"]} == {True}
    assert {m["t"] > 90 for m in stress if not m["calibrated"]} == {False}


def test_without_the_tracker_felt_falls_back_to_the_skin_and_then_to_unknown():
    messages = at_once(until(EYE, 100) | until(WRIST, 120), [], 150)
    felt = {m["t"]: m for m in of(messages, "felt")}
    assert felt[99]["inputs"] == ["eda", "pupil"]
    assert felt[110]["inputs"] == ["eda"]
    assert (felt[135]["state"], felt[135]["reason"]) == ("unknown", "no_signal")
    assert felt[135]["valence_label"] == "unknown"
    assert not any(key == "valence" or key.startswith("p_") for key in felt[135])
    assert of(messages, "stress", t=135)[0]["reason"] == "no_signal"


def test_a_late_wristband_delays_only_stress():
    engine = new_engine()
    for role, signal in (until(EYE, 100.02) | until(WRIST, 98.1)).items():
        engine.push(role, *signal)
    due = {m["kind"] for m in engine.advance(100.02) if m["t"] == 100}
    assert due == {"felt", "perceived", "signals"}
    assert [m["t"] for m in of(engine.advance(102.6), "stress")] == [100]


def test_the_best_usable_model_answers_and_the_users_own_come_first():
    models = [
        Fixed("both", "stress", "hr_bpm", [(0.9, 0.1)], rank=2),
        Fixed("skin", "stress", "eda_us", [(0.8, 0.2)], rank=1, low=0.52),
        Fixed("own", "stress", "pupil_change", [(0.7, 0.3)], shipped=False),
    ]
    signals = until(SIGNALS, 60) | until(WRIST, 100) | {"eda": SIGNALS["eda"]}
    stress = {m["t"]: m for m in of(at_once(signals, [], 145, models), "stress")}
    answers = [(stress[t]["model"], stress[t]["evidence"]) for t in (55, 95, 145)]
    assert answers == [("own", "good"), ("both", "good"), ("skin", "weak")]


def test_experts_are_multiplied():
    models = [
        Fixed("a", "felt", "eda_us", [(0.5, 0.25, 0.25)], expert="skin"),
        Fixed("b", "felt", "pupil_change", [(0.2, 0.2, 0.6)], expert="eye"),
    ]
    felt = of(at_once(SIGNALS, [], 100, models), "felt")[-1]
    assert felt["model"] == "a+b"
    assert (felt["p_low"], felt["p_medium"], felt["p_high"]) == (0.3333, 0.1667, 0.5)


def test_the_stress_level_does_not_flicker_at_a_bands_edge():
    course = [0.6, 0.66, 0.64, 0.69, 0.71, 0.64, 0.61, 0.59, 0.1]
    model = Fixed("m", "stress", "stimulus_sad", [(1 - p, p) for p in course])
    stress = of(at_once({}, [(0, Marker(event="context", emotion="sad"))], 45, [model]), "stress")
    assert [m["level"][0] for m in stress] == list("mmmmhhhml")


def test_a_three_class_stress_model_gives_its_classes():
    model = Fixed("m", "stress", "eda_us", [(0.2, 0.5, 0.3)])
    last = of(at_once(SIGNALS, [], 60, [model]), "stress")[-1]
    assert (last["level"], last["p_stress"], last["p_high"]) == ("medium", 0.8, 0.3)


def test_a_model_that_needs_an_unknown_feature_is_refused():
    model = Fixed("m", "stress", "eda_us", [(0.5, 0.5)])
    model.card.inputs[0].features["aura"] = "none"
    with pytest.raises(MonitorError, match="aura"):
        new_engine([model])


def test_an_infinite_stamp_does_not_block_later_samples():
    t, values = SIGNALS["eda"]
    wild = t.copy()
    wild[[40, 41]] = np.inf, np.nan
    assert of(at_once({"eda": (wild, values)}, [], 100), "signals")[-1]["eda_us"] > 0


def test_a_window_closes_on_its_last_sample_and_equals_the_one_that_waited():
    engine = new_engine()
    for now_s in (99.5, 99.97, 100 - 1 / 150):
        for role, signal in until(SIGNALS, now_s + 1e-4).items():
            engine.push(role, *(part[signal[0] > engine.lanes[role].newest_s] for part in signal))
        messages = list(engine.advance(now_s))
    waited = [m for m in at_once(SIGNALS, [], 100) if m["t"] == 100]
    assert len(waited) == 4 and by_kind(messages) == waited
