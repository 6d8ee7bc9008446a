"""Protocols through the server's routes, on a clock that the test moves."""

import asyncio
import json
from math import inf

import pytest

from monitor.config.study import Study
from monitor.contract.markers import Marker
from monitor.dataset import epochs
from monitor.errors import MonitorError
from monitor.live.demo.simulated import simulate
from monitor.live.protocols import pages, stage
from monitor.live.protocols.protocol import load_protocol, protocol_paths
from monitor.live.protocols.screens import AFFECT, TLX, spell_out
from monitor.store.profiles import Profiles
from tests.running import PATIENCE_S
from tests.server.running import AGREES

pytestmark = pytest.mark.anyio
GREYS = 'kind = "grey_steps"\nlevels = [0, 1, 0.3]\nstep_s = 5'
CLIPS = 'kind = "clips"\nfolder = "clips"'
LOAD = {question.name: 7 for question in TLX}
FELT = {question.name: 5 for question in AFFECT}


def task(name="sums", more=""):
    return f'kind = "task"\nname = "{name}"\ntext = "Add."\nduration_s = 30\n{more}'


def write_protocol(data_dir, *steps):
    (data_dir / "protocols").mkdir(exist_ok=True)
    text = "\n[[steps]]\n".join(['title = "Pilot"', *steps])
    (data_dir / "protocols" / "pilot.toml").write_text(text)


def make_clips(folder, count):
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{1001 + number}_DFA_ANG_XX.mp4").touch()
    return folder


class Visit:
    """An operator and a participant's page, and the markers that come of what they do."""

    def __init__(self, desk, data_dir):
        self.desk, self.data_dir, self.markers = desk, data_dir, []

    def listen(self):
        session, self.markers = self.desk.live.session, []
        command = session.command

        def noted(marker, stamp_s):
            self.markers.append((round(stamp_s - self.start_s, 2), marker))
            command(marker, stamp_s)

        session.command, self.start_s = noted, self.desk.now_s

    async def start(self, *steps):
        write_protocol(self.data_dir, *steps)
        self.listen()
        await self.desk.ask("POST", "stage", protocol="pilot")

    async def stage(self):
        return await self.desk.ask("GET", "stage")

    async def report(self, what, page="a", **fields):
        key = (await self.stage())["screen"]["key"]
        return await self.desk.ask("POST", f"stage/{key}/{what}", page=page, **fields)

    async def show(self, seconds=0):
        await self.report("shown")
        self.desk.now_s += seconds

    async def see(self, seconds=0, **fields):
        key = (await self.stage())["screen"]["key"]  # first: the monitor may end a task itself
        await self.show(seconds)
        return await self.desk.ask("POST", f"stage/{key}/done", page="a", **fields)

    async def until(self, holds):
        async with asyncio.timeout(PATIENCE_S):
            while not holds(await self.stage()):
                await asyncio.sleep(0.05)

    async def reload(self):
        await self.desk.ask("POST", "screens/a/leave")

    async def restart(self):
        """A new session with the old one's state, which is what a resumed monitor has."""
        state = json.loads(json.dumps(self.desk.live.state))
        self.desk.live.begin(None)
        self.desk.live.state.update(state)
        self.listen()

    def phases(self):
        return [(p.name, *p.edges_s, p.completed) for p in epochs.phases(self.markers)]

    def trials(self):
        return [(trial.name, trial.completed) for trial in epochs.trials(self.markers)]

    def ratings(self):
        found = (*epochs.rated(self.markers), *epochs.workloads(self.markers))
        return [(*one.edges_s, next(iter(one.labels.values()))) for one in found]


@pytest.fixture
def visit(desk, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "SILENT_S", inf)  # these count real time
    monkeypatch.setattr(stage, "AWAY_S", inf)
    return Visit(desk, tmp_path)


