import pytest

from monitor.live.demo.simulated import simulate
from monitor.store.enrolment import Enrolment, enrol
from monitor.store.profiles import Profiles
from tests.server.running import AGREES

pytestmark = pytest.mark.anyio


def folders(data_dir):
    return sorted(path.parent.name for path in data_dir.rglob("*.xdf"))


@pytest.fixture
async def fitted(desk):
    """The sensors are on, and nobody has been asked yet."""
    desk.wear(simulate(60))
    await desk.wait(3)
    return desk


@pytest.mark.parametrize(
    ("refused", "lead_in", "left"),
    [
        ("recording", "theirs", []),
        ("recording", "other", ["_unnamed"]),
        ("face", "theirs", ["P1"]),
        ("video", "other", ["P1", "_unnamed"]),
    ],
)
async def test_the_recording_from_before_consent_goes_if_it_is_theirs(
    fitted, tmp_path, refused, lead_in, left
):
    await fitted.ask("POST", "session", id="P1", **AGREES | {refused: False}, lead_in=lead_in)
    await fitted.wait(3)
    await fitted.ask("DELETE", "session")
    await fitted.wait(3)
    assert folders(tmp_path) == left


async def test_no_session_starts_until_someone_says_whose_that_recording_is(fitted, tmp_path):
    answer = await fitted.http.post("/api/session", json={"id": "P1", "recording": False})
    assert answer.status_code == 400 and "whose" in answer.text
    assert folders(tmp_path) == ["_unnamed"] and not (tmp_path / "profiles").exists()


async def test_withdrawal_in_mid_session_leaves_nothing(fitted, tmp_path):
    await fitted.ask("POST", "session", id="P1", **AGREES, lead_in="theirs")
    await fitted.wait(3)
    name = (await fitted.ask("GET", "recordings"))[-1]["id"]
    await fitted.ask("DELETE", "participants/p1")
    await fitted.wait(3)
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size] == []
    assert (await fitted.http.get("/api/frame", params={"recording": name})).status_code == 404


async def test_a_refusal_from_the_command_line_reaches_the_running_session(desk, tmp_path):
    await desk.ask("POST", "session", id="P1", **AGREES)
    enrol(Profiles(tmp_path), Enrolment(id="P1", feed=False))
    desk.live.tend()
    assert not desk.live.session.consent.feed
    Profiles(tmp_path).path("P1").unlink()
    desk.live.tend()
    assert desk.live.session.profile is None


async def test_an_unnamed_recording_can_be_deleted_once_it_is_closed(fitted, tmp_path):
    [recording] = await fitted.ask("GET", "recordings")
    assert (await fitted.http.delete(f"/api/recordings/{recording['id']}")).status_code == 400
    await fitted.ask("DELETE", "session")
    await fitted.ask("DELETE", f"recordings/{recording['id']}")
    assert folders(tmp_path) == []


async def test_a_good_sensor_gets_no_remedy_in_the_first_seconds_of_a_session(desk):
    desk.wear(simulate(30))
    await desk.wait(4)
    sensors = (await desk.ask("GET", "desk"))["sensors"]
    advice = [sensor["advice"] for sensor in sensors if sensor["state"] == "poor"]
    assert advice and all("settling" in text for text in advice)


async def test_a_sensor_that_stops_is_called_silent_with_a_remedy(desk):
    desk.wear(simulate(30))
    await desk.wait(30)
    states = {s["name"]: s["state"] for s in (await desk.ask("GET", "desk"))["sensors"]}
    assert (states["eda"], states["pupil"], states["face"]) == ("good", "good", "absent")
    await desk.wait(10)
    eda = (await desk.ask("GET", "desk"))["sensors"][0]
    assert eda["state"] == "silent" and "battery" in eda["advice"]
    assert "eda" in (await desk.ask("GET", "frame"))["silent"]
