"""The server's door. It refuses other sites, marks the owner's connections, and gives each browser a guest cookie."""

import secrets
from urllib.parse import urlencode

import streamlit as st
from anyio import to_thread
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from psycore.project.owner import is_own_connection, is_owner_key

OWNER_COOKIE, GUEST_COOKIE = "psycore-owner", "psycore-guest"
COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow
SHORTEST_SECRET = 32
# The gate marks the owner's connections with this. It never leaves the process, so nobody else can send it.
MARK = ("x-psycore-owner", secrets.token_hex(16))
# Through a proxy or a tunnel, anyone's connection comes from the owner's own account.
PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")


class Gate:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and _from_another_site(HTTPConnection(scope)):
            # Before it refused, Streamlit would ask a web service whether that site is this computer's public address.
            await WebSocketClose(WS_1008_POLICY_VIOLATION)(scope, receive, send)
            return
        if scope["type"] == "websocket" and await to_thread.run_sync(_is_owner, HTTPConnection(scope)):
            MutableHeaders(scope=scope)[MARK[0]] = MARK[1]
        if scope["type"] != "http" or "text/html" not in (request := HTTPConnection(scope)).headers.get("accept", ""):
            await self.app(scope, receive, send)
        elif is_owner_key(key := request.query_params.get("key", "")):
            rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "key"])
            path = "/" + request.url.path.lstrip("/\\")
            redirect = RedirectResponse(f"{path}?{rest}" if rest else path)  # so that the key leaves the address bar
            await redirect(scope, receive, _with_cookie(send, OWNER_COOKIE, key))
        elif GUEST_COOKIE in request.cookies:
            await self.app(scope, receive, send)
        else:
            await self.app(scope, receive, _with_cookie(send, GUEST_COOKIE, new_secret()))


def _from_another_site(connection: HTTPConnection) -> bool:
    """Browsers always name the page that connects. Streamlit's option lists those behind a proxy that renames it."""
    origin = connection.headers.get("origin")
    if origin is None or origin in st.get_option("server.corsAllowedOrigins"):
        return False
    return origin not in (f"{scheme}://{connection.headers.get('host')}" for scheme in ("http", "https"))


def _is_owner(connection: HTTPConnection) -> bool:
    if is_owner_key(connection.cookies.get(OWNER_COOKIE, "")):
        return True
    direct = connection.url.hostname in LOCAL_HOSTS and not any(name in connection.headers for name in PROXY_HEADERS)
    client, server = connection.client, connection.scope.get("server")
    return bool(direct and client and server and is_own_connection(client, server))


def _with_cookie(send: Send, name: str, value: str) -> Send:
    carrier = Response()
    carrier.set_cookie(name, value, max_age=COOKIE_SECONDS, httponly=True, samesite="lax")

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).append("set-cookie", carrier.headers["set-cookie"])
        await send(message)

    return sending


def new_secret() -> str:
    return secrets.token_urlsafe(SHORTEST_SECRET)
