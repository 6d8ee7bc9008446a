"""The client, and plain MQTT senders, against a real monitor on mosquitto."""

import json

import pytest

import monitor
from monitor.errors import MarkerRefused, Unreachable
from tests.running import PATIENCE_S, Monitor, Mosquitto, Subscriber, publish, wait_for


def test_two_clients_hear_their_own_refusals_and_outlast_a_killed_monitor(tmp_path, free_port):
    port, topic = free_port(), "affect/v1/lab/context"
    options = ("--mqtt", f"mqtt://127.0.0.1:{port}", "--station", "lab")
    with (
        Mosquitto(port) as broker,
        Subscriber(port, topic=f"{topic}/reply") as replies,
        Monitor("run", tmp_path, *options) as first,
        monitor.connect(broker.url, "lab", timeout_s=PATIENCE_S) as agent,
        monitor.connect(f"127.0.0.1:{first.port}", timeout_s=PATIENCE_S) as experiment,
    ):
        publish(port, topic, '{"event": "note"}')
        publish(port, topic, '{"event": "baseline_start"}')
        ((_, text),) = wait_for(lambda: replies.received)
        assert json.loads(text)["marker"] == '{"event": "baseline_start"}'
        with pytest.raises(MarkerRefused, match="allow_profile_changes"):
            agent.mark("rating", felt_valence=9)
        with pytest.raises(MarkerRefused, match="longer than"):
            agent.mark("note", text="x" * 20_000)
        with pytest.raises(MarkerRefused, match=r"in part.*brightness"):
            agent.mark("note", brightness=7)
        experiment.mark("rating", felt_valence=9)
        agent.mark("context", emotion="happy")
        streams = [client.estimates("perceived") for client in (agent, experiment)]
        assert [next(stream)["valence_label"] for stream in streams] == ["positive"] * 2

        first.kill()
        wait_for(lambda: not (agent.status or experiment.status))
        assert agent.latest("perceived") is experiment.latest("perceived") is None
        with pytest.raises(Unreachable):
            agent.mark("note")
        with Monitor("run", tmp_path, *options, "--port", first.port) as second:
            # Known again only because the agent's client has repeated its context.
            assert [next(stream)["valence_label"] for stream in streams] == ["positive"] * 2
            second.stop()
    assert not any(b"reply_id" in path.read_bytes() for path in tmp_path.rglob("*.xdf"))
