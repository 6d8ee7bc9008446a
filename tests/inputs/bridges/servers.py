"""Imitations of the two vendors' TCP servers. Both split their lines and write decimal commas."""

import random
import re
import socket
import socketserver
import threading
import time
from contextlib import suppress


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), None)
        self.port = self.server_address[1]
        self.heard, self.connections = [], []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.hang_up()
        self.server_close()

    def hang_up(self):
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def finish_request(self, connection, _):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connections.append(connection)
        cuts = random.Random(0)

        def say(line):
            data = re.sub(r"(?<=\d)\.(?=\d)", ",", line).encode() + b"\r\n"
            cut = cuts.randrange(1, len(data))
            connection.sendall(data[:cut])
            time.sleep(0.0005)
            connection.sendall(data[cut:])

        with suppress(OSError), connection.makefile() as commands:
            for command in commands:
                self.heard.append(command.strip())
                self.answer(command.strip(), say)


def _ticks(rate_hz):
    began = time.monotonic()
    for n in range(1_000_000):
        time.sleep(max(0, began + n / rate_hz - time.monotonic()))
        yield n


class E4Server(_Server):
    devices = ("9ff167",)

    def answer(self, command, say):
        verb, *words = command.split()
        if verb == "device_list":
            listed = "".join(f" | {device} Empatica_E4" for device in self.devices)
            say(f"R device_list {len(self.devices)}{listed}")
        elif command == "device_subscribe bat ON":
            say("R device_subscribe bat ERR not supported")
        elif verb == "device_subscribe":
            say(f"R device_subscribe {words[0]} OK")
        elif verb == "pause":
            say(f"R {command}")
        else:
            say(f"R {verb} OK")
        if command == "pause OFF":
            self._stream(say)

    def _stream(self, say):
        began = time.time()
        for n in _ticks(64):
            unix = f"{began + n / 64:.6f}"
            say(f"E4_Bvp {unix} {n + 0.5}")
            if n % 2 == 0:
                say(f"E4_Acc {unix} 16 -32 64")
            if n % 16 == 0:
                say(f"E4_Gsr {unix} 1.25")
                say(f"E4_Temp {unix} 33.5")
                say(f"E4_Ibi {unix} 0.75")
            if n == 20:
                say("R connection re-established to device 9ff167")


class GazepointServer(_Server):
    """Sends `records` (fields by name) round and round, at 60 Hz, once DATA is switched on."""

    records = (
        {"BPOGX": -0.06829, "BPOGY": 0.5, "BPOGV": 1, "LPMM": 3.25, "LPMMV": 1, "RPMM": 3.5}
        | {"RPMMV": 1, "GSR": 400000, "GSRV": 1, "HR": 71.5, "HRV": 1},
    )

    def answer(self, command, say):
        say(command.replace("SET", "ACK", 1))
        if "ENABLE_SEND_DATA" in command:
            for n in _ticks(60):
                fields = {**self.records[n % len(self.records)], "CNT": n}
                fields["TIME"] = f"{700 + n / 60:.5f}"
                say(
                    "<REC " + "".join(f'{name}="{value}" ' for name, value in fields.items()) + "/>"
                )
