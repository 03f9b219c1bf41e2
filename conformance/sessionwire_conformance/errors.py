"""The one error that the suite raises on purpose, and how any other is described."""

import traceback
from pathlib import Path


class CannotRun(Exception):
    """The suite cannot do the job that it was given. The message says why, for a person to read."""


def describe(error: Exception) -> str:
    """An unexpected exception on one line, with the last place in the suite that it passed through."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    places = [frame for frame in traceback.extract_tb(error.__traceback__) if "sessionwire" in frame.filename]
    place = f" at {Path(places[-1].filename).name}:{places[-1].lineno}" if places else ""
    return f"internal error{place}: {type(error).__name__}: {error}"
