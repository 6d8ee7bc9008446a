"""The link through an MQTT broker, to one station of those that share it."""

import json
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from monitor.contract.messages import REPLIES, topic
from monitor.errors import MarkerRefused, MonitorError, Unreachable
from monitor.outputs.client.inbox import Inbox
from monitor.outputs.client.link import ANSWER_S
from monitor.outputs.mqtt.address import PASSWORD_VARIABLE, USERNAME_VARIABLE, parse_address

KEEPALIVE_S = 5


class BrokerLink:
    def __init__(self, url: str, station: str, ca_file: Path | None, inbox: Inbox) -> None:
        if not station or set(station) & set("/+#"):
            raise MonitorError(f'"{station}" is not the name of a station.')
        broker = parse_address(url, ca_file)
        self.address, self.denied = str(broker), False
        self._station, self._inbox = station, inbox
        self._awaited: dict[str, SimpleQueue[dict[str, Any]]] = {}  # by `reply_id`
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            client.tls_set_context(broker.tls)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_disconnect = client.on_connect_fail = self._on_loss
        client.reconnect_delay_set(1, 1)
        self._on_loss()
        client.connect_async(broker.host, broker.port, KEEPALIVE_S)
        client.loop_start()

    def send(self, marker: dict[str, object]) -> str:
        reply_id = secrets.token_hex(8)
        replies = self._awaited[reply_id] = SimpleQueue()
        try:
            text = json.dumps({"reply_id": reply_id} | marker)
            self._client.publish(topic(self._station, "context"), text)
            reply = replies.get(timeout=ANSWER_S)
        except Empty:
            raise Unreachable(
                f'The station "{self._station}" at {self.address} did not answer a marker.',
                "The broker must let this user write to its `context`.",
            ) from None
        finally:
            del self._awaited[reply_id]
        if not reply["accepted"]:
            raise MarkerRefused(reply["reason"])
        return reply["reason"]

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(self, client: Client, _: Any, __: Any, answer: ReasonCode, ___: Any) -> None:
        if answer.is_failure:
            self._inbox.lose(f"{answer}. Check {USERNAME_VARIABLE} and {PASSWORD_VARIABLE}.")
        else:
            self._inbox.lose(f'The broker answers, but no station "{self._station}" is on it.')
            if isinstance(sock := client.socket(), socket.socket):
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.subscribe([(topic(self._station, kind), 0) for kind in ("+", REPLIES)])
        self.denied = answer.is_failure

    def _on_loss(self, *_: Any) -> None:
        if not self.denied:
            trust = ", or its certificate needs `ca_file`" * self.address.startswith("mqtts")
            self._inbox.lose(f"The broker does not answer{trust}.")

    def _on_message(self, _: Client, __: Any, received: MQTTMessage) -> None:
        # Anyone on the broker may have written this, and a fault would end paho's thread.
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            message = json.loads(received.payload)
            if received.topic == topic(self._station, REPLIES):
                self._awaited[message["reply_id"]].put(message)
            elif received.topic == topic(self._station, message["kind"]):
                self._inbox.take(message)
