"""Marks, results and deletion, through the routes of the Recordings page."""

import asyncio
import shutil

import pytest

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.live.demo.simulated import simulate
from monitor.replays.opening import open_visit
from monitor.replays.playback import Playback
from monitor.replays.replay import Replay
from monitor.server.viewer import Viewer
from monitor.store.layout import results_folder
from monitor.store.marks import marks_path, read_marks
from tests.live.station import add
from tests.recording import write_recording
from tests.server.running import AGREES

pytestmark = pytest.mark.anyio
ARTEFACT = {"kind": "artefact", "start_s": 5, "end_s": 9}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    write_recording(path := tmp_path_factory.mktemp("made") / "one.xdf", simulate(20), "P1")
    return path


@pytest.fixture
def path(original, tmp_path):
    add(tmp_path, "P1", **AGREES)
    (folder := tmp_path / "recordings" / "P1").mkdir(parents=True)
    return shutil.copyfile(original, folder / "one.xdf")


def files(folder):
    return sorted(p.name for p in folder.rglob("*") if p.is_file() and p.stat().st_size)


async def results(desk, name):
    await desk.ask("POST", f"results/{name}")
    while True:
        listed = {entry["id"]: entry for entry in await desk.ask("GET", "recordings")}
        if listed[name]["results"]["state"] != "working":
            return listed[name]["results"]
        await asyncio.sleep(0.1)


async def test_marks_from_two_tabs_at_once_are_all_kept(desk, path):
    marks = [ARTEFACT | {"start_s": start, "end_s": 99} for start in range(6)]
    await asyncio.gather(*(desk.ask("POST", "marks/P1/one", **mark) for mark in marks))
    assert [(mark.start_s, round(mark.end_s)) for mark in read_marks(path)] == [
        (start, 20) for start in range(6)
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"end_s": 5}, "end after it starts"),
        ({"kind": "phase", "name": " "}, "needs a name"),
        ({"start_s": 30, "end_s": 40}, "after the recording's end"),
    ],
)
async def test_a_bad_mark_is_refused_with_its_cause(desk, path, change, cause):
    assert cause in (await desk.http.post("/api/marks/P1/one", json=ARTEFACT | change)).text
    assert not marks_path(path).exists()


async def test_marks_of_a_later_format_are_not_overwritten(desk, path):
    marks_path(path).write_text(text := '{"format_version": 2}')
    assert "Upgrade" in (await desk.http.post("/api/marks/P1/one", json=ARTEFACT)).text
    assert marks_path(path).read_text() == text


async def test_a_recording_goes_alone_with_all_that_is_its_own(desk, path, tmp_path):
    for name in ("one.mkv", "one_from-12s.mkv", "one_2.xdf", "one_2.mkv"):
        path.with_name(name).write_text("x")
    await desk.ask("POST", "marks/P1/one", **ARTEFACT)
    results_folder(tmp_path, path).mkdir(parents=True)
    (results_folder(tmp_path, path) / "report.html").write_text("x")
    await desk.ask("DELETE", "recordings/P1/one")
    assert files(tmp_path) == ["one_2.mkv", "one_2.xdf", "p1.json"]
    assert "one_2.xdf" in (await results(desk, "P1/one_2"))["problem"]


async def test_a_refusal_withdraws_results_and_forgetting_leaves_nothing(desk, path, tmp_path):
    await desk.ask("POST", "marks/P1/one", **ARTEFACT)
    assert await results(desk, "P1/one") == {"state": "ready"}
    tables = await desk.http.get("/api/results/P1/one/tables.zip")
    assert tables.is_success and tables.headers["cache-control"] == "no-store"
    add(tmp_path, "P1", face=False)
    assert (await desk.http.get("/api/results/P1/one/tables.zip")).status_code == 400
    await desk.ask("DELETE", "participants/P1")
    assert files(tmp_path) == []


async def test_a_review_that_was_open_during_the_session_gets_all_of_it(desk):
    await desk.ask("POST", "session", id="P1", **AGREES)
    desk.wear(simulate(60))
    await desk.wait(10)
    desk.live.session.flush()
    [entry] = await desk.ask("GET", "recordings")
    frame = f"frame?recording={entry['id']}"
    while (await desk.http.get(f"/api/{frame}&afresh=true")).is_error:
        await asyncio.sleep(0.05)  # until the recorder's thread has written
    refused = await desk.http.post(f"/api/marks/{entry['id']}", json=ARTEFACT)
    assert "still being written" in refused.text
    await desk.wait(30)
    await desk.ask("DELETE", "session")
    assert (await desk.ask("GET", f"{frame}&afresh=true"))["end_s"] > 39


async def test_an_open_review_is_read_anew_after_a_refusal_of_the_face(desk, path, tmp_path):
    viewer = Viewer(desk.live)
    assert (await viewer.review("P1/one")).replay.visit.consent.face
    add(tmp_path, "P1", face=False)
    assert not (await viewer.review("P1/one")).replay.visit.consent.face
    viewer.forget()


async def test_a_served_replay_follows_a_later_refusal(path, tmp_path):
    study = Study(data_dir=tmp_path, mqtt={"embedded_port": 0})
    paced = Playback(Replay(open_visit([path], study)), study)
    paced.follow_consent()
    assert paced.feeds_agents
    add(tmp_path, "P1", feed=False)
    paced.follow_consent()
    assert not paced.feeds_agents
    add(tmp_path, "P1", face=False)
    with pytest.raises(MonitorError, match="refused face"):
        paced.follow_consent()