async def test_a_rest_is_stored_with_its_date_and_a_poor_one_does_not_replace_it(visit, tmp_path):
    desk = visit.desk
    await desk.ask("POST", "session", id="P1", **AGREES)
    desk.wear(simulate(140, markers=[(0.0, Marker(event="note", text="on"))]))
    await visit.start('kind = "rest"\nclean_s = 60')
    await visit.show()
    await desk.wait(61)
    seen = await visit.stage()
    # The pulse takes some seconds to be trusted, and those do not count.
    assert seen["screen"]["kind"] == "rest" and 30 < seen["clean"]["pulse"] < 60
    await desk.wait(35)
    seen, good = await visit.stage(), desk.live.session.engine.person.baselines
    assert seen["screen"] is None and not seen["alerts"]
    assert 60 < seen["taken"]["wrist rest"]["seconds"] < 96 and seen["taken"]["eye rest"]["unix"]

    await visit.start('kind = "rest"\nclean_s = 60')
    for end in (visit.reload, lambda: visit.report("end")):
        await visit.show()
        await desk.wait(14)
        await end()
    await desk.wait(6)
    assert "no sensor gave 30 clean seconds" in (await visit.stage())["alerts"][0]
    assert epochs.rests(visit.markers) == []
    desk.live.finish()
    assert {"wrist", "eye"} <= good.keys()
    assert Profiles(tmp_path).load("P1").person.baselines == good


async def test_a_rest_replaces_only_the_baselines_that_it_names(desk):
    desk.wear(simulate(40, markers=[(0.0, Marker(event="baseline_start"))]))
    await desk.wait(30)
    desk.live.mark(Marker(event="baseline_end", baseline_for=["eye"]))
    await desk.wait(6)
    assert desk.live.session.engine.person.baselines.keys() == {"eye"}


async def test_stopped_grey_steps_leave_no_fit_and_no_grey(visit):
    await visit.start(GREYS)
    await visit.show()
    timeline = visit.desk.live.session.engine.timeline
    assert timeline.state.scene.brightness == 0
    await visit.desk.ask("DELETE", "stage")
    assert timeline.state.scene.brightness == 0.5
    assert (await visit.desk.ask("GET", "desk"))["calibration"]["light"] is None


async def test_grey_steps_start_again_if_the_page_was_reloaded(visit):
    await visit.start(GREYS)
    await visit.see(5)
    await visit.show(1)
    await visit.reload()
    assert (await visit.stage())["screen"]["brightness"] == 0


async def test_a_task_lasts_its_own_time_and_keeps_its_ratings_when_the_next_is_skipped(visit):
    await visit.start(task(more="stress_every_s = 15\ntlx = true"), task("next", "tlx = true"))
    await visit.see(50)
    await visit.see(15)
    await visit.see(2, answers={"stress": 4})
    await visit.see(15)
    await visit.see(7, answers={"stress": 9})
    await visit.see(30, answers=LOAD)
    await visit.see(1)
    await visit.show(3)
    assert (await visit.report("skip"))["outcome"] == "Pilot: finished."
    assert visit.phases() == [("sums", 50, 82, True), ("next", 120, 123, False)]
    assert visit.ratings() == [(50, 65, 4), (67, 82, 9), (50, 82, 7)]


async def test_a_task_that_is_ended_early_is_still_rated(visit):
    await visit.start(task(more="stress_every_s = 10"))
    await visit.see()
    await visit.show(4)
    await visit.report("end")
    assert (await visit.see(3, answers={"stress": 6}))["screen"] is None
    assert (visit.phases(), visit.ratings()) == ([("sums", 0, 4, True)], [(0, 4, 6)])


async def test_stopping_on_a_rating_ends_the_phase(visit):
    await visit.start(task(more="stress_every_s = 10"))
    await visit.see()
    await visit.see(10)
    await visit.show(2)
    await visit.desk.ask("DELETE", "stage")
    assert visit.phases() == [("sums", 0, 12, False)]


