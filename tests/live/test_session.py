"""Faults of live sources, in data time. Whatever happens, the recording must verify."""

import json
from dataclasses import replace

import numpy as np
import pytest
import pyxdf

import monitor
from monitor.config.study import Study
from monitor.contract.face import STREAM_TYPE
from monitor.contract.markers import Marker
from monitor.contract.streams import Samples, StreamInfo
from monitor.errors import MonitorError
from monitor.inputs.events import Arrived, Ended, new_stream_id
from monitor.inputs.files.formats import open_recording
from monitor.inputs.matching.offers import Offer
from monitor.live import health
from monitor.live.demo.rehearsal import arrivals
from monitor.live.demo.simulated import simulate
from monitor.live.session import Session
from monitor.live.streams import LiveStream, keep_twins
from monitor.replays.verify import verify
from monitor.store.profiles import Consent
from tests.engine.driving import by_kind, of, shipped
from tests.platforms import is_private
from tests.recording import write_recording

ZERO_S = 1000.0
EYE = "GazepointEyeTracker"


class Run:
    """A session fed by a simulated participant, with `fault(run, event)` changing what arrives."""

    def __init__(
        self, path, fault=lambda run, event: [event], seconds=100, consent=None, study=None
    ):
        self.path, self.now_s, self.messages, self.problems = path, ZERO_S, [], set()
        self.infos, self.states, self.sent = {}, {}, 0
        self.session = session = Session(
            study or Study(),
            shipped(),
            None,
            path,
            consent=consent or Consent(),
            source="live",
            clock=lambda: self.now_s,
            unix_offset_s=1.7e9,
        )
        for self.now_s, events in arrivals(simulate(seconds), seconds, 0.5, ZERO_S):
            self.infos |= {event.id: event for event in events if isinstance(event, StreamInfo)}
            for event in (changed for sent in events for changed in fault(self, sent)):
                self.sent += len(event.samples.stamps) if isinstance(event, Arrived) else 0
                session.take(event)
            self.messages += [message for message, _ in session.advance()]
            self.problems |= set(health.problems(session))
            self.states[self.t] = health.sensor_states(session)
            session.flush()
        self.messages += [message for message, _ in session.advance(complete=True)]
        session.close()

    @property
    def t(self):
        return self.now_s - ZERO_S

    def is_from(self, name, event):
        return isinstance(event, Arrived) and self.infos[event.samples.stream].name == name

    def signals(self, t):
        return of(self.messages, "signals", t=t)[0]

    def check_whole_and_verified(self):
        recording = open_recording([self.path], Study())
        theirs = [track for track in recording.tracks if not track.info.name.startswith("Affect")]
        assert sum(track.count for track in theirs) == self.sent
        result = verify(recording, Study())
        assert (result.examples, result.equal) == ([], len(self.messages))


def changed(event, **fields):
    return Arrived(event.samples._replace(**fields), event.arrival_s)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "recordings" / "p" / "run.xdf"


def test_a_recording_is_private_and_pyxdf_and_the_api_read_it(path):
    run = Run(path)
    assert is_private(path)
    streams = {s["info"]["name"][0]: s for s in pyxdf.load_xdf(path)[0]}
    assert streams["bvp"]["time_series"].shape == (6400, 1)
    published = [json.loads(text) for (text,) in streams["Affect Monitor messages"]["time_series"]]
    assert published == run.messages
    assert by_kind(monitor.replay(path)) == by_kind(run.messages)


def test_a_recording_is_never_overwritten(path):
    write_recording(path, simulate(2))
    with pytest.raises(MonitorError, match="exists"):
        write_recording(path, simulate(2))


def test_a_frozen_source_is_silent_meanwhile_and_its_backlog_is_kept(path):
    backlog = []

    def freeze(run, event):
        if not run.is_from(EYE, event):
            return [event]
        backlog.append(event.samples)
        return [] if 60 < run.t < 70 else [Arrived(backlog.pop(0), run.now_s) for _ in backlog[:]]

    run = Run(path, freeze)
    assert (run.states[68]["gaze"], run.states[80]["gaze"]) == ("silent", "good")
    assert "pupil_change" not in run.signals(68) and "pupil_change" in run.signals(72)
    run.check_whole_and_verified()


def test_a_source_that_restarts_with_another_layout_takes_over(path):
    def restart(run, event):
        if not run.is_from(EYE, event) or run.t < 50:
            return [event]
        if run.t == 50:
            old = run.infos[event.samples.stream]
            labels = ("LPMM", "LPMMV", "BPOGV", "BPOGY", "BPOGX")
            run.new = replace(old, id=new_stream_id(), labels=labels, units=("",) * 5)
            return [run.new]
        values = event.samples.values[:, [3, 4, 2, 1, 0]]
        return [changed(event, stream=run.new.id, values=values)] if run.t > 52 else []

    run, undisturbed = Run(path, restart), Run(path.with_stem("other"))
    assert run.signals(90)["gaze_x_deg"] == undisturbed.signals(90)["gaze_x_deg"]
    assert not run.problems
    run.check_whole_and_verified()


