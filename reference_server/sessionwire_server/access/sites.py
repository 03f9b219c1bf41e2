"""Which names the server answers to, and which pages may talk to it."""

from starlette.requests import HTTPConnection

from sessionwire_server.addresses import (
    allowed_hosts,
    allowed_origins,
    as_ip,
    host_name,
    is_loopback,
    origin_of,
)
from sessionwire_server.settings import Settings
from sessionwire_server.text import shorten


class Sites:
    def __init__(self, settings: Settings) -> None:
        bound = host_name(settings.host) or ""
        self.origins = allowed_origins(settings.allow_origin)
        self._hosts = {bound, *allowed_hosts(settings.allow_host)}
        self._domains = tuple(name[1:] for name in self._hosts if name.startswith("*."))
        self._on_every_address = bool((address := as_ip(bound)) and address.is_unspecified)

    def objection(self, request: HTTPConnection) -> str | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._answers_to(host_name(host), request):
            return f"the Host {shorten(host)!r} is refused; if it is this server's, name it with --allow-host"
        if origin is not None and origin not in self.origins and not is_from_own_page(request):
            return (
                f"the Origin {shorten(origin)!r} is refused; if you trust its pages, name it with "
                "--allow-origin, and if it is a proxy for this server, have it pass the Host header on"
            )
        return None

    def _answers_to(self, name: str | None, request: HTTPConnection) -> bool:
        """Anyone can point a name of theirs at this machine, and their page is then of the same origin."""
        if name is None:
            return False
        arrived_at, _ = request.scope.get("server") or (None, None)
        return (
            is_loopback(name)
            or name in self._hosts
            or name == arrived_at
            or name.endswith(self._domains)
            or (self._on_every_address and as_ip(name) is not None)
        )


def is_from_own_page(request: HTTPConnection) -> bool:
    """Behind a proxy that ends TLS, a page from `https` makes requests that arrive as plain HTTP."""
    origin = origin_of(request.headers.get("origin", ""))
    scheme = "https" if is_under_tls(request) else "http"
    return origin is not None and origin == origin_of(f"{scheme}://{request.headers.get('host', '')}")


def is_under_tls(request: HTTPConnection) -> bool:
    """The headers need no trusted proxy: a client that lies in them only makes the rules stricter."""
    return (
        request.scope.get("scheme") in ("https", "wss")
        or request.headers.get("x-forwarded-proto") in ("https", "wss")
        or request.headers.get("origin", "").startswith("https://")
    )
