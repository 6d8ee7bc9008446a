"""Foreign names appear only in headers: every request goes to the test's own server."""

import asyncio
import re

import pytest
from fastapi import FastAPI

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.server.app import build_app, dashboard_url
from monitor.server.guard import MAX_BODY_BYTES, TOKEN_VARIABLE, token_for
from monitor.server.viewer import Viewer
from tests.server.running import desk_in

pytestmark = pytest.mark.anyio
HANDSHAKE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    "Sec-WebSocket-Version": "13",
}


async def status(desk, path, headers, method="GET"):
    """Sent by hand, since a client library would tidy the path and the headers."""
    reader, writer = await asyncio.open_connection("127.0.0.1", desk.port)
    headers = {"Host": f"127.0.0.1:{desk.port}", **headers}
    lines = [f"{method} {path} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items()), "", ""]
    writer.write("\r\n".join(lines).encode())
    code = int((await reader.readline()).split()[1])
    writer.close()
    return code


async def statuses_of_every_route(desk, headers):
    app = FastAPI()
    app.include_router(build_app(desk.live, Viewer(desk.live)).router)
    routes = [(m.upper(), path) for path, ways in app.openapi()["paths"].items() for m in ways]
    assert len(routes) > 20
    routes += [("GET", "/static/js/main.js"), ("GET", "/nothing")]
    return {await status(desk, re.sub(r"{\w+}", "x", p), headers, m) for m, p in routes}


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "other.example@localhost"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ],
    ids=str,
)
async def test_a_foreign_origin_or_host_is_refused_everywhere(desk, headers):
    assert await statuses_of_every_route(desk, headers) == {403}
    assert await status(desk, "/ws", HANDSHAKE | headers) == 403


async def test_a_program_and_our_own_page_are_let_in(desk):
    own = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    for headers in ({}, own):
        assert await status(desk, "/ws", HANDSHAKE | headers) == 101
        assert await status(desk, "/api/state", headers) == 200


async def test_a_listed_page_may_read_the_feed_and_nothing_else(tmp_path):
    page = {"Origin": "http://localhost:5173"}
    async with desk_in(tmp_path, server={"origins": [page["Origin"]]}) as desk:
        assert await status(desk, "/ws", HANDSHAKE | page) == 101
        assert await statuses_of_every_route(desk, page) == {403}


async def test_off_loopback_every_route_needs_the_token(tmp_path):
    # Only the setting says 0.0.0.0: the test's socket is on loopback.
    async with desk_in(tmp_path, server={"host": "0.0.0.0"}) as desk:
        url = dashboard_url(desk.live.study, desk.port)
        bearer = {"Authorization": f"Bearer {url.partition('token=')[2]}"}
        for headers in ({}, {"Authorization": "Bearer wröng"}):
            assert await statuses_of_every_route(desk, headers) == {401}
            assert await status(desk, "/ws", HANDSHAKE | headers) == 403
        assert await status(desk, "/ws", HANDSHAKE | bearer) == 101
        assert await status(desk, "/healthz", bearer | {"Host": "other.example"}) == 403
        assert "HttpOnly" in (await desk.http.get(url)).headers["set-cookie"]
        assert (await desk.http.get("/api/desk")).status_code == 200


def test_a_short_token_is_refused(monkeypatch):
    assert "token" not in dashboard_url(Study(), 8000)
    monkeypatch.setenv(TOKEN_VARIABLE, "short")
    with pytest.raises(MonitorError, match="at least 16"):
        token_for("0.0.0.0")


async def test_dots_in_a_name_reach_nothing(desk, tmp_path):
    bait = tmp_path / "bait.xdf"
    bait.write_text("private")
    for method, path in [
        ("GET", "/static/../app.py"),
        ("GET", "/static/%2e%2e/app.py"),
        ("GET", "/api/frame?recording=../bait"),
        ("GET", "/api/frame?recording=_unnamed/../../bait"),
        ("GET", "/api/stage/..%2F..%2Fbait.xdf/clip"),
        ("DELETE", "/api/recordings/_unnamed/..%2F..%2Fbait"),
        ("DELETE", "/api/participants/.."),
    ]:
        assert await status(desk, path, {}, method) in (400, 404), path
    assert (await desk.http.post("/api/session", json={"id": "../x"})).status_code == 422
    assert (await desk.http.post("/api/stage", json={"protocol": "../x"})).status_code == 400
    assert bait.exists()


async def test_a_huge_or_deep_body_is_refused_in_words(desk):
    too_long = {"Content-Length": MAX_BODY_BYTES + 1}
    assert await status(desk, "/api/markers", too_long, "POST") == 413
    for path in ("/api/markers", "/api/session"):
        answer = await desk.http.post(
            path, content='{"a":' * 3000, headers={"content-type": "application/json"}
        )
        assert answer.is_client_error and len(answer.text) < 200
