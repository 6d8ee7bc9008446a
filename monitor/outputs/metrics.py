"""Prometheus metrics. They tell how the monitor is doing, never how the participant is."""

from collections.abc import Iterator
from typing import Protocol

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from monitor.contract.roles import SIGNALS
from monitor.outputs.hub import Hub
from monitor.outputs.publisher import Publisher


class Watched(Protocol):
    """What the metrics need of a live run or a playback."""

    local: Hub
    publisher: Publisher

    def problems(self) -> list[str]: ...


class _Collector(Collector):
    def __init__(self, monitor: Watched) -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        monitor = self._monitor
        messages = CounterMetricFamily(
            "affect_messages", "Messages given.", labels=["kind", "state"]
        )
        for labels, count in sorted(monitor.local.counts.items()):
            messages.add_metric(labels, count)
        yield messages
        status = monitor.local.latest.get("status", {})
        sensors = GaugeMetricFamily("affect_sensor", "1 for its state.", labels=["sensor", "state"])
        for sensor in SIGNALS:
            for state in ("good", "poor", "silent", "absent"):
                sensors.add_metric([sensor, state], status.get(sensor) == state)
        yield sensors
        failed = status.get("recording") == "failed"
        yield GaugeMetricFamily("affect_recording_failed", "1 while the disk refuses.", failed)
        connected = monitor.publisher.mqtt.connected
        yield GaugeMetricFamily("affect_broker_connected", "1 if so.", connected)
        yield GaugeMetricFamily(
            "affect_problems", "Shown to the operator.", len(monitor.problems())
        )


def render(monitor: Watched) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Collector(monitor))
    ProcessCollector(registry=registry)
    return generate_latest(registry)
