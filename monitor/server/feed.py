"""The routes for programs: the messages, the latest of each kind, health and metrics."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, Response, WebSocket, WebSocketDisconnect

from monitor.contract.messages import encode
from monitor.live.shell import Live
from monitor.outputs.hub import Hub
from monitor.replays.playback import Playback
from monitor.server.replies import reply

MAX_SUBSCRIBERS = 200
TRY_AGAIN_LATER = 1013


def feed_routes(monitor: Live | Playback) -> APIRouter:
    routes = APIRouter()
    senders: set[asyncio.Task[None]] = set()

    @routes.websocket("/ws")
    async def messages(socket: WebSocket) -> None:
        if len(senders) >= MAX_SUBSCRIBERS:
            return await socket.close(TRY_AGAIN_LATER)
        await socket.accept()
        senders.add(sender := asyncio.create_task(_send(monitor.feed, socket)))
        try:
            while (await socket.receive())["type"] != "websocket.disconnect":
                pass
        finally:
            sender.cancel()
            senders.remove(sender)

    @routes.get("/api/state")
    async def state() -> Response:
        return reply(monitor.feed.latest)

    @routes.get("/healthz")
    async def health() -> Response:
        # Always 200: a supervisor that restarted us on a full disk would lose what waits for it.
        problems = len(monitor.problems())
        return reply({"status": "degraded" if problems else "ok", "problems": problems})

    @routes.get("/metrics")
    async def metrics() -> Response:
        from monitor.outputs.metrics import render

        return Response(render(monitor), media_type="text/plain; version=0.0.4; charset=utf-8")

    return routes


async def _send(feed: Hub, socket: WebSocket) -> None:
    """Send the feed. A client that does not read stalls only this task, and loses the oldest."""
    with feed.subscribe() as queue, suppress(WebSocketDisconnect, RuntimeError):
        if status := feed.latest.get("status"):
            await socket.send_text(encode(status).decode())
        async for _, payload in queue:
            await socket.send_text(payload.decode())
