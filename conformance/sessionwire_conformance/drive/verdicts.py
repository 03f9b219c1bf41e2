"""How a scenario ends early."""


class GaveUp(Exception):
    """The situation that the scenario is about did not come about. The message says what was missing."""


class Failed(Exception):
    def __init__(self, conn: int, message: str, timed: bool = False, cause: str = "") -> None:
        """`cause` tells apart the ways in which one step can fail."""
        self.conn, self.message, self.timed, self.cause = conn, message, timed, cause


class Probed(Exception):
    """The scenario was played for the sake of some probes, which have all been sent."""
