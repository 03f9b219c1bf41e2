"""`sessionwire store`."""

from pathlib import Path
from typing import Annotated

import typer

from sessionwire.cli.common import fail

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def _store() -> None:
    """Look after the reference server's store."""


@app.command()
def backup(
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="A folder that does not exist yet.")],
    store: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The SQLite journal. Default: the one that `serve` would use."),
    ] = None,
) -> None:
    """Copy the store, with its uploads and images. The server may be running.

    To restore, stop the server and start it with --store naming the journal in a copy of DEST.
    """
    from sessionwire_server import StartupError
    from sessionwire_server.daemon.config import read_settings
    from sessionwire_server.journal.backup import BackupError, back_up

    try:
        copy = back_up(read_settings({} if store is None else {"store": store}).store, destination)
    except (StartupError, BackupError) as error:
        fail(str(error))
    typer.echo(f"copied {_count(copy.events, 'event')} and {_count(copy.files, 'file')} to {copy.store}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
