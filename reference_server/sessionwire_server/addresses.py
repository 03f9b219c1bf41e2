"""Host names and origins, each in the one form in which they are compared."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_AUTHORITY = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]+))(?::(?P<port>[0-9]{1,5}))?")
_ORIGIN = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?P<authority>[^/]+)/?")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def as_ip(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = as_ip(host)
    return address.is_loopback if address else host == "localhost"


def host_name(authority: str) -> str | None:
    """The name or address in a `Host` header, without its port. None if it is not well formed."""
    found = _AUTHORITY.fullmatch(authority.lower())
    name = (found["ipv6"] or found["name"].removesuffix(".")) if found else authority
    if address := as_ip(name):
        return str(address)
    return name if found and found["name"] and name else None


def origin_of(text: str) -> str | None:
    """An origin as a browser writes it. None if it is not well formed."""
    found = _ORIGIN.fullmatch(text.lower())
    parts = _AUTHORITY.fullmatch(found["authority"]) if found else None
    if found is None or parts is None or int(parts["port"] or 0) > 65535:
        return None
    host = parts["name"] or f"[{parts['ipv6']}]"
    usual = parts["port"] is None or int(parts["port"]) == _DEFAULT_PORTS.get(found["scheme"])
    return f"{found['scheme']}://{host}" + ("" if usual else f":{int(parts['port'])}")


def allowed_hosts(given: tuple[str, ...]) -> tuple[str, ...]:
    """The values of `--allow-host`. Raises `ValueError`."""
    return tuple(map(_allowed_host, given))


def allowed_origins(given: tuple[str, ...]) -> tuple[str, ...]:
    """The values of `--allow-origin`. Raises `ValueError`."""
    return tuple(map(_allowed_origin, given))


def allowed_networks(given: tuple[str, ...]) -> tuple[str, ...]:
    """The values of `--allow-webhook`. Raises `ValueError`."""
    return tuple(map(_allowed_network, given))


def _allowed_network(text: str) -> str:
    try:
        return str(ip_network(text))
    except ValueError:
        raise ValueError(
            f"{text!r} is not an address or the start of a network; give one like 127.0.0.1 or 10.2.0.0/16"
        ) from None


def _allowed_host(text: str) -> str:
    wildcard = "*." if text.startswith("*.") else ""
    name = host_name(text.removeprefix(wildcard))
    if name is None or name.startswith(".") or (wildcard and as_ip(name)):
        raise ValueError(
            f"{text!r} is not a host; give one in ASCII, like agent.example.com, *.example.com or 192.0.2.7"
        )
    return wildcard + name


def _allowed_origin(text: str) -> str:
    origin = text if text == "null" else origin_of(text)
    if origin is None or origin.startswith(("ws:", "wss:")):
        raise ValueError(
            f"{text!r} is not the origin of a page; give one in ASCII with no path and no *, "
            "like https://app.example.com or http://localhost:5173"
        )
    return origin
