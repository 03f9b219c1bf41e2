"""Ways to show a `Report`. Each file format is a module with `render(report) -> str`."""

import importlib
import os
from dataclasses import dataclass
from pathlib import Path

from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.private import open_private
from sessionwire_conformance.results import Report

FORMATS = ("json", "junit", "html")


@dataclass(frozen=True)
class ReportFile:
    format: str
    path: Path

    @classmethod
    def parse(cls, text: str) -> "ReportFile":
        """Read `FORMAT:FILE`, and make sure before a long run that the file can be written."""
        name, _, file = text.partition(":")
        if name not in FORMATS or not file:
            raise CannotRun(f"--report takes {' or '.join(f'{each}:FILE' for each in FORMATS)}, not `{text}`")
        path = Path(file)
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir() or not folder.is_dir() or not os.access(path if path.exists() else folder, os.W_OK):
            raise CannotRun(f"cannot write a report to {path}")
        return cls(name, path)

    def write(self, report: Report) -> None:
        text = importlib.import_module(f"{__name__}.{self.format}").render(report)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with open_private(self.path) as file:
                file.write(text)
        except OSError as error:
            raise CannotRun(f"cannot write a report to {self.path}: {error.strerror}") from None
