"""The surface `core`, whose WebSocket also carries `permissions`, `journal` and `review`."""

from sessionwire_server.surfaces.base import Host, Surface
from sessionwire_server.surfaces.core import routes


def build(host: Host) -> Surface:
    return Surface(
        routes=routes(host.sessions, host.reviews, host.restart),
        endpoints={"core": "/", "permissions": "/", "journal": "/", "review": "/"},
    )
