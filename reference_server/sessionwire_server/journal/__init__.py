"""The journal: everything that happened, appended once, in order."""

from sessionwire_server.journal.base import Entry, Event, Journal, SessionRow, new_id, now_ms
from sessionwire_server.journal.stored import SqliteJournal, open_journal

__all__ = ["Entry", "Event", "Journal", "SessionRow", "SqliteJournal", "new_id", "now_ms", "open_journal"]
