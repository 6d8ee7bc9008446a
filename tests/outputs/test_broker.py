import socket
import subprocess
import sys

from tests.running import Process, Subscriber, publish, wait_for

CONNECT = b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x3c\x00\x01a"
ACCEPTED, PING, PONG = b"\x20\x02\x00\x00", b"\xc0\x00", b"\xd0\x00"


def test_a_retained_message_goes_to_subscribers_and_to_nobody_else(free_port):
    port = free_port()
    command = (sys.executable, "-m", "monitor.outputs.mqtt.broker", port)
    with Process(*command, stdin=subprocess.PIPE), Subscriber(port) as first:
        publish(port, "affect/x", "kept", "-r", "-q", 1)
        wait_for(lambda: first.received)
        with Subscriber(port) as later:
            assert wait_for(lambda: later.received) == [["affect/x", "kept"]]
        with socket.create_connection(("127.0.0.1", port)) as client, client.makefile("rb") as said:
            client.sendall(CONNECT)
            assert said.read(4) == ACCEPTED
            for _ in range(2):
                client.sendall(PING)
                assert said.read(2) == PONG
