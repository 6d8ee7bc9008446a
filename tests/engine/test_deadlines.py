from math import inf

import numpy as np
import pytest

from monitor.engine.deadlines import PREPARE_S
from monitor.engine.lanes import WAIT_S
from monitor.live.demo.simulated import simulate
from tests.engine.driving import by_role, new_engine, of

SIGNALS = by_role(simulate(30, eye_rate_hz=100))


def fed(until_s, **until_by_role):
    engine = new_engine()
    for role, (t, values) in SIGNALS.items():
        sent = t < until_by_role.get(role, until_s)
        engine.push(role, t[sent], values[sent])
    list(engine.advance(until_s))
    return engine


def test_the_eye_is_needed_one_sample_before_the_next_second():
    assert fed(10.5).deadlines.needed_at("pupil") == pytest.approx(10.99, abs=0.001)


def test_the_skin_is_needed_only_for_stress_since_the_other_kinds_read_it_earlier():
    assert fed(11.5).deadlines.needed_at("eda") == pytest.approx(14.745)


def test_a_role_whose_samples_have_all_come_is_not_needed():
    assert fed(10.5, pupil=20).deadlines.needed_at("pupil") == inf


def test_the_engine_wakes_just_before_a_second_and_then_waits_for_a_stalled_eye():
    engine = fed(10.5)
    assert engine.deadlines.next_due_s() == pytest.approx(11 - PREPARE_S)
    assert not list(engine.advance(11 - PREPARE_S))
    assert not of(engine.advance(11), "signals")
    due_s = engine.deadlines.next_due_s()
    assert due_s == pytest.approx(11 + WAIT_S["eye"])
    assert not of(engine.advance(due_s - 0.001), "signals")
    assert of(engine.advance(due_s), "signals", t=11)


def test_waking_only_when_due_gives_every_message_as_soon_as_polling_does():
    def first_seen(next_time):
        engine, now_s, seen = fed(10.5), 10.5, {}
        while (now_s := next_time(engine, now_s)) < 17.5:
            seen |= {(m["kind"], m["t"]): now_s for m in engine.advance(now_s)}
        return seen

    polled = first_seen(lambda _, now_s: now_s + 0.005)
    woken = first_seen(lambda engine, now_s: max(engine.deadlines.next_due_s(), now_s + 0.001))
    assert woken.keys() == polled.keys() and ("stress", 15) in woken
    assert np.max([woken[key] - polled[key] for key in polled]) < 0.002
