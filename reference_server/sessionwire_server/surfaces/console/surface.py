"""The surface `console`."""

from sessionwire_server.errors import StartupError
from sessionwire_server.surfaces.base import Host, Surface
from sessionwire_server.surfaces.console import routes


def build(host: Host) -> Surface:
    if "core" not in host.settings.surfaces:
        raise StartupError("it talks to core, so add core to --surfaces")
    return Surface(routes=routes(), page="/")
