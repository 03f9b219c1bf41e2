"""The one error that the suite raises on purpose."""


class CannotRun(Exception):
    """The suite cannot do the job that it was given. The message says why, for a person to read."""
