"""What a message claims: which axes are known, how good the evidence is, and who answered."""

from itertools import pairwise

import numpy as np
import pytest

from monitor.contract.cards import Score
from monitor.contract.markers import Marker
from monitor.live.demo.simulated import simulate
from tests.engine.driving import Fixed, at_once, by_role, of

SIGNALS = by_role(simulate(60))
SAD = [(0, Marker(event="context", emotion="sad"))]
RATED = [(10, Marker(event="rating", felt_valence=9, felt_arousal=9))]


def test_skin_and_pupil_give_arousal_and_no_valence():
    felt = of(at_once(SIGNALS, [], 60), "felt")[-1]
    assert (felt["state"], felt["inputs"]) == ("ok", ["eda", "pupil"])
    assert (felt["valence_label"], felt["valence_evidence"]) == ("unknown", "none")
    assert felt["valence"] == 0 and felt["p_negative"] == felt["p_neutral"] == felt["p_positive"]
    assert felt["arousal_label"] != "unknown"


def test_a_persons_ratings_give_valence_with_weak_evidence():
    felt = of(at_once(SIGNALS, RATED, 60), "felt")[-1]
    assert (felt["valence_label"], felt["valence_evidence"]) == ("positive", "weak")
    assert felt["calibrated"]


def test_ratings_can_be_kept_apart_from_what_the_sensors_say():
    unrated, rated = (of(at_once(SIGNALS, markers, 60), "felt")[-1] for markers in ([], RATED))
    apart = of(at_once(SIGNALS, RATED, 60, ratings_apart=True), "felt")[-1]
    assert rated["arousal"] > unrated["arousal"]
    assert apart == unrated | {f"{axis}_personal": rated[axis] for axis in ("valence", "arousal")}


def test_a_label_never_contradicts_its_number():
    course = [(0.42, 0.24, 0.34), (0.34, 0.24, 0.42), (0.41, 0.2, 0.39), (0.3, 0.36, 0.34)]
    messages = at_once({}, SAD, 4, [Fixed("m", "perceived", "stimulus_sad", course)])
    labels = [m["valence_label"] for m in of(messages, "perceived")]
    assert labels == ["negative", "positive", "neutral", "neutral"]


def score(**fields):
    plain = {"value": 0.7, "low": 0.65, "high": 0.75, "chance": 0.5, "answered": 0.9}
    return Score(target="stress", metric="macro-F1", method="", **plain | fields)


@pytest.mark.parametrize(
    ("fields", "evidence"),
    [
        ({"baselines": {"elapsed time alone": 0.6}}, "good"),
        ({"baselines": {"elapsed time alone": 0.84}}, "weak"),
        ({"baselines": {"stimulus alone, not held out": 0.84}}, "good"),
        ({"answered": 0.36}, "weak"),
        ({"low": 0.55}, "weak"),
    ],
)
def test_good_evidence_beats_chance_and_its_baselines_on_most_windows(fields, evidence):
    assert score(**fields).evidence == evidence


def test_evidence_is_weak_for_as_long_as_the_card_scores_a_recordings_start_so():
    model = Fixed("m", "stress", "stimulus_sad", [(0.5, 0.5)])
    model.card.scores.append(score(low=0.52, until_s=20))
    evidence = [m["evidence"] for m in of(at_once({}, SAD, 30, [model]), "stress")]
    assert evidence == ["weak"] * 4 + ["good"] * 2


def answering(worn, shipped=True):
    """Who answers stress, when a lab's own model has its signal only at the times `worn`."""
    t = np.arange(0, 900, 0.25)
    warmth = np.where(worn(t), 33.0, np.nan)[:, None]
    models = [Fixed("own", "stress", "skin_temp_c", [(0.3, 0.7)], shipped=False)]
    models += [Fixed("shipped", "stress", "stimulus_sad", [(0.6, 0.4)])] * shipped
    stress = of(at_once({"temperature": (t, warmth)}, SAD, 900, models), "stress")
    return {m["t"]: m["model"] or m["reason"] for m in stress if m["t"] > 10}


def test_a_model_that_comes_and_goes_does_not_alternate_with_another():
    names = [name for name in answering(lambda t: t % 60 < 20).values() if name != "no_signal"]
    assert [pair for pair in pairwise(names) if pair[0] != pair[1]] == [("own", "shipped")]


def test_a_short_gap_in_a_labs_model_stays_a_gap():
    names = list(answering(lambda t: t % 60 < 45).values())
    assert set(names) == {"own", "no_signal"} and names.count("own") > 0.7 * len(names)


def test_a_labs_model_returns_once_it_is_steady_or_at_once_if_it_is_alone():
    def worn(t):
        return (t < 100) | (t > 300)

    assert [answering(worn)[t] for t in (200, 350, 450)] == ["shipped", "shipped", "own"]
    assert answering(worn, shipped=False)[350] == "own"
