"""Refuse each scope in turn, with a camera running, and look on the disk and on the broker."""

import os

import pytest
import pyxdf

from monitor.contract.face import STREAM_TYPE
from monitor.engine.ratings import Ratings
from monitor.live.demo.simulated import simulate
from monitor.store.enrolment import Enrolment, enrol
from monitor.store.profiles import Profiles
from tests.recording import write_recording
from tests.running import Subscriber, wait_for
from tests.server.running import AGREES, serving


def sit(demo, name, **answers):
    """One session, until every kind has been estimated. Gives its span in Unix time."""
    consent = AGREES | answers
    body = {"id": name, "lead_in": "theirs", **consent}
    demo.http.post("/api/session", json=body).raise_for_status()
    wanted = {"signals", "felt", "expression"} if consent["face"] else {"signals", "felt"}

    def estimated():
        latest = demo.http.get("/api/frame").json()["latest"]
        return wanted <= latest.keys() and latest["signals"]["t"] >= 2 and latest

    last = wait_for(estimated)["signals"]
    demo.http.post("/api/markers", json={"event": "rating", "felt_valence": 9, "emotion": "sad"})
    assert consent["feed"] or demo.http.get("/api/state").json().keys() == {"status"}
    demo.http.delete("/api/session").raise_for_status()
    return last["unix"] - last["t"] + 0.99, last["unix"]


def stream_types(folder):
    [path] = folder.glob("*.xdf")
    return {stream["type"] for stream in pyxdf.resolve_streams(path)}


def test_what_is_refused_reaches_neither_disk_nor_broker(tmp_path, data):
    pytest.importorskip("mediapipe")
    camera = ("--camera", data / "face" / "grid" / "brbk7n.mpg")
    landmarker = data / "face" / "weights" / "face_landmarker.task"
    env = os.environ | {"AFFECT_MONITOR_LANDMARKER": str(landmarker)}
    with serving("demo", tmp_path, *camera, env=env) as demo, Subscriber(demo.broker_port) as agent:
        wait_for(lambda: agent.of("stress"))
        spans = {
            "no-recording": sit(demo, "no-recording", recording=False),
            "no-face": sit(demo, "no-face", face=False),
            "no-feed": sit(demo, "no-feed", feed=False),
            "all": sit(demo, "all", video=True),
        }
        wait_for(lambda: [m for m in agent.of("expression") if m["unix"] > spans["no-feed"][1]])

    for heard in (agent.messages, demo.messages):
        kinds = {
            name: {m["kind"] for m in heard if start <= m.get("unix", 0) <= end} - {"status"}
            for name, (start, end) in spans.items()
        }
        assert kinds["no-feed"] == set()
        assert "signals" in kinds["no-face"] and "expression" not in kinds["no-face"]

    recordings = tmp_path / "recordings"
    assert {path.parent.name for path in recordings.glob("*/*")} == {"no-face", "no-feed", "all"}
    assert Profiles(tmp_path).load("no-recording").person.ratings == Ratings()
    assert [path.parent.name for path in recordings.glob("*/*.mkv")] == ["all"]
    for name, has_face in (("all", True), ("no-face", False)):
        assert (STREAM_TYPE in stream_types(recordings / name)) == has_face
        written = next((recordings / name).glob("*.xdf")).read_bytes()
        assert (b'"kind":"expression"' in written) == has_face


@pytest.mark.parametrize("agreed", [True, False])
def test_a_served_replay_feeds_agents_only_with_consent(tmp_path, agreed):
    path = tmp_path / "visit.xdf"
    write_recording(path, simulate(100), "P1")
    enrol(Profiles(tmp_path), Enrolment(id="P1", feed=agreed))
    with serving("replay", tmp_path, path, "--serve") as run, Subscriber(run.broker_port) as agent:
        wait_for(lambda: agent.of("status"))
        run.http.post("/api/playback", json={"t": 61, "speed": 40})
        wait_for(lambda: not run.http.get("/api/desk").json()["playback"]["playing"])
        assert run.http.get("/api/frame").json()["latest"]["stress"]["state"] == "ok"
        wait_for(lambda: not agreed or agent.of("stress", t=95))
    stress_s = [message["t"] for message in agent.of("stress") if 60 < message["t"] < 100]
    assert stress_s == (list(range(65, 100, 5)) if agreed else [])
    assert {message["source"] for message in agent.messages} == {"replay"}
