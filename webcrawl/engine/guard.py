"""Keeps the crawler off private networks.

The check is made on the address of each socket as it is opened, so it holds for redirects,
for names that change their answer, and for every spelling of an address. A proxy opens its own sockets,
so its targets are looked up and checked beforehand.
"""

import asyncio
import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_HOLDS_IPV4 = (ip_network("64:ff9b::/96"), ip_network("::/96"), ip_network("::ffff:0:0:0/96"))
# Python's own tables call these global, in all or some versions.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "64:ff9b:1::/48", "fec0::/10")))


class AddressRefused(Exception):
    """Not an OSError, which a client would merge with other addresses' errors and report as a dead host."""


def is_allowed(text: str, allowed: Sequence[Network]) -> bool:
    address = _unwrap(ip_address(text.partition("%")[0]))
    if any(address in network for network in allowed):
        return True
    return address.is_global and not address.is_multicast and not any(address in net for net in _NOT_PUBLIC)


def _unwrap(address: Address) -> Address:
    """The IPv4 address that a mapped, NAT64 or 6to4 address leads to."""
    if isinstance(address, IPv4Address) or address.is_loopback:
        return address
    if any(address in network for network in _HOLDS_IPV4):
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


async def look_up(name: str) -> list[str]:
    """The name's addresses, IPv4 first, or none if it is unknown here."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return sorted((str(address[0]) for *_, address in found), key=lambda address: ":" in address)


class Guard:
    def __init__(self, allowed: Sequence[Network]) -> None:
        self.allowed = allowed

    def open_socket(self, target: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, address = target
        if not is_allowed(address[0], self.allowed):
            raise AddressRefused(address[0])
        return socket.socket(family, kind, protocol)

    async def vet(self, name: str) -> list[str]:
        """As `look_up`, but raises AddressRefused if any of the addresses is not allowed."""
        if f".{name}".rstrip(".").endswith(".localhost"):  # Loopback by RFC 6761, though not every resolver says so.
            name = "127.0.0.1"
        addresses = await look_up(name)
        for address in addresses:
            if not is_allowed(address, self.allowed):
                raise AddressRefused(address)
        return addresses
