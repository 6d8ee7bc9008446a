import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.config.study import Study
from monitor.contract.face import COLUMNS
from monitor.contract.markers import Marker
from monitor.engine.person import Person
from monitor.inputs.files.formats import open_recording
from monitor.live.demo.simulated import scripted_markers, simulate
from monitor.sensors.catalog import GROUP_OF
from monitor.sensors.context.traits import Traits
from tests.engine.driving import at_once, by_kind, by_role, new_engine, of
from tests.sensors.face_colours import colour_rows, planted
from tests.sensors.heart.ecg.recordings import drawn
from tests.sensors.wrist_signals import beat_times

SECONDS = 135
PERSON = Person(
    traits=Traits(**dict.fromkeys(Traits.model_fields, 25)), room_lux=300, room_temp_c=21
)
GREY_STEPS = [(20.0 + 6 * i, Marker(event="light_step", brightness=i / 4)) for i in range(5)]
MARKERS = sorted(
    [
        *scripted_markers(SECONDS),
        *GREY_STEPS,
        (50.0, Marker(event="light_end")),
        (106.0, Marker(event="rating", felt_arousal=8, perceived_valence=2)),
    ],
    key=lambda pair: pair[0],
)


def ecg():
    t, x = drawn(beat_times(40), 130)
    return t + 80, x[:, None]


def face(random):
    t = np.arange(10.3, SECONDS, 0.1)
    values = random.random((len(t), len(COLUMNS)))
    values[:, COLUMNS.index("found")] = 1
    values[:, COLUMNS.index("au25_lips_part")] *= np.where(t < 100, 0.04, 1)  # silent at rest
    return t, values


def face_colour(random):
    t = np.arange(10.3, SECONDS, 1 / 30)
    return t, colour_rows(planted(t, 72.0), random)


def under_grey_steps(t, values):
    grey = np.clip((t - 20.3) // 6, 0, 4) / 4
    shown = (t > 20.3) & (t < 50.3)
    return t, values * np.where(shown, 1.3 - 0.6 * grey, 1)[:, None] ** [1, 1, 0]


def damaged(signals, random):
    """Each signal gets a gap, some NaN, and a few repeated and swapped stamps."""
    result = {}
    for role, (t, values) in signals.items():
        t, values, start_s = t.copy(), values.copy(), random.uniform(0, SECONDS)
        values[random.integers(len(t), size=3)] = np.nan
        for i in random.integers(2, len(t) - 2, size=3):
            t[i - 1 : i + 2] = (t[i], t[i], t[i]) if i % 2 else (t[i], t[i - 1], t[i + 1])
        kept = (t < start_s) | (t > start_s + random.uniform(0, 6))
        result[role] = t[kept], values[kept]
    return result


def in_pieces(signals, random, lateness_s, **options):
    """Feed as a live run does. Give the engine, its messages, and what its journal would hold."""
    engine, messages, holds, cues = new_engine(**options), [], [], []
    sent, markers, now_s = dict.fromkeys(signals, 0), list(MARKERS), 0.0
    while now_s < SECONDS:
        now_s = min(now_s + random.choice([0.004, 0.05, 0.7, 3.0, 11.0]) * random.random(), SECONDS)
        for role in random.permutation(list(signals)):
            t, values = signals[role]
            stop = np.maximum.accumulate(t).searchsorted(now_s - lateness_s * random.random() ** 4)
            if stop > sent[role]:
                holds.append(engine.push(role, t[sent[role] : stop], values[sent[role] : stop]))
                sent[role] = stop
        while markers and markers[0][0] <= now_s - lateness_s * random.random():
            t, marker = markers.pop(0)
            cues.append((marker, t, engine.mark(marker, t)))
        messages += engine.advance(now_s, complete=not lateness_s or now_s == SECONDS)
    received = {role: (t[: sent[role]], v[: sent[role]]) for role, (t, v) in signals.items()}
    return engine, by_kind(messages), received, list(filter(None, holds)), cues


@pytest.fixture(scope="module")
def real_signals(data, unpacked):
    files = (
        data / "wrist/one-person/physionet-S05.zip",
        unpacked("gaze/gazepoint") / "no-licence/gp3_60hz_all_gaze.csv",
    )
    signals = {}
    for file in files:
        recording = open_recording([file], Study())
        origin_s = min(track.start_s for track in recording.tracks if track.count)
        for role, (t, values) in by_role(recording).items():
            signals[role] = (t - origin_s)[t - origin_s < SECONDS], values[t - origin_s < SECONDS]
    return signals


@settings(max_examples=4)
@given(seed=st.integers(0, 2**32))
def test_real_signals_give_the_same_messages_for_any_chunking(real_signals, seed):
    whole = at_once(real_signals, MARKERS, SECONDS)
    assert all(of(whole, kind, state="ok") for kind in ("stress", "felt", "perceived", "signals"))
    assert in_pieces(real_signals, np.random.default_rng(seed), 0.0)[1] == whole


@settings(max_examples=4)
@given(seed=st.integers(0, 2**32))
def test_late_and_damaged_input_replays_to_the_same_messages_and_features(seed):
    random = np.random.default_rng(seed)
    signals = by_role(simulate(SECONDS, seed))
    signals |= {
        "ecg": ecg(),
        "face": face(random),
        "face_colour": face_colour(random),
        "pupil": under_grey_steps(*signals["pupil"]),
    }
    signals = damaged(signals, random)
    options = {"observe": {"stress": list(GROUP_OF), "felt": list(GROUP_OF)}, "person": PERSON}
    live, messages, received, holds, cues = in_pieces(signals, random, 6.0, **options)
    assert holds and any(at > t for _, t, at in cues)

    replay = new_engine(**options)
    replay.restore(holds)
    for role, (t, values) in received.items():
        replay.push(role, t, values)
    for cue in cues:
        replay.mark(*cue)
    assert by_kind(replay.advance(SECONDS, complete=True)) == messages
    assert replay.person == live.person
    assert "light_dark" in live.person.baselines["eye"]
    never_known = set(GROUP_OF)
    for kind, (batch,) in replay.observed.items():
        for name, values in batch.features.items():
            never_known -= {name} if np.isfinite(values).any() else set()
            pieces = [piece.features[name] for piece in live.observed[kind]]
            np.testing.assert_array_equal(np.concatenate(pieces), values, err_msg=name)
    assert not never_known