def test_a_restarted_source_that_repeats_its_last_stamps_verifies(path):
    def restart(run, event):
        if not run.is_from("tmp", event) or run.t < 20:
            return [event]
        if run.t == 20:
            run.new = replace(run.infos[event.samples.stream], id=new_stream_id())
            again = changed(event, stream=run.new.id, values=event.samples.values + 1)
            return [event, Ended(event.samples.stream), run.new, again]
        return [changed(event, stream=run.new.id)]

    Run(path, restart, seconds=30).check_whole_and_verified()


def test_a_twin_is_reported_and_never_takes_over(path):
    def add_twin(run, event):
        if isinstance(event, StreamInfo) and event.name == "gsr":
            run.twin = replace(event, id=new_stream_id(), source_id="the next person's")
            return [event, run.twin]
        if not run.is_from("gsr", event):
            return [event]
        twin = changed(event, stream=run.twin.id, values=event.samples.values + 20)
        return [event, twin] if run.t < 60 else [twin]

    run = Run(path, add_twin)
    assert any("Both" in problem and "eda" in problem for problem in run.problems)
    assert run.signals(50)["eda_us"] < 10 and "eda_us" not in run.signals(90)
    run.check_whole_and_verified()


def test_a_twin_does_not_take_the_role_in_the_next_recording_by_sending_first():
    def feeds():
        infos = [StreamInfo(id, "gsr", "GSR", ("",), ("",)) for id in (4, 5)]
        return {
            info.id: LiveStream(info, {"eda": Offer("eda", 0, "", list)}, 0.0) for info in infos
        }

    before, after = feeds(), feeds()
    before[5].twins.add(before[4])
    keep_twins(before, after)
    assert [list(feed.claims({})) for feed in after.values()] == [["eda"], []]


def test_a_lesser_source_stands_in_only_while_the_better_one_is_away(path):
    def add_pixels(run, event):
        if isinstance(event, StreamInfo) and event.name == EYE:
            labels = ("LPD", "LPV")
            run.lesser = StreamInfo(new_stream_id(), "Pixels", "gaze", labels, ("", ""), 150)
            return [event, run.lesser]
        if not run.is_from(EYE, event):
            return [event]
        lesser = changed(event, stream=run.lesser.id, values=event.samples.values[:, 3:5] * (5, 1))
        return [lesser] if 30 < run.t < 60 else [event, lesser]

    run = Run(path, add_pixels)
    assert [run.states[t]["pupil"] for t in (25, 55, 90)] == ["good"] * 3
    assert run.session.holders["pupil"].info.name == EYE
    run.check_whole_and_verified()


def test_a_flood_is_recorded_and_reported_but_not_used(path):
    def flood(run, event):
        if not (run.is_from("bvp", event) and 50 < run.t <= 70):
            return [event]
        stamps = np.linspace(run.now_s - 0.5, run.now_s, 3200, endpoint=False)
        return [changed(event, stamps=stamps, values=np.tile(event.samples.values, (100, 1)))]

    run = Run(path, flood)
    assert any("far above its declared rate" in problem for problem in run.problems)
    assert "hr_bpm" not in run.signals(70) and "hr_bpm" in run.signals(99)
    run.check_whole_and_verified()


@pytest.mark.parametrize("step_s", [-600, 1.7e9])
def test_a_clock_step_does_not_disturb_the_estimates(path, step_s):
    def step(run, event):
        stepped = run.is_from("bvp", event) and run.t > 50
        return [changed(event, stamps=event.samples.stamps + step_s) if stepped else event]

    run, undisturbed = Run(path, step), Run(path.with_stem("other"))
    assert run.signals(90)["hr_bpm"] == pytest.approx(undisturbed.signals(90)["hr_bpm"], abs=0.5)
    run.check_whole_and_verified()


def test_unix_follows_a_wall_clock_that_is_set(path):
    def set_clock(run, event):
        run.session.follow_wall_clock(1.7e9 + (3600 if run.t > 5 else 0.05))
        return [event]

    run = Run(path, set_clock, seconds=10)
    assert [run.signals(t)["unix"] - 1.7e9 - ZERO_S for t in (4, 8)] == [4, 3608]
    run.check_whole_and_verified()


def test_a_tracker_that_is_too_late_for_live_windows_is_reported(path):
    def delay(run, event):
        late = run.is_from(EYE, event)
        return [changed(event, stamps=event.samples.stamps - 1.5) if late else event]

    (problem,) = Run(path, delay, seconds=15).problems
    assert EYE in problem and "too long after" in problem


