"""Where a class finds the app, and what they and the lecturer must know first."""

import ipaddress
import os
import re
import socket

import psutil

VARIABLE = "PSYCORE_SHARED"  # by which the launcher tells the app the addresses of the class
WARNING = (
    "Anyone on this network can open the app. There is no login and no encryption, so share it on a network that you "
    "trust, and not with personal data. Students' files go to your computer. They cannot open your projects."
)
# Adapters of containers, virtual machines and tunnels, which a class is seldom on.
VIRTUAL = re.compile(r"docker|br-|bridge|veth|virbr|vmnet|vmware|vbox|virtual|u?tun|tap|wg|tailscale|vpn", re.I)


def network_addresses() -> list[str]:
    """This computer's IPv4 addresses, the likeliest first. They are read from its adapters: nothing is sent."""
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name, ipaddress.IPv4Address(each.address))
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in running and each.family == socket.AF_INET
    ]
    found.sort(key=lambda pair: (bool(VIRTUAL.search(pair[0])), pair[1].is_link_local))
    return [str(address) for _, address in found if not address.is_loopback]


def class_links() -> list[str]:
    """In the app: where the class finds it. Empty unless it was started with --share."""
    return os.environ.get(VARIABLE, "").split()
