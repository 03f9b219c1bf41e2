"""Several servers on one store. One node at a time holds a session, and the others mirror it."""

from sessionwire_server.cluster.node import Node
from sessionwire_server.cluster.seat import Seat

__all__ = ["Node", "Seat"]
