"""How a scenario ends early."""


class GaveUp(Exception):
    """The situation that the scenario is about did not come about. The message says what was missing."""


class Failed(Exception):
    def __init__(self, conn: int, message: str, timed: bool = False) -> None:
        self.conn, self.message, self.timed = conn, message, timed


class Probed(Exception):
    """The scenario was played for the sake of some probes, which have all been sent."""
