"""Folders that are filled once, and kept between runs of the tests."""

import hashlib
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
CACHE = ROOT / ".sessionwire"


def cached_folder(kind, key, fill):
    """It is filled under another name and then renamed, so parallel workers never see half of one."""
    folder = CACHE / kind / hashlib.sha256(key.encode()).hexdigest()[:16]
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch) / "staged"
            staged.mkdir()
            fill(staged)
            try:
                staged.rename(folder)
            except OSError:
                if not folder.exists():  # otherwise another worker got there first
                    raise
    return folder
