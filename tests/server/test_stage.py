import pytest

from monitor.config.study import Study
from monitor.contract.markers import Marker
from monitor.live.demo.simulated import simulate
from monitor.live.protocols.protocol import load_protocol, protocol_paths
from monitor.live.protocols.screens import spell_out
from monitor.store.profiles import Profiles
from tests.server.running import AGREES

pytestmark = pytest.mark.anyio


def write_protocol(data_dir, name, step):
    (data_dir / "protocols").mkdir(exist_ok=True)
    (data_dir / "protocols" / f"{name}.toml").write_text(f'title = "{name}"\n[[steps]]\n{step}')


def make_clips(folder, count):
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{1001 + number}_DFA_ANG_XX.mp4").touch()
    return folder


async def begin(desk, protocol):
    key = (await desk.ask("POST", "stage", protocol=protocol))["screen"]["key"]
    await desk.ask("POST", f"stage/{key}/shown", rect=None)
    return key


def labels(desk):
    return [event.label for event in desk.live.session.history.events(0, 1e6)]


async def test_a_rest_counts_clean_seconds_and_its_baseline_is_stored(desk, tmp_path):
    write_protocol(tmp_path, "rest", 'kind = "rest"\nclean_s = 60')
    await desk.ask("POST", "session", id="P1", **AGREES)
    await begin(desk, "rest")
    desk.wear(simulate(120, markers=[(0.0, Marker(event="note", text="on"))]))
    await desk.wait(61)
    stage = await desk.ask("GET", "stage")
    # The pulse takes some seconds to be trusted, and those do not count.
    assert stage["screen"]["kind"] == "rest" and 30 < stage["clean"]["pulse"] < 60
    await desk.wait(35)
    assert (await desk.ask("GET", "stage"))["screen"] is None
    await desk.ask("DELETE", "session")
    assert {"wrist", "eye"} <= Profiles(tmp_path).load("P1").person.baselines.keys()
    assert {*(await desk.ask("POST", "session", id="P1"))["calibration"]["rest"]} == {
        "wrist",
        "eye",
    }


async def test_a_rest_that_gave_no_baseline_says_so(desk, tmp_path):
    write_protocol(tmp_path, "rest", 'kind = "rest"\nclean_s = 60')
    desk.wear(simulate(20, markers=[(0.0, Marker(event="note", text="on"))]))
    await desk.wait(1)
    await desk.ask("POST", f"stage/{await begin(desk, 'rest')}/done", failed=False)
    await desk.wait(7)
    assert "changed nothing" in (await desk.ask("GET", "stage"))["warning"]


async def test_stopped_grey_steps_leave_no_fit_and_no_grey(desk, tmp_path):
    write_protocol(tmp_path, "light", 'kind = "grey_steps"\nlevels = [0, 1, 0.3]\nstep_s = 5')
    await begin(desk, "light")
    assert desk.live.session.engine.timeline.state.scene.brightness == 0
    await desk.ask("DELETE", "stage")
    assert desk.live.session.engine.timeline.state.scene.brightness == 0.5
    assert (await desk.ask("GET", "desk"))["calibration"]["light"] is None


async def test_grey_steps_start_again_if_the_page_was_reloaded(desk, tmp_path):
    write_protocol(tmp_path, "light", 'kind = "grey_steps"\nlevels = [0, 1, 0.3]\nstep_s = 5')
    key = await begin(desk, "light")
    key = (await desk.ask("POST", f"stage/{key}/done", failed=False))["screen"]["key"]
    for _ in range(2):
        await desk.ask("POST", f"stage/{key}/shown", rect=None)
    assert (await desk.ask("GET", "stage"))["screen"]["brightness"] == 0


async def test_a_rating_counts_once_and_only_on_its_scale(desk, tmp_path):
    task = 'kind = "task"\nname = "sums"\ntext = "Add."\nduration_s = 240\nstress_every_s = 120'
    write_protocol(tmp_path, "sums", task)
    key = await begin(desk, "sums")
    for _ in range(2):
        key = (await desk.ask("POST", f"stage/{key}/done", failed=False))["screen"]["key"]
        await desk.ask("POST", f"stage/{key}/shown", rect=None)
    for wrong in ({"stress": 21}, {"stress": 1.5}, {"felt_valence": 3}):
        answer = await desk.http.post(f"/api/stage/{key}/done", json={"answers": wrong})
        assert answer.status_code == 400
    for _ in range(2):
        stage = await desk.ask("POST", f"stage/{key}/done", answers={"stress": 12})
    assert stage["screen"]["kind"] == "task"
    assert labels(desk) == ["sums", "Stress rated 12"]


async def test_a_clip_that_does_not_play_stops_the_protocol_and_is_named(desk, tmp_path):
    make_clips(tmp_path / "protocols" / "clips", 1)
    write_protocol(tmp_path, "clips", 'kind = "clips"\nfolder = "clips"')
    key = await begin(desk, "clips")
    key = (await desk.ask("POST", f"stage/{key}/done", failed=False))["screen"]["key"]
    stage = await desk.ask("POST", f"stage/{key}/done", failed=True)
    assert stage["screen"] is None and "1001_DFA_ANG_XX.mp4" in stage["outcome"]
    assert labels(desk) == []


async def test_the_next_participant_does_not_inherit_a_protocol(desk):
    await desk.ask("POST", "stage", protocol="stress-tasks")
    await desk.ask("POST", "session", id="P2", **AGREES)
    assert (await desk.ask("GET", "stage"))["screen"] is None


def test_the_papers_protocols_have_their_trials_and_ratings(tmp_path):
    study = Study(stimuli={"folder": make_clips(tmp_path / "clips", 100)})
    shipped = {n: load_protocol(tmp_path, n) for n in protocol_paths(tmp_path)}
    first, second = (
        [screen.on_shown for screen in spell_out(shipped["emotion-clips"], study) if screen.clip]
        for _ in range(2)
    )
    assert [start.trial.startswith("practice") for start in first] == [True] * 4 + [False] * 84
    assert len({start.stimulus for start in first}) == 88
    assert {start.emotion for start in first} == {"angry"}
    assert first != second
    tasks = spell_out(shipped["stress-tasks"], study)
    assert {s.fields["duration_s"] for s in tasks if s.kind == "task"} == {120}
    assert [len(s.questions) for s in tasks if s.questions].count(6) == 3
