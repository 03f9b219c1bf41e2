"""`sessionwire import`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sessionwire.cli.common import CANNOT_RUN, fail


def import_(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="AsyncAPI 2 or 3, or JSON Schema, as YAML or JSON.")
    ],
    out: Annotated[Path, typer.Option(metavar="SPEC", help="The spec file to write. It must not exist.")],
) -> None:
    """Turn AsyncAPI or JSON Schema into a spec, and name whatever it cannot carry."""
    from sessionwire.spec import SpecError
    from sessionwire.spec.importing import import_file

    if os.path.lexists(out):
        fail(f"{out} already exists; give --out a new file")
    try:
        imported = import_file(file)
    except SpecError as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(CANNOT_RUN) from None
    _create(out, imported.text)
    for note in imported.notes:
        typer.echo(_printable(f"{note.at}: {note.message} [{note.code}]"))
    spec = imported.spec
    counts = {"command": spec.commands, "event": spec.events, "type": spec.types, "note": imported.notes}
    summary = ", ".join(f"{len(items)} {noun}{'s' * (len(items) != 1)}" for noun, items in counts.items())
    typer.echo(f"wrote {out}: {summary}.")


def _create(out: Path, text: str) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        file = out.open("x", encoding="utf-8", newline="\n")
        try:
            with file:
                file.write(text)
        except OSError:
            out.unlink()
            raise
    except OSError as error:
        fail(f"cannot write {out}: {error.strerror}")


def _printable(line: str) -> str:
    """Notes quote names from the file, which must not reach a terminal as control codes."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
