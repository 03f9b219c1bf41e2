"""The sessionwire reference server. To write an agent for it, see `sessionwire_server.agents`."""

from sessionwire_server.app import create_app
from sessionwire_server.errors import StartupError
from sessionwire_server.settings import Settings

__all__ = ["Settings", "StartupError", "create_app"]
