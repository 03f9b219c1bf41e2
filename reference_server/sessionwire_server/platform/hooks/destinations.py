"""Where a webhook may go. Nothing here looks a name up or connects."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_network

import httpx

from sessionwire_server.addresses import as_ip

Address = IPv4Address | IPv6Address

NOT_ALLOWED = "is private or loopback, and the server's operator has not allowed it with --allow-webhook"

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Python calls these global, at least in some versions. The last is a cloud's channel to its own machines.
_SPECIAL = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")))


def permitted(address: Address, allowed: Sequence[str]) -> bool:
    """Whether it is public, or in one of the networks of `--allow-webhook`."""
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    return _is_public(address) or any(address in ip_network(network) for network in allowed)


def _is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if carried := IPv4Address(address.packed[-4:]) if address in _NAT64 else address.sixtofour:
            return _is_public(carried)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _SPECIAL)


def fault_of(text: str, allowed: Sequence[str]) -> str | None:
    """Why a hook cannot have this URL. What a name stands for is judged later, at each delivery."""
    try:
        url = httpx.URL(text)
        host = url.raw_host.decode("ascii")
    except (httpx.InvalidURL, UnicodeError) as error:
        return f"it is not a URL: {error}"
    if url.scheme not in ("http", "https") or not host:
        return "give an http or https URL with a host"
    if "%" in host or not (url.port is None or 0 < url.port < 65536):
        return "its host or port is not well formed"
    if url.userinfo:
        return "it may not hold a user name or password; the signature says who is calling"
    addresses = _evident(host.removesuffix("."))
    if addresses and not any(permitted(address, allowed) for address in addresses):
        return f"{host} {NOT_ALLOWED}"
    return None


def _evident(host: str) -> list[Address]:
    if host == "localhost" or host.endswith(".localhost"):
        return [IPv4Address("127.0.0.1"), IPv6Address("::1")]
    try:
        return [as_ip(host) or IPv4Address(socket.inet_aton(host))]  # a resolver also reads 127.1 and 0x7f.1
    except OSError:
        return []
