"""The `platform` capability: what every area is built on. The areas themselves are listed in `areas`."""

from sessionwire_server.platform.calls import TOPIC, Area, Call, Context, Page, Waiting, now, timestamp
from sessionwire_server.platform.errors import ApiError, Conflict, Forbidden, Invalid, NotFound
from sessionwire_server.platform.model import OWNER, Account, Caller, Repository, Token, grant_scopes

__all__ = [
    "OWNER",
    "TOPIC",
    "Account",
    "ApiError",
    "Area",
    "Call",
    "Caller",
    "Conflict",
    "Context",
    "Forbidden",
    "Invalid",
    "NotFound",
    "Page",
    "Repository",
    "Token",
    "Waiting",
    "grant_scopes",
    "now",
    "timestamp",
]
