"""Who may talk to the server. It wraps the whole app, so no route or websocket can forget it.

Any web page that the operator opens can send requests to 127.0.0.1. Its `Origin` gives it away,
or its `Host` if it has pointed its own name at this machine. Programs send no `Origin`.
"""

import os
import secrets
import socket
from collections.abc import Sequence
from functools import cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.errors import MonitorError

TOKEN_VARIABLE = "AFFECT_MONITOR_TOKEN"
MIN_TOKEN_CHARS = 16
MAX_BODY_BYTES = 65_536

_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    # Images, scripts and video are fetched with no Origin.
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@cache
def _random_token() -> str:
    return secrets.token_urlsafe(24)


def token_for(host: str) -> str | None:
    """The token that a server on `host` asks for. On loopback there is none unless one is set."""
    token = os.environ.get(TOKEN_VARIABLE)
    if not token:
        return None if is_loopback(host) else _random_token()
    if len(token) < MIN_TOKEN_CHARS:
        raise MonitorError(f"{TOKEN_VARIABLE} needs at least {MIN_TOKEN_CHARS} characters.")
    return token


class Guard:
    def __init__(self, app: ASGIApp, host: str, origins: Sequence[str] = ()) -> None:
        self._app = app
        # By its ID, a page that was left open notices that another monitor answers now.
        self._headers = _HEADERS | {"monitor-id": secrets.token_hex(8)}
        self._token = token_for(host)
        self._origins = {origin.lower().rstrip("/") for origin in origins}
        self._names = {host.lower()}
        if not is_loopback(host):
            machine = socket.gethostname().lower()
            self._names |= {machine, f"{machine}.local"}
            self._names |= {_host_name(origin.partition("//")[2]) for origin in self._origins}
        self._names.discard("")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        if refusal := self._refusal(request):
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": 1008})
            else:
                await PlainTextResponse(refusal[1], refusal[0])(scope, receive, send)
        elif scope["type"] == "websocket":
            await self._app(scope, receive, send)
        else:
            await self._app(scope, receive, self._with_headers(request, send))

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        host = request.headers.get("host", "").lower()
        name = _host_name(host)
        if not (is_loopback(name) or name in self._names or name == request.scope["server"][0]):
            return 403, "This server does not answer to that host name. Use its address."
        origin = request.headers.get("origin")
        if origin is not None and not self._admits(origin.lower(), host, request.scope):
            return 403, "Requests from other web pages are refused."
        if self._token and not any(map(self._is_token, _offered(request))):
            return 401, "A token is needed. Open the address that the monitor printed at its start."
        length = request.headers.get("content-length", "0")
        if "transfer-encoding" in request.headers or int(length) > MAX_BODY_BYTES:
            return 413, f"A request must state its length, of at most {MAX_BODY_BYTES} bytes."
        return None

    def _admits(self, origin: str, host: str, scope: Scope) -> bool:
        # A page that the study names may read the feed, and nothing else.
        listed = origin in self._origins and scope["path"] == "/ws"
        return listed or origin in (f"http://{host}", f"https://{host}")

    def _is_token(self, offered: str) -> bool:
        return bool(self._token) and secrets.compare_digest(
            offered.encode(), str(self._token).encode()
        )

    def _with_headers(self, request: HTTPConnection, send: Send) -> Send:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
                # Data about people stays out of the browser's disk cache.
                headers.setdefault("cache-control", "no-cache" if "etag" in headers else "no-store")
                if self._token and self._is_token(request.query_params.get("token", "")):
                    cookie = PlainTextResponse()
                    cookie.set_cookie(
                        _cookie_name(request), self._token, httponly=True, samesite="strict"
                    )
                    headers.append("set-cookie", cookie.headers["set-cookie"])
            await send(message)

        return send_with_headers


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _cookie_name(request: HTTPConnection) -> str:
    # Cookies ignore ports, and one machine may serve several stations.
    return f"affect_token_{request.scope['server'][1]}"


def _offered(request: HTTPConnection) -> tuple[str, ...]:
    return (
        request.headers.get("authorization", "").removeprefix("Bearer "),
        request.query_params.get("token", ""),
        request.cookies.get(_cookie_name(request), ""),
    )
