"""Twenty stations, each a whole `demo`, on one mosquitto: what is lost, and what does it cost?"""

import socket
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.measure import Row, show
from tests.running import Monitor, Mosquitto, Subscriber, wait_for

STATIONS, MEASURE_S = 20, 30
KINDS = ("stress", "felt", "perceived", "signals")


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def _missing(agent: Subscriber, stations: dict[str, Monitor], after_unix: float) -> int:
    """Of the estimates that the stations' websockets gave, those that the broker's client lacks."""
    heard = {text for _, text in agent.received}
    return sum(
        frame not in heard
        for station in stations.values()
        for frame, message in zip(station.frames, station.messages, strict=False)
        if message["kind"] in KINDS and after_unix < message["unix"] < after_unix + MEASURE_S
    )


def rows() -> list[Row]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker, agent = stack.enter_context(Mosquitto(port)), stack.enter_context(Subscriber(port))
        stations = {}
        for name in (f"s{i}" for i in range(STATIONS)):
            options = ("--mqtt", broker.url, "--station", name, "--duration", 600)
            stations[name] = stack.enter_context(Monitor("demo", folder / name, *options))
        wait_for(lambda: all(agent.of("felt", station=name) for name in stations))
        monitors = [psutil.Process(station.process.pid) for station in stations.values()]
        brokers = [psutil.Process(broker.process.pid)]
        before, began, count = (_cpu_s(monitors), _cpu_s(brokers)), time.time(), len(agent.received)
        time.sleep(MEASURE_S)
        each = MEASURE_S * STATIONS
        sent = agent.received[count:]
        found = [
            Row("A simulated station", "% of a core", 100 * (_cpu_s(monitors) - before[0]) / each),
            Row("Its memory", "MB", max(m.memory_info().rss for m in monitors) / 2**20),
            Row(
                "Its share of the broker", "% of a core", 100 * (_cpu_s(brokers) - before[1]) / each
            ),
            Row("Its traffic", "kB/s", sum(len(a + b) for a, b in sent) / each / 1000),
        ]
        time.sleep(4)
        return [*found, Row(f"Lost of {len(sent)}", "messages", _missing(agent, stations, began))]


if __name__ == "__main__":
    show(rows())
