"""Finds the files of a spec: a file, a folder, or the name of a bundled spec."""

import os
from pathlib import Path

from sessionwire.spec.problems import Location, mistake, suggest

MAX_FILES = 1000
_PACKAGE = Path(__file__).resolve().parents[2]


def bundled() -> dict[str, Path]:
    """The specs that ship with sessionwire: inside the package in a wheel, under spec/ in a checkout."""
    for root in (_PACKAGE / "bundled", _PACKAGE.parents[1] / "spec"):
        if root.is_dir():
            return {folder.name: folder for folder in sorted(root.iterdir()) if folder.is_dir()}
    return {}


def spec_files(source: str | Path) -> list[Path]:
    """A bundled name always means the bundled spec; `./NAME` means the folder of that name."""
    names = bundled()
    path = names.get(source, Path(source)) if isinstance(source, str) else source
    at = Location(str(source) or '""')
    if not source or not os.path.exists(path):
        hint = suggest(str(source), names) if len(path.parts) <= 1 and not path.suffix else ""
        raise mistake(at, "not-found", f"no such file, folder or bundled spec{hint}")
    if not path.is_dir():
        return [path]
    files: list[Path] = []
    for folder, subfolders, filenames in os.walk(path, onerror=_refuse_unreadable):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        files += [Path(folder, name) for name in sorted(filenames) if _is_yaml(name)]
        if len(files) > MAX_FILES:
            raise mistake(at, "too-large", f"this folder holds more than {MAX_FILES} YAML files")
    if not files:
        raise mistake(at, "not-found", "this folder holds no .yaml or .yml file")
    return files


def _is_yaml(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")


def _refuse_unreadable(error: OSError) -> None:
    raise mistake(Location(str(error.filename)), "unreadable", f"cannot read this folder: {error.strerror}")
