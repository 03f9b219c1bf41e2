"""The failures that are somebody's to read, as opposed to bugs."""


class StartupError(Exception):
    """The server cannot start as configured. The message says what to change."""


class Refusal(Exception):
    """A request cannot be done, and changed nothing. The message goes to the client."""


class StoreError(Refusal):
    """The store could not be read or written."""
