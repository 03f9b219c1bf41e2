"""What every subcommand shares: exit statuses, and failing with one clear message."""

import gc
from typing import TYPE_CHECKING, NoReturn

import typer

if TYPE_CHECKING:
    from sessionwire.spec import Spec

FINDINGS = 1
CANNOT_RUN = 2
DEFAULT_SPEC = "sessionwire"
SPEC_HELP = "A spec file or folder, or the name of a bundled spec."


def fail(message: str) -> NoReturn:
    """Stop because the job cannot be done."""
    typer.echo(f"error: {message}", err=True)
    raise typer.Exit(CANNOT_RUN)


def load_spec(source: str) -> "Spec":
    from sessionwire.spec import SpecError, load

    gc.set_threshold(20_000)  # A spec is many small objects, none of them garbage.
    try:
        return load(source)
    except SpecError as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(CANNOT_RUN) from None
