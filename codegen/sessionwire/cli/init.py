"""`sessionwire init`."""

import os
import re
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from sessionwire.cli.common import fail

_SUFFIXES = (".yaml", ".yml")


def init(
    path: Annotated[
        Path,
        typer.Argument(metavar="[PATH]", help="A .yaml file, or a folder for one. It names the protocol."),
    ] = Path("protocol.yaml"),
    schema: Annotated[
        bool, typer.Option("--schema", help="Write nothing; print the JSON Schema for editors.")
    ] = False,
) -> None:
    """Write a small spec to start from, with completion for editors. Nothing is overwritten."""
    from sessionwire.starter import SCHEMA_FILE, schema_text, starter_spec

    if schema:
        typer.echo(schema_text(), nl=False)
        return
    try:
        spec = _spec_file(path)
        beside = spec.with_name(SCHEMA_FILE)
        files = {spec: starter_spec(_name(spec.stem))}
        if not os.path.lexists(beside):
            files[beside] = schema_text()
        _create(files)
    except OSError as error:
        fail(f"cannot write {error.filename or path}: {error.strerror}")
    for file in spec, beside:
        typer.echo(f"wrote {file}" if file in files else f"kept {file}, which was already there")
    typer.echo(f"Next: sessionwire generate {shlex.quote(_as_argument(spec))}")


def _spec_file(path: Path) -> Path:
    if path.suffix.lower() in _SUFFIXES and not path.is_dir():
        if os.path.lexists(path):
            fail(f"{path} already exists; name another file")
        return path
    if os.path.lexists(path) and not path.is_dir():
        fail(f"{path} is not a folder, and a spec file's name ends in .yaml or .yml")
    for found in sorted(path.glob("[!.]*")):
        if found.suffix.lower() in _SUFFIXES:
            fail(
                f"{path} already holds {found.name}, and a folder is read as one spec; name a new .yaml file"
            )
    return path / f"{_name(path.resolve().name)}.yaml"


def _name(stem: str) -> str:
    """The nearest valid name for a protocol."""
    words = re.sub(r"[^A-Za-z0-9_]+", "-", stem).lstrip("0123456789_-")
    return words[:100].rstrip("-") or "protocol"


def _create(files: dict[Path, str]) -> None:
    """All of them or none."""
    with ExitStack() as undo:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8") as stream:
                undo.callback(path.unlink)
                stream.write(content)
        undo.pop_all()


def _as_argument(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)
