"""What the launcher decides. Only loopback is ever bound; the other addresses here are text."""

import socket
from types import SimpleNamespace

import psutil
import pytest

from psycore import launch, sharing
from psycore.core.errors import InputError
from psycore.launch import EVERYWHERE, LOOPBACK, Server
from psycore.project.owner import owner_key


@pytest.fixture
def adapters(monkeypatch):
    """Stands in for the computer's adapters. While it does, no socket can be made."""

    def install(down=(), **addresses):
        listed = {name: [SimpleNamespace(family=socket.AF_INET, address=each)] for name, each in addresses.items()}
        listed["lo"] = [
            SimpleNamespace(family=socket.AF_INET, address=LOOPBACK),
            SimpleNamespace(family=socket.AF_INET6, address="::1"),
        ]
        states = {name: SimpleNamespace(isup=name not in down) for name in listed}
        monkeypatch.setattr(psutil, "net_if_addrs", lambda: listed)
        monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
        monkeypatch.setattr(socket, "socket", None)

    return install


def test_the_class_gets_a_real_adapter_first_and_none_that_is_down(adapters):
    adapters(docker0="198.51.100.1", eth0="203.0.113.5", wlan0="192.0.2.7", down=["eth0"])
    assert launch.class_names(EVERYWHERE, None) == ("192.0.2.7", "198.51.100.1")
    assert launch.class_names("192.0.2.7", "lectern.example") == ("lectern.example", "192.0.2.7")


def test_sharing_that_cannot_work_is_refused_before_anything_starts(adapters):
    adapters()
    with pytest.raises(InputError, match="on no network"):
        launch.class_names(EVERYWHERE, None)
    with pytest.raises(InputError, match="bare name"):
        launch.class_names(LOOPBACK, "http://lectern.example:8501")
    with pytest.raises(InputError, match="Add --share"):
        launch.launch(name="lectern.example")


def test_a_shared_app_admits_the_lecturer_and_looks_up_no_public_address(monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_ALLOWED_HOSTS", "lectern.example")
    server = Server(EVERYWHERE, 8501, ("192.0.2.7",))
    settings = server.environment()
    assert settings["STREAMLIT_SERVER_ALLOWED_HOSTS"].split() == ["localhost", LOOPBACK, "192.0.2.7", "lectern.example"]
    assert settings["STREAMLIT_LOGGER_HIDE_WELCOME_MESSAGE"] == "true"
    assert server.own_link().startswith("http://127.0.0.1:8501")


def test_the_owners_key_opens_their_browser_but_is_never_shown(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("PSYCORE_HOME", str(tmp_path))
    server = Server("192.0.2.7", 8501, ("192.0.2.7",))
    launch.announce(server)
    said = capsys.readouterr().out
    assert server.own_link().endswith(owner_key()) and owner_key() not in said + str(server.environment())
    assert "Your class opens http://192.0.2.7:8501" in said and sharing.WARNING in said and "█" in said


@pytest.mark.parametrize(("address", "warned"), [(LOOPBACK, False), (EVERYWHERE, True)])
def test_the_warning_comes_whenever_others_can_connect(address, warned, capsys):
    launch.announce(Server(address, 8501))
    assert (sharing.WARNING in capsys.readouterr().out) == warned


@pytest.mark.parametrize("listens", [True, False])
def test_a_port_that_is_held_is_passed_over_even_if_it_does_not_answer(listens, monkeypatch):
    with socket.socket() as holder, socket.socket() as spare:
        holder.bind((LOOPBACK, 0))
        spare.bind((LOOPBACK, 0))
        held, free = holder.getsockname()[1], spare.getsockname()[1]
        spare.close()
        if listens:
            holder.listen()
        monkeypatch.setattr(launch, "USUAL_PORTS", [held, free])
        assert launch.free_port(LOOPBACK, None) == free
        with pytest.raises(InputError, match=f"Port {held} is in use"):
            launch.free_port(LOOPBACK, held)
