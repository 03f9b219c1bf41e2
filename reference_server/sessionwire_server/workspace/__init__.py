"""The part of the file system that the server shows: its folders, its files and their git state."""

from sessionwire_server.workspace.git import GitStatus
from sessionwire_server.workspace.ranking import rank
from sessionwire_server.workspace.root import Workspace

__all__ = ["GitStatus", "Workspace", "rank"]
