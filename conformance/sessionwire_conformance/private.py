"""Files that hold what a server or its users said."""

import os
import stat
from pathlib import Path
from typing import TextIO


def open_private(path: Path) -> TextIO:
    """Open a file to be written anew, and read by its owner alone, whether or not it was there before."""

    def opener(name: str, flags: int) -> int:
        descriptor = os.open(name, flags, 0o600)
        try:
            if stat.S_ISREG(os.fstat(descriptor).st_mode):  # A pipe or a terminal is not ours to change.
                os.fchmod(descriptor, 0o600)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor

    return open(path, "w", encoding="utf-8", errors="backslashreplace", opener=opener)
