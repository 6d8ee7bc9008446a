import asyncio
import subprocess
import sys
import threading
import time
from typing import get_args

import pytest

from monitor.contract.kinds import KINDS
from monitor.outputs.client.clients import Kind
from monitor.outputs.client.inbox import LATE_IN_A_ROW, Estimates, Inbox

SHARING = {"kind": "status", "online": True, "recording": "on"}


def stress(seq, age_s=0):
    return {"kind": "stress", "seq": seq, "unix": time.time() - age_s, "valid_for_s": 100}


@pytest.fixture
def inbox():
    began = []
    inbox = Inbox(lambda: began.append(True))
    inbox.began = began
    inbox.take(SHARING)
    return inbox


def everything(inbox, give_up_s=60):
    return Estimates(inbox, lambda message: True, give_up_s)


def test_what_is_stale_on_arrival_or_goes_stale_unread_is_skipped(inbox, monkeypatch):
    stream = everything(inbox)
    for seq, age_s in enumerate((101, 95, 0)):
        inbox.take(stress(seq, age_s))
    later = time.time() + 10
    monkeypatch.setattr(time, "time", lambda: later)
    assert next(stream)["seq"] == 2


def test_a_clock_that_is_behind_does_not_prolong_an_estimate(inbox):
    inbox.take(stress(0, age_s=-3600))
    assert inbox.newest("stress").until_unix <= time.time() + 100


def test_a_clock_that_is_ahead_is_named_once(inbox, caplog):
    for seq in range(3 * LATE_IN_A_ROW):
        inbox.take(stress(seq, age_s=3600))
    assert caplog.text.count("clock") == 1


@pytest.mark.parametrize(
    "news",
    [{"kind": "status", "online": False}, {"kind": "status", "online": True}, stress(0)],
    ids=["the monitor stops", "the session ends", "the next recording begins"],
)
def test_the_last_persons_estimates_are_dropped_when(inbox, news):
    inbox.take(stress(7) | {"kind": "felt"})
    inbox.take(stress(7))
    inbox.take(news)
    assert inbox.newest("felt") is None
    assert [heard.message for heard in inbox.after(0)] == [news] * (news["kind"] == "stress")


def test_a_new_recording_is_noticed_but_a_change_of_sensors_is_none(inbox):
    for message in (SHARING | {"eda": "good"}, stress(7), stress(8)):
        inbox.take(message)
    assert len(inbox.began) == 1
    inbox.take(stress(0))
    inbox.lose("")
    inbox.take(SHARING)
    assert len(inbox.began) == 3


def test_streams_begin_when_they_are_made_and_do_not_take_from_each_other(inbox):
    inbox.take(stress(0))
    first, second = everything(inbox), everything(inbox)
    threading.Timer(0.01, inbox.take, [stress(1)]).start()
    assert asyncio.run(anext(first))["seq"] == next(second)["seq"] == 1


def test_a_stream_ends_when_the_client_closes_or_the_monitor_stays_away(inbox):
    inbox.lose("")
    assert list(everything(inbox, give_up_s=0)) == []
    threading.Timer(0.01, inbox.close).start()
    assert list(everything(inbox)) == []


def test_the_client_knows_every_kind():
    assert set(get_args(Kind)) == set(KINDS)


def test_the_client_imports_no_numpy():
    code = "import sys, monitor.outputs.client.{}; assert not {} & sys.modules.keys()"
    script = [code.format("clients", {"numpy", "pydantic"}), code.format("broker", {"numpy"})]
    script.insert(1, code.format("web", {"numpy", "pydantic"}))
    subprocess.run([sys.executable, "-c", "\n".join(script)], check=True)
