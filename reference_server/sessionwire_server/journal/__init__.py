"""The journal: everything that happened, appended once, in order."""

from sessionwire_server.journal.base import Entry, Event, Journal, SessionRow, new_id, now_ms
from sessionwire_server.journal.sqlite import SqliteJournal

__all__ = ["Entry", "Event", "Journal", "SessionRow", "SqliteJournal", "new_id", "now_ms"]
