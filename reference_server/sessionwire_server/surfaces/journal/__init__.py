"""The `journal` capability. It has no routes: its commands come on the WebSocket of `core`."""

from sessionwire_server.surfaces.journal.commands import JournalCommands

__all__ = ["JournalCommands"]
