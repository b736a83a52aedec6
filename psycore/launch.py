"""Starting the app's server, for this computer alone or for a class."""

import errno
import os
import signal
import socket
import subprocess
import sys
import time
import webbrowser
from dataclasses import dataclass

from psycore import sharing
from psycore.core.errors import InputError
from psycore.core.locations import APP
from psycore.project.owner import owner_key

LOOPBACK, EVERYWHERE = "127.0.0.1", "0.0.0.0"
OWN_NAMES = ("localhost", LOOPBACK)
USUAL_PORTS = range(8501, 8601)
KNOCK_SECONDS = 0.1  # Windows would take two seconds to refuse a connection to its own closed port


@dataclass(frozen=True)
class Server:
    address: str  # that it listens on
    port: int
    names: tuple[str, ...] = ()  # by which a class reaches it, the likeliest first

    @property
    def own_host(self) -> str:
        return LOOPBACK if self.address == EVERYWHERE else self.address

    @property
    def class_links(self) -> list[str]:
        return [f"http://{name}:{self.port}" for name in self.names]

    def own_link(self) -> str:
        """It carries the owner's key, so never show it. On Linux other accounts can read a browser's command line,
        so there the key is left out if the app can know its owner by the account behind the connection.
        """
        link = f"http://{self.own_host}:{self.port}"
        if sys.platform == "linux" and self.own_host in OWN_NAMES:
            return link
        try:
            return f"{link}/?key={owner_key()}"
        except OSError:  # the projects' folder cannot be written, which the app itself explains
            return link

    def environment(self) -> dict[str, str]:
        further = os.environ.get("STREAMLIT_SERVER_ALLOWED_HOSTS", "").split()
        hosts = dict.fromkeys([*OWN_NAMES, self.own_host, *self.names, *further])
        return {
            "STREAMLIT_SERVER_ADDRESS": self.address,
            "STREAMLIT_SERVER_PORT": str(self.port),
            "STREAMLIT_SERVER_ALLOWED_HOSTS": " ".join(hosts),
            # To write its welcome, Streamlit would ask a web service for this computer's public address.
            "STREAMLIT_LOGGER_HIDE_WELCOME_MESSAGE": "true",
            sharing.VARIABLE: " ".join(self.class_links),
        }


def launch(
    port: int | None = None,
    browser: bool = True,
    share: bool = False,
    address: str | None = None,
    name: str | None = None,
) -> int:
    """Run the app until it is stopped, and give its exit status."""
    address = address or (EVERYWHERE if share else LOOPBACK)
    if name and not share:
        raise InputError("--name is for a class. Add --share.")
    names = class_names(address, name) if share else ()
    server = Server(address, free_port(address, port), names)
    # -P keeps the working folder off the path, where a user's own random.py would break the start.
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(APP / "app.py")]
    with subprocess.Popen(command, env=os.environ | server.environment()) as process:
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        try:
            while process.poll() is None and not _answers(server.own_host, server.port):
                time.sleep(0.05)
            if process.poll() is None:
                announce(server)
                if browser:
                    webbrowser.open(server.own_link())
            return process.wait()
        except KeyboardInterrupt:
            return 0
        finally:
            process.terminate()


def class_names(address: str, name: str | None) -> tuple[str, ...]:
    if name and not name.replace(".", "").replace("-", "").isalnum():
        raise InputError(f"--name takes a bare name or address, such as lectern.example.edu, not {name!r}.")
    found = sharing.network_addresses() if address == EVERYWHERE else [address]
    if not found:
        raise InputError("This computer is on no network, so a class cannot reach it. Connect it, and start again.")
    return tuple(dict.fromkeys([name, *found] if name else found))


def free_port(address: str, asked: int | None) -> int:
    """A port can be silent and still not be had: Windows reserves whole ranges, and a client may hold one."""
    for port in [asked] if asked else USUAL_PORTS:
        try:
            socket.create_server((address, port)).close()
        except OSError as error:
            if isinstance(error, socket.gaierror) or error.errno == errno.EADDRNOTAVAIL:
                raise InputError(f"{address} is not an IPv4 address of this computer.") from None
            continue
        # Windows and macOS let two programs bind one port, if only one of them names an address.
        if not _answers(Server(address, port).own_host, port):
            return port
    taken = f"Port {asked} is" if asked else f"Ports {USUAL_PORTS[0]} to {USUAL_PORTS[-1]} are"
    raise InputError(f"{taken} in use or reserved. Choose another with --port.")


def announce(server: Server) -> None:
    print(f"psycore is at http://{server.own_host}:{server.port}. Ctrl+C stops it.")
    if server.names:
        import segno

        link, *others = server.class_links
        print(f"\nYour class opens {link}" + (f" (on your other networks: {', '.join(others)})" if others else ""))
        segno.make_qr(link).terminal(sys.stdout, compact=sys.stdout.encoding.lower() == "utf-8")
    if server.names or server.address not in OWN_NAMES:
        print(sharing.WARNING)
    sys.stdout.flush()


def _answers(host: str, port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(KNOCK_SECONDS)
        return probe.connect_ex((host, port)) == 0
