"""Who may use the server, and how much."""

from sessionwire_server.access.control import HEALTH_PATHS, AccessControl
from sessionwire_server.access.credentials import bearer_token
from sessionwire_server.access.limits import MAX_FRAME_BYTES, ConnectionLimit, RateLimit
from sessionwire_server.addresses import is_loopback

__all__ = [
    "HEALTH_PATHS",
    "MAX_FRAME_BYTES",
    "AccessControl",
    "ConnectionLimit",
    "RateLimit",
    "bearer_token",
    "is_loopback",
]
