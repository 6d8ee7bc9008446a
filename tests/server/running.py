"""The monitor for the server's tests: as a process of its own, or in the test's event loop."""

import asyncio
import socket
from contextlib import asynccontextmanager, contextmanager

import httpx

from monitor.config.study import Study
from monitor.live.demo.rehearsal import arrivals
from monitor.live.shell import Live
from monitor.server.app import serve
from tests.running import PATIENCE_S, Monitor

AGREES = {"recording": True, "face": True, "video": False, "feed": True}


@contextmanager
def serving(command, data_dir, *options, **process):
    """A `Monitor` with its `url` and an `http` client. It must end in good order."""
    with Monitor(command, data_dir, *options, **process) as monitor:
        monitor.url = f"http://127.0.0.1:{monitor.port}"
        with httpx.Client(base_url=monitor.url, timeout=PATIENCE_S, trust_env=False) as client:
            monitor.http = client
            yield monitor
        monitor.stop()


class Desk:
    """A real `Live` behind the real server, on a clock that the test moves."""

    def __init__(self, live, sock, http):
        self.live, self.sock, self.http = live, sock, http
        self.port = sock.getsockname()[1]
        self.now_s = 1000.0
        self._steps = iter(())
        live.clock = lambda: self.now_s
        live.begin(None)

    def wear(self, recording):
        self._steps = arrivals(recording, 3600, 1.0, self.now_s)
        self._take_step()

    async def wait(self, seconds):
        for _ in range(seconds):
            self._take_step()
            self.live.refresh()
            await asyncio.sleep(0)

    def _take_step(self):
        self.now_s, events = next(self._steps)
        for event in events:
            self.live.take(event)

    async def ask(self, method, path, **body):
        answer = await self.http.request(method, f"/api/{path}", json=body or None)
        assert answer.is_success, answer.text
        return answer.json()


@asynccontextmanager
async def desk_in(data_dir, **settings):
    study = Study(data_dir=data_dir, mqtt={"embedded_port": 0}, **settings)
    live, stop = Live(study, None), asyncio.Event()
    with socket.create_server(("127.0.0.1", 0)) as sock:
        url = f"http://127.0.0.1:{sock.getsockname()[1]}"
        async with httpx.AsyncClient(base_url=url, timeout=PATIENCE_S, trust_env=False) as http:
            desk = Desk(live, sock, http)
            server = asyncio.create_task(serve(live, sock, stop))
            try:
                yield desk
            finally:
                stop.set()
                await server
                live.finish()
