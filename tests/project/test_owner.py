"""Who counts as the owner. Every connection is to a socket or an app that the test itself made."""

import asyncio
import os
import socket
import subprocess
import sys

import pytest

from pages.session.gate import GUEST_COOKIE, MARK, OWNER_COOKIE, Gate
from psycore.project.owner import is_own_connection, owner_key


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        yield server


@pytest.fixture
def ends(listener):
    """Of a connection from this very process."""
    with socket.create_connection(listener.getsockname()) as client:
        yield {"client": client.getsockname(), "server": listener.getsockname()}


def through_gate(kind, headers, query="", path="/", **ends):
    """The headers that reach the app, and what is sent back."""
    reached, sent = {}, []

    async def app(scope, receive, send):
        reached.update((name.decode(), value.decode()) for name, value in scope["headers"])
        await send({"type": "http.response.start", "status": 200, "headers": []})

    async def send(message):
        sent.append(message)

    raw = [
        (name.encode(), value.encode())
        for name, value in ({"host": "localhost", "accept": "text/html"} | headers).items()
    ]
    asyncio.run(
        Gate(app)({"type": kind, "path": path, "query_string": query.encode(), "headers": raw, **ends}, None, send)
    )
    return reached, {name.decode(): value.decode() for name, value in sent[0]["headers"]}


def is_marked(headers, **ends):
    return through_gate("websocket", headers, **ends)[0].get(MARK[0]) == MARK[1]


def test_the_account_that_runs_the_app_is_the_owner_without_any_key(store, ends):
    assert is_marked({}, **ends)


@pytest.mark.parametrize("headers", [{"x-forwarded-for": "192.0.2.1"}, {"host": "lab.example"}])
def test_whoever_comes_through_the_owners_proxy_is_a_guest(store, ends, headers):
    assert not is_marked(headers, **ends)


@pytest.mark.skipif(os.name != "posix" or os.getuid() != 0, reason="Only root can start a program as another account.")
def test_another_account_on_this_computer_is_a_guest(listener):
    code = "import os, socket, encodings.idna; os.setuid(65534); "
    code += f"socket.create_connection({listener.getsockname()}).recv(1)"
    with subprocess.Popen([sys.executable, "-c", code]):
        connection, client = listener.accept()
        with connection:
            assert not is_own_connection(client, listener.getsockname())


def test_from_another_computer_only_the_key_makes_an_owner(store):
    far = {"client": ("192.0.2.1", 5000), "server": ("192.0.2.2", 8501)}
    assert not is_marked({}, **far) and not is_marked({"cookie": f"{OWNER_COOKIE}=guess", MARK[0]: "1"}, **far)
    _, answer = through_gate("http", {}, f"key={owner_key()}&project=abc", "/data", **far)
    assert answer["location"] == "/data?project=abc" and "HttpOnly" in answer["set-cookie"]
    assert is_marked({"cookie": answer["set-cookie"].split(";")[0]}, **far)
    assert through_gate("http", {}, "key=guess", **far)[1]["set-cookie"].startswith(GUEST_COOKIE)
