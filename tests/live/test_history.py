import tracemalloc

from monitor.config.study import Study
from monitor.contract.markers import Marker
from monitor.contract.messages import encode
from monitor.engine.engine import Engine
from monitor.live.history import LIVE_REACH_S, History


def add(history, t):
    message = {"kind": "signals", "t": t, "hr_bpm": 60.0}
    history.add_message(message, encode(message))


def test_messages_come_back_in_order_across_pages_even_if_they_came_late():
    history = History(live=False)
    for t in (59.0, 61.0, 60.0, 58.5, 130.0):
        add(history, t)
    assert [message["t"] for message in history.messages(58.5, 130)] == [59, 60, 61, 130]


def test_a_trial_without_an_end_lasts_until_the_next():
    history = History(live=False)
    history.add_marker(1.0, Marker(event="trial_start", trial="a"))
    history.add_marker(5.0, Marker(event="trial_start", trial="b", emotion="sad"))
    history.add_marker(7.0, Marker(event="trial_end"))
    assert [(e.label, e.until_s) for e in history.events(4, 9)] == [("a", 5), ("b sad", 7)]


def test_a_live_history_stops_growing():
    history, engine, used = History(live=True), Engine([], Study()), []
    tracemalloc.start()
    for t in range(0, 4 * int(LIVE_REACH_S), 10):
        add(history, float(t))
        history.add_marker(t, Marker(event="note", text=f"note {t}"))
        if t % 600 == 0:
            engine.now_s = t
            history.collect(engine)
            used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] < 1.1 * used[len(used) // 2]
    assert history.messages(0, LIVE_REACH_S) == [] and history.messages(t - 10, t)
