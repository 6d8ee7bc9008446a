"""The link through the monitor's web server: `/ws` for estimates, and a request for each marker."""

import json
import logging
import os
import threading
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect
from websockets.sync.connection import Connection

from monitor.errors import MarkerRefused, MonitorError, Unreachable
from monitor.outputs.client.inbox import Inbox
from monitor.outputs.client.link import ANSWER_S, RETRY_S

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
TOKEN_VARIABLE = "AFFECT_MONITOR_TOKEN"
PING_S = 5.0  # a monitor that misses a ping for so long counts as away
_QUIET = logging.Logger("websockets", logging.CRITICAL)  # a lost link is no error here


class WebLink:
    def __init__(self, address: str | None, station: str | None, inbox: Inbox) -> None:
        url = urlsplit(address or DEFAULT_ADDRESS)
        self._secure = url.scheme in ("https", "wss")
        self._host = url.netloc.rpartition("@")[2]
        self.address, self.denied = f"http{'s' * self._secure}://{self._host}", False
        # This computer's token goes to no monitor but this computer's.
        own_token = "" if address else os.environ.get(TOKEN_VARIABLE, "")
        token = parse_qs(url.query).get("token", [own_token])[0]
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._station, self._inbox = station, inbox
        self._socket: Connection | None = None
        self._closing = threading.Event()
        threading.Thread(target=self._stay_connected, name="affect-monitor", daemon=True).start()

    def send(self, marker: dict[str, object]) -> str:
        try:
            status, text = self._request("POST", "/api/markers", json.dumps(marker).encode())
        except (OSError, HTTPException) as error:
            raise Unreachable(f"The monitor at {self.address} did not answer: {error}.") from None
        if status == HTTPStatus.NOT_FOUND:
            raise MarkerRefused("A replay takes no markers.")
        if status != HTTPStatus.OK:
            raise MarkerRefused(text)
        return json.loads(text)["left_out"] or ""

    def close(self) -> None:
        self._closing.set()
        if self._socket:
            self._socket.close()

    def _stay_connected(self) -> None:
        while not self._closing.is_set():
            problem, denied = "Start `affect-monitor run` or `demo`, or give its address.", False
            try:
                with suppress(OSError, HTTPException, WebSocketException):
                    self._listen(self._state())
            except MonitorError as error:
                problem, denied = str(error), True
            self._inbox.lose(problem)
            self.denied = denied
            self._closing.wait(RETRY_S)

    def _state(self) -> dict[str, Any]:
        """The newest message of each kind. Unlike `/ws`, this route says why it refuses."""
        status, text = self._request("GET", "/api/state")
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise MonitorError(text[:200])
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR:  # a proxy's word for a monitor that is away
            raise HTTPException
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            if all(message["kind"] == kind for kind, message in json.loads(text).items()):
                return json.loads(text)
        raise MonitorError("Another program has that port.")

    def _listen(self, state: dict[str, Any]) -> None:
        with connect(
            f"ws{'s' * self._secure}://{self._host}/ws",
            additional_headers=self._headers,
            proxy=None,
            open_timeout=ANSWER_S,
            ping_interval=PING_S,
            ping_timeout=PING_S,
            close_timeout=RETRY_S,
            logger=_QUIET,
        ) as socket:
            self._socket = socket
            for kind in state.keys() - {"status"}:  # the status comes first on the socket
                self._take(state[kind])
            while not self._closing.is_set():
                self._take(json.loads(socket.recv()))

    def _take(self, message: dict[str, Any]) -> None:
        if self._station not in (None, message["station"]):
            raise MonitorError(
                f'That is the station "{message["station"]}", not "{self._station}".',
                "Give the address of the other's dashboard, or of their broker.",
            )
        self._inbox.take(message)

    def _request(self, method: str, path: str, body: bytes | None = None) -> tuple[int, str]:
        kind = HTTPSConnection if self._secure else HTTPConnection
        with closing(kind(self._host, timeout=ANSWER_S)) as connection:
            connection.request(method, path, body, self._headers)
            answer = connection.getresponse()
            return answer.status, answer.read().decode(errors="replace")
