"""Sessions: their history, their queue and their runs. Nothing here knows about sockets."""

from sessionwire_server.sessions.board import Notice
from sessionwire_server.sessions.feed import Frame, Listener
from sessionwire_server.sessions.permissions import NotPending, OptionNotOffered, Permissions
from sessionwire_server.sessions.registry import Sessions
from sessionwire_server.sessions.session import Session

__all__ = [
    "Frame",
    "Listener",
    "NotPending",
    "Notice",
    "OptionNotOffered",
    "Permissions",
    "Session",
    "Sessions",
]
