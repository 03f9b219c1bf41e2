"""The failures that are somebody's to read, as opposed to bugs."""


class StartupError(Exception):
    """The server cannot start as configured. The message says what to change."""


class Refusal(Exception):
    """A request cannot be done, and changed nothing. The message goes to the client."""


class StoreError(Refusal):
    """The store could not be read or written."""


class Draining(Refusal):
    """The server is about to stop, and begins nothing new."""

    def __init__(self) -> None:
        super().__init__("the server is shutting down: send this again once it is back")


class Busy(Refusal):
    """The session has a run in flight."""

    def __init__(self, run_id: str) -> None:
        super().__init__("the session has a run in flight")
        self.run_id = run_id


class Deposed(StoreError):
    """This node does not hold the session, or no longer does."""

    def __init__(self) -> None:
        super().__init__("the session has moved to another node")
