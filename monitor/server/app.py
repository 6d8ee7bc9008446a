"""The web server: the feed's routes, the dashboard's, and uvicorn inside the caller's loop."""

import asyncio
import logging
import mimetypes
import socket
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from monitor.config.study import Study
from monitor.live.protocols.stage import Presenter
from monitor.live.shell import Live
from monitor.replays.playback import Playback
from monitor.server.desk import desk_routes
from monitor.server.feed import feed_routes
from monitor.server.guard import MAX_BODY_BYTES, Guard, token_for
from monitor.server.playback import playback_routes
from monitor.server.recordings import recording_routes
from monitor.server.replies import explain_errors
from monitor.server.stage_routes import stage_routes
from monitor.server.viewer import Viewer, viewer_routes

STATIC = Path(__file__).parent / "static"
GOODBYE_S = 0.15  # after this, connections that have not closed are cut


def dashboard_url(study: Study, port: int) -> str:
    host, token = study.server.host, token_for(study.server.host)
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return (
        f"http://{f'[{host}]' if ':' in host else host}:{port}/{f'?token={token}' if token else ''}"
    )


def build_app(monitor: Live | Playback, viewer: Viewer) -> FastAPI:
    """Build the web app. Every handler is async, so that it runs in the monitor's own thread."""
    # The pages that FastAPI generates would load scripts from the internet.
    app = FastAPI(openapi_url=None)
    explain_errors(app)
    app.include_router(feed_routes(monitor))
    app.include_router(viewer_routes(viewer), prefix="/api")
    app.include_router(recording_routes(viewer), prefix="/api")
    if isinstance(monitor, Live):
        stage = Presenter(monitor)
        app.include_router(desk_routes(monitor, stage, viewer), prefix="/api")
        app.include_router(stage_routes(monitor, stage), prefix="/api")
    else:
        app.include_router(playback_routes(monitor), prefix="/api")

    @app.get("/")
    async def dashboard() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/participant")
    async def participant() -> FileResponse:
        return FileResponse(STATIC / "participant.html")

    # Windows' registry may call scripts plain text, and browsers then refuse them.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


class _Server(uvicorn.Server):
    """uvicorn's server, but it leaves signals to the caller, and sleeps instead of polling."""

    def __init__(self, config: uvicorn.Config, stop: asyncio.Event) -> None:
        super().__init__(config)
        self._stop = stop

    def capture_signals(self) -> Any:
        return nullcontext()

    async def main_loop(self) -> None:
        await self._stop.wait()
        asyncio.get_running_loop().call_later(GOODBYE_S, self._cut_connections)

    def _cut_connections(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


async def serve(monitor: Live | Playback, sock: socket.socket, stop: asyncio.Event) -> None:
    # asyncio sets this only on sockets that it made. Without it a message can wait 40 ms.
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    settings, viewer = monitor.study.server, Viewer(monitor)
    config = uvicorn.Config(
        Guard(build_app(monitor, viewer), settings.host, settings.origins),
        ws="websockets-sansio",
        ws_per_message_deflate=False,
        ws_max_size=MAX_BODY_BYTES,
        ws_ping_timeout=None,  # an agent that is busy for a while keeps its connection
        lifespan="off",
        proxy_headers=False,
        log_config=None,
        log_level=logging.ERROR,
        access_log=False,  # it would hold the token
        timeout_graceful_shutdown=1,
    )
    tending = asyncio.create_task(viewer.tend())
    try:
        await _Server(config, stop).serve([sock])
    finally:
        tending.cancel()
