"""Moving events out of a store and into one."""

from sessionwire_server.journal.transfer.envelope import TransferError
from sessionwire_server.journal.transfer.exporting import export_events, export_to_file
from sessionwire_server.journal.transfer.importing import import_events

__all__ = ["TransferError", "export_events", "export_to_file", "import_events"]