async def test_a_task_goes_on_through_a_reload(visit):
    await visit.start(task())
    await visit.see()
    await visit.show(22)
    await visit.reload()
    visit.desk.now_s += 3
    assert (await visit.stage())["screen"]["duration_s"] == 5
    await visit.see(5)
    assert visit.phases() == [("sums", 0, 30, True)]


async def test_a_paused_task_has_only_its_remaining_time_and_the_pause_is_in_no_phase(visit):
    await visit.start(task())
    await visit.see()
    await visit.show(10)
    await visit.desk.ask("POST", "stage/pause")
    await visit.show(100)
    assert (await visit.desk.ask("POST", "stage/resume"))["screen"]["duration_s"] == 20
    await visit.see(20)
    assert visit.phases() == [("sums", 0, 10, True), ("sums", 110, 130, True)]
    assert epochs.phases(visit.markers)[1].factors == {"resumed_at_s": 10}


async def test_with_no_page_a_task_ends_on_time_or_pauses_if_that_takes_long(visit, monkeypatch):
    await visit.start(task(), task("next"))
    await visit.see()
    await visit.show(30)
    await visit.until(lambda seen: seen["done"] == 2)
    await visit.see()
    await visit.show(12)
    monkeypatch.setattr(stage, "AWAY_S", 0.1)
    await visit.until(lambda _: visit.phases()[-1][2] < inf)
    assert visit.phases() == [("sums", 0, 30, True), ("next", 30, 42, True)]
    await visit.restart()
    assert (await visit.stage())["screen"]["duration_s"] == 18


async def test_a_task_that_is_given_up_in_a_pause_is_not_completed(visit):
    await visit.start(task())
    await visit.see()
    await visit.show(5)
    await visit.desk.ask("POST", "stage/pause")
    visit.desk.now_s += 60
    await visit.desk.ask("DELETE", "stage")
    assert visit.phases() == [("sums", 0, 5, False)]


async def test_after_a_restart_a_protocol_waits_where_it_was_and_its_ratings_keep_their_task(visit):
    await visit.start(task(more="tlx = true"), task("next"))
    await visit.see()
    await visit.see(30)
    await visit.restart()
    seen = await visit.stage()
    assert seen["paused"] and "sums, NASA-TLX" in seen["alerts"][0]
    await visit.desk.ask("POST", "stage/resume")
    assert (await visit.see(9, answers=LOAD))["screen"]["label"] == "next, instructions"
    assert (visit.phases(), visit.ratings()) == ([("sums", 8.99, 9, True)], [(8.99, 9, 7)])


async def test_a_restart_keeps_the_clips_order(visit, tmp_path):
    make_clips(tmp_path / "protocols" / "clips", 20)
    await visit.start(CLIPS)
    await visit.see(faults={})
    label = (await visit.see())["screen"]["label"]
    await visit.show(1)
    await visit.restart()
    await visit.desk.ask("POST", "stage/resume")
    assert (await visit.see())["screen"]["label"] == label


async def test_clips_that_were_broken_off_or_skipped_are_marked_and_not_rated(visit, tmp_path):
    make_clips(tmp_path / "protocols" / "clips", 2)
    await visit.start(CLIPS)
    await visit.see(faults={})
    await visit.see(1)
    await visit.show(1)
    await visit.reload()
    await visit.see(1)
    await visit.see(3)
    await visit.see(1, answers=FELT)
    await visit.see(1)
    await visit.show(1)
    assert (await visit.report("skip"))["screen"] is None
    assert visit.trials() == [("1", False), ("1", True), ("2", False)]
    assert set(visit.ratings()) == {(3, 6, 5)}


