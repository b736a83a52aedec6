"""Telling the person who started the app from anyone else who can reach its port."""

import ipaddress
import secrets
from collections.abc import Iterator
from contextlib import suppress

import psutil

from psycore.core.files import write_private
from psycore.core.locations import home

Address = tuple[str, int]


def owner_key() -> str:
    """A secret that only the owner's account can read. It lasts, so a browser that has it needs it only once."""
    path = home() / "key"
    if not path.exists():
        write_private(path, secrets.token_urlsafe(32).encode())
    return path.read_text("ascii")


def is_owner_key(text: str) -> bool:
    try:
        return bool(text) and secrets.compare_digest(text.encode(), owner_key().encode())
    except OSError:
        return False


def is_own_connection(client: Address, server: Address) -> bool:
    """Whether the other end is a program of this computer, run by the account that runs the app.

    Such a program could read the projects' folder anyway. Another account on the same computer is a guest.
    """
    if not _plain(client)[0].is_loopback:
        return False
    me = psutil.Process().username()
    for pid in _holders(_plain(client), _plain(server)):
        with suppress(psutil.Error):
            return psutil.Process(pid).username() == me
    return False


def _holders(*ends: object) -> Iterator[int]:
    """The processes that hold the socket with these two ends, of those that this account may look at."""
    sockets: list[tuple[int | None, Address | tuple[()], Address | tuple[()]]] = []
    try:
        sockets += [(each.pid, each.laddr, each.raddr) for each in psutil.net_connections("tcp")]
    except psutil.AccessDenied:  # macOS lists sockets only for one process at a time
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError, RuntimeError):  # its protected processes fail in all these ways
                sockets += [(process.pid, each.laddr, each.raddr) for each in process.net_connections("tcp")]
    for pid, local, remote in sockets:
        if pid and local and remote and (_plain(local), _plain(remote)) == ends:
            yield pid


def _plain(address: Address) -> tuple[ipaddress.IPv4Address | ipaddress.IPv6Address, int]:
    host = ipaddress.ip_address(address[0])
    return getattr(host, "ipv4_mapped", None) or host, address[1]
