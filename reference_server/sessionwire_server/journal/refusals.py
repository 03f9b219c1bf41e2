"""How the journal says no."""

from sessionwire_protocol import JournalErrorCode
from sessionwire_server.errors import Refusal


class JournalRefusal(Refusal):
    def __init__(self, code: JournalErrorCode, message: str, index: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.index = index
        """Which event of an append is at fault."""