def test_a_trial_that_is_marked_only_afterwards_verifies(path):
    def mark(run, event):
        if run.is_from("bvp", event) and run.t == 10:
            run.session.command(Marker(event="trial_start", trial="7"), run.now_s - 5)
            run.session.command(Marker(event="trial_end"), run.now_s - 2.5)
        return [event]

    run = Run(path, mark, seconds=15)
    assert of(run.messages, "felt", trial="7", t=7.5)
    run.check_whole_and_verified()


def test_a_note_that_reads_like_a_code_stays_a_note_in_the_replay(path):
    def note(run, event):
        if run.is_from("bvp", event) and run.t == 2:
            run.session.command(Marker(event="note", text="7"), run.now_s)
        return [event]

    study = Study(markers={"7": Marker(event="context", emotion="happy")})
    Run(path, note, seconds=5, study=study).check_whole_and_verified()


def test_bad_markers_are_recorded_and_named_and_good_ones_still_count(path, caplog):
    def send(run, event):
        if not (run.is_from("bvp", event) and run.t == 10):
            return [event]
        script = next(id for id, info in run.infos.items() if info.name == "Script")
        half_emoji = r'{"event": "context", "emotion": "sad", "text": "\ud83d"}'
        texts = ["x" * 1_000_000, '{"a":' + "[" * 9000, half_emoji]
        values = np.array(texts, dtype=object)[:, None]
        return [event, Arrived(Samples(script, np.full(3, run.now_s), values), run.now_s)]

    run = Run(path, send, seconds=15)
    assert "longer than the limit" in caplog.text
    assert of(run.messages, "perceived")[-1]["valence_label"] == "negative"
    run.check_whole_and_verified()


def test_an_unused_stream_is_recorded_and_does_not_set_the_origin(path):
    def add_battery(run, event):
        if not (isinstance(event, StreamInfo) and event.name == "gsr"):
            return [event]
        info = StreamInfo(new_stream_id(), "bat", "Batt", ("",), ("",))
        samples = Samples(info.id, np.array([ZERO_S - 45]), np.ones((1, 1)))
        return [info, Arrived(samples, ZERO_S), Ended(info.id), event]

    run = Run(path, add_battery, seconds=5)
    assert run.session.origin_s == ZERO_S
    run.check_whole_and_verified()


def test_without_consent_to_recording_nothing_is_written(path, tmp_path):
    assert Run(path, seconds=5, consent=Consent(recording=False)).messages
    assert not list(tmp_path.iterdir())


def test_without_consent_to_face_features_even_an_unused_face_stream_is_not_recorded(path):
    def add_face(run, event):
        return [event, StreamInfo(99_999, "Face", STREAM_TYPE, ("found",), ("",))]

    study = Study(streams={"face": {"name": "Another camera"}})
    Run(path, add_face, seconds=1, consent=Consent(face=False), study=study)
    assert STREAM_TYPE.encode() not in path.read_bytes()


def test_a_recording_cut_at_any_byte_verifies_as_far_as_it_goes(path, tmp_path):
    def command(run, event):
        if run.is_from("bvp", event) and run.t % 7 == 0:
            run.session.command(Marker(event="trial_start", emotion="sad"), run.now_s)
        return [event]

    Run(path, command, seconds=30)
    whole, cut = path.read_bytes(), tmp_path / "cut.xdf"
    for size in np.random.default_rng(0).integers(len(whole) // 10, len(whole), 12):
        cut.write_bytes(whole[:size])
        result = verify([cut], Study())
        assert result.equal and not result.examples


def test_verify_notices_a_changed_sample_and_names_a_changed_model(path, cli):
    run = Run(path)
    assert f"{len(run.messages)} messages" in cli("verify", path).stdout

    whole = path.read_bytes()
    eda = next(t for t in open_recording([path], Study()).tracks if t.info.name == "gsr")
    value = np.concatenate([block.values for block in eda.blocks()])[300]
    path.write_bytes(whole.replace(value.tobytes(), (value + 0.05).tobytes()))
    done = cli("verify", path)
    assert done.returncode == 1 and "model" not in done.stderr.splitlines()[0]

    checksum = next(m.card.sha256 for m in shipped() if m.card.name == "felt-skin").encode()
    path.write_bytes(path.read_bytes().replace(checksum, b"0" * 64))
    assert "felt-skin is a different one" in cli("verify", path).stderr


def test_a_code_can_be_given_its_meaning_after_the_run(path, tmp_path):
    write_recording(path, simulate(6, markers=[(2.5, Marker(event="note", text="S 7"))]))
    study = tmp_path / "study.toml"
    study.write_text('[markers]\n"s 7" = { event = "context", emotion = "happy" }')
    assert not of(monitor.replay(path), "perceived", state="ok")
    assert of(monitor.replay(path, study=study), "perceived", valence_label="positive")
