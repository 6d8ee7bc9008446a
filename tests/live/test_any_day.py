"""Random days at a station. Afterwards, the data folder and the feed hold only what they may."""

import inspect
import random

import pytest

from monitor.contract.markers import Marker
from monitor.engine.person import Person
from monitor.errors import MonitorError
from monitor.replays.job import ReplayJob
from monitor.replays.opening import open_visit
from monitor.store.profiles import Profiles
from monitor.store.withdrawal import find_holdings, forget
from tests.live.station import SKIN, UNITS, add, forget_beside, stamps_in, traces_of

pytestmark = pytest.mark.anyio
PEOPLE = ("Alma", "Bertram", "Cosima")
SCOPES = ("recording", "face", "feed")
ACTS = ("enrol", "refuse", "finish", "crash", "forget", *["start"] * 3, *["export"] * 2)


class Day:
    """Does things to a monitor, and keeps its own account of what each person allowed."""

    def __init__(self, seed, station, data_dir):
        self.random, self.station, self.data_dir = random.Random(seed), station, data_dir
        self.answers, self.seated = {}, None
        self.allowed = {}  # by stream and stamp: in whose folder that sample may lie
        self.owed = set()  # the samples that must be there
        self.exported = {}  # by folder: whose tables it has
        add(data_dir, "Bystander")
        self.monitor = station()

    def enrol(self):
        name = self.random.choice(PEOPLE)
        self.answers[name] = {scope: self.random.random() < 0.75 for scope in SCOPES}
        add(self.data_dir, name, room_lux=300, **self.answers[name])
        return name

    def refuse(self):
        if self.seated:
            self.answers[self.seated][scope := self.random.choice(SCOPES)] = False
            add(self.data_dir, self.seated, **{scope: False})

    def start(self):
        self.seated = self.enrol()
        self.monitor.live.begin(Profiles(self.data_dir).load(self.seated))

    def finish(self):
        self.monitor.live.finish()
        self.seated = None

    def crash(self):
        self.monitor.crash()
        self.monitor = self.station(now_s=self.monitor.now_s)

    def stall(self):
        self.note(self.monitor.measure(self.random.choice([0.5, 20])))

    def export(self):
        """Whole, or with the person forgotten while it runs."""
        closed = set(self.data_dir.glob("recordings/*/*.xdf")) - {self.monitor.live.session.path}
        if not (paths := [path for path in sorted(closed) if stamps_in(path)]):
            return
        path, study = self.random.choice(paths), self.monitor.live.study
        name, out = path.parent.name, self.data_dir / "exports" / self.random.choice("ab")
        job, visit = ReplayJob(study, None, None, out, False), open_visit([path], study)
        if name == self.seated or self.random.random() < 0.6:
            job.run(visit, "visit", out)
            self.exported[out] = name
            return

        def interrupted(steps, *_):
            for step in steps:
                forget(study, find_holdings(study, name))
                yield step

        with pytest.raises(MonitorError, match="forgotten"):
            job.run(visit, "visit", out, progress=interrupted)
        self.exported.pop(out, None)  # its tables were being replaced, so they may go or stay
        self.forgot(name)

    async def forget(self):
        if self.answers:
            name = self.random.choice(sorted(self.answers))
            await forget_beside(self.monitor, name)
            self.forgot(name)

    def forgot(self, name):
        del self.answers[name]
        self.seated = None if self.seated == name else self.seated
        self.allowed = {key: who for key, who in self.allowed.items() if who != name}
        self.owed &= self.allowed.keys()
        for out in [out for out, who in self.exported.items() if who == name]:
            assert not list(out.glob("*.csv"))
            del self.exported[out]

    def may(self, scope):
        return bool(self.seated) and self.answers[self.seated][scope]

    def note(self, stamps):
        streams = [SKIN, UNITS][: self.may("recording") * (1 + self.may("face"))]
        new = {(stream, stamp): self.seated for stream in streams for stamp in stamps}
        self.allowed |= new
        return new

    async def step(self):
        if self.random.random() < 0.3:
            self.stall()
        if inspect.isawaitable(outcome := getattr(self, self.random.choice(ACTS))()):
            await outcome
        self.monitor.live.tend()
        self.monitor.fed.clear()
        self.monitor.live.mark(Marker(event="rating", emotion="sad", felt_valence=2))
        self.owed |= self.note(self.monitor.wait(2)).keys()
        assert self.monitor.who == self.seated
        assert self.may("feed") or not self.monitor.fed
        for name in set(PEOPLE) - self.answers.keys():
            assert not traces_of(name, self.data_dir)
        for name, answers in self.answers.items():
            assert answers["recording"] or Profiles(self.data_dir).load(name).person == Person()


@pytest.mark.parametrize("seed", range(4))
async def test_only_what_was_allowed_is_kept_and_none_of_that_is_lost(station, tmp_path, seed):
    day = Day(seed, station, tmp_path)
    for _ in range(30):
        await day.step()
    day.monitor.stop()
    found = {
        (stream, stamp): path.parent.name
        for path in tmp_path.glob("recordings/*/*.xdf")
        if path.stat().st_size
        for stream in (SKIN, UNITS)
        for stamp in stamps_in(path, stream)
    }
    assert found.items() <= day.allowed.items()
    assert day.owed <= found.keys()
    assert all((out / "signals.csv").exists() for out in day.exported)
