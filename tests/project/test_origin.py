"""Another site's handshake never makes Streamlit look up this computer's addresses. No socket is connected."""

import asyncio
from unittest.mock import Mock

import pytest
import streamlit as st
from streamlit import net_util
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

from pages.session.gate import Gate

HOST = "127.0.0.1:8501"


@pytest.fixture(autouse=True)
def lookup(monkeypatch):
    mock = Mock(return_value=None)
    monkeypatch.setattr(net_util, "get_internal_ip", mock)
    monkeypatch.setattr(net_util, "get_external_ip", mock)
    return mock


def handshake(origin, door=Gate):
    """What the browser is answered, with Streamlit's own check behind the door."""
    sent = []

    async def streamlit(scope, receive, send):
        await send({"type": "websocket.accept" if _is_origin_allowed(origin, HOST) else "websocket.close"})

    async def send(message):
        sent.append(message["type"])

    headers = [(b"host", HOST.encode()), (b"origin", origin.encode())]
    asyncio.run(door(streamlit)({"type": "websocket", "path": "/", "headers": headers}, None, send))
    return sent


def test_without_the_gate_streamlit_would_look(lookup):
    assert handshake("https://other.example", door=lambda app: app) == ["websocket.close"] and lookup.called


@pytest.mark.parametrize("origin", ["https://other.example", "null", "", "http://127.0.0.1:9999", f"http://{HOST}.x"])
def test_another_site_is_refused_without_a_lookup(origin, lookup):
    assert handshake(origin) == ["websocket.close"] and not lookup.called


def test_the_apps_own_page_and_a_listed_proxy_are_let_in(lookup, monkeypatch):
    option = st.config.get_option

    def with_proxy(key):
        return ["https://lab.example"] if key == "server.corsAllowedOrigins" else option(key)

    monkeypatch.setattr(st, "get_option", with_proxy)
    monkeypatch.setattr(st.config, "get_option", with_proxy)
    assert handshake(f"http://{HOST}") == handshake("https://lab.example") == ["websocket.accept"]
    assert not lookup.called