async def test_one_page_is_in_charge_until_it_is_relieved_or_falls_silent(visit, monkeypatch):
    await visit.start(GREYS)
    await visit.see(5)
    for what in ("shown", "done"):
        await visit.report(what, page="b")
    seen = await visit.desk.ask("GET", "stage?page=b")
    assert seen["elsewhere"] and seen["done"] == 1
    seen = await visit.desk.ask("POST", "screens/b")
    assert not seen["elsewhere"] and seen["done"] == 0

    monkeypatch.setattr(pages, "SILENT_S", 0.1)
    await visit.until(lambda seen: not seen["screen_open"])
    assert not (await visit.desk.ask("GET", "stage?page=a"))["elsewhere"]


async def test_a_rating_counts_once_and_only_on_its_scale(visit):
    await visit.start(task(more="stress_every_s = 15"))
    await visit.see()
    path = f"stage/{(await visit.see(15))['screen']['key']}/done"
    for wrong in ({"stress": 21}, {"stress": 1.5}, {"felt_valence": 3}):
        answer = await visit.desk.http.post(f"/api/{path}", json={"page": "a", "answers": wrong})
        assert answer.status_code == 400
    for _ in range(2):
        seen = await visit.desk.ask("POST", path, page="a", answers={"stress": 12})
    assert seen["screen"]["kind"] == "task"
    assert visit.ratings() == [(0, 15, 12)]


async def test_a_double_click_on_skip_skips_one_step(visit):
    await visit.start(*['kind = "instruction"\ntext = "Read."'] * 3)
    assert [(await visit.report("skip"))["done"] for _ in range(2)] == [1, 1]
    visit.desk.now_s += 1
    assert (await visit.report("skip"))["done"] == 2


async def test_a_clip_that_fails_is_named_and_the_rest_go_on_unless_they_fail_too(visit, tmp_path):
    make_clips(tmp_path / "protocols" / "clips", 3)
    await visit.start(CLIPS)
    await visit.see(faults={})
    name = (await visit.see())["screen"]["label"].split()[-1]
    seen = await visit.see(1, failed="is damaged")
    assert name in seen["alerts"][0] and not seen["paused"]
    await visit.see()
    seen = await visit.report("done", failed="is damaged")
    assert seen["paused"] and seen["screen"]["label"] == "Trial 3, cross"
    assert visit.trials() == [("1", False)]


async def test_with_no_session_a_protocol_and_a_note_are_refused(desk):
    desk.live.finish()
    for path, body in (("stage", {"protocol": "rest"}), ("markers", {"event": "note"})):
        answer = await desk.http.post(f"/api/{path}", json=body)
        assert answer.status_code == 400 and "No session" in answer.text


async def test_finishing_ends_the_open_task_and_never_a_later_session(visit):
    desk = visit.desk
    first = (await desk.ask("POST", "session", id="P1", **AGREES))["session"]
    await visit.start(task())
    await visit.see()
    await visit.show(4)
    await desk.ask("POST", "session", id="P2", **AGREES, ends=first)
    assert visit.phases() == [("sums", 0, 4, False)]
    for answer in (
        await desk.http.delete(f"/api/session?ends={first}"),
        await desk.http.post("/api/session", json={"id": "P3", **AGREES, "ends": first}),
    ):
        assert answer.status_code == 400 and "That of P2 goes on" in answer.text
    assert desk.live.session.profile.id == "P2"


async def test_the_next_participant_does_not_inherit_a_protocol(desk):
    await desk.ask("POST", "stage", protocol="stress-tasks")
    desk.live.begin(None)
    assert (await desk.ask("GET", "stage"))["screen"] is None


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ('text = "Read."', "step 2 needs a kind, one of: instruction, rest"),
        ('kind = "clip"', "step 2 needs a kind"),
        ('kind = "Rest"', r"step 2 \(rest\): clean_s: this is needed"),
    ],
)
def test_a_fault_names_its_step_as_people_count(tmp_path, step, words):
    write_protocol(tmp_path, task(), step)
    with pytest.raises(MonitorError, match=words):
        load_protocol(tmp_path, "pilot")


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
