"""`sessionwire store`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwire.cli.common import fail

if TYPE_CHECKING:
    from pydantic import SecretStr

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

Store = Annotated[
    str | None,
    typer.Option(metavar="PATH|URL", help="The store. Default: the one that `serve` would use."),
]


@app.callback()
def _store() -> None:
    """Look after the reference server's store."""


@app.command()
def backup(
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="A folder that does not exist yet.")],
    store: Store = None,
) -> None:
    """Copy the store, with its uploads and images. The server may be running.

    To restore, stop the server and start it with --store naming the journal in a copy of DEST.
    """
    from sessionwire_server import StartupError
    from sessionwire_server.journal.backup import BackupError, back_up

    try:
        made = back_up(
            _file(store, "back up a PostgreSQL store with pg_dump; its tables hold the uploads too"),
            destination,
        )
    except (StartupError, BackupError) as error:
        fail(str(error))
    typer.echo(f"copied {_count(made.events, 'event')} and {_count(made.files, 'file')} to {made.store}")


@app.command()
def export(
    destination: Annotated[
        Path | None, typer.Argument(metavar="[DEST]", help="A new file. Default: standard output.")
    ] = None,
    store: Store = None,
) -> None:
    """Write every event as JSON Lines, without uploads and images. The server may be running."""
    from sessionwire_server import StartupError
    from sessionwire_server.journal.transfer import TransferError, export_events, export_to_file

    try:
        if destination is None or str(destination) == "-":
            export_events(_place(store), sys.stdout.buffer)
            sys.stdout.flush()
        else:
            events = export_to_file(_place(store), destination)
            typer.echo(f"exported {_count(events, 'event')} to {destination}")
    except (StartupError, TransferError) as error:
        fail(str(error))
    except BrokenPipeError:
        raise  # Typer ends quietly, as `| head` expects
    except OSError as error:
        fail(f"cannot export: {error.strerror}")


@app.command("import")
def import_(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="JSON Lines, or pizza's events.sqlite.")],
    store: Store = None,
    cwd: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            exists=True,
            file_okay=False,
            resolve_path=True,
            help="Where the imported sessions work. Default: where they did; for pizza's, here.",
        ),
    ] = None,
    as_sessions: Annotated[
        bool, typer.Option("--as-sessions", help="Also make a session of each of pizza's conversations.")
    ] = False,
) -> None:
    """Add a file's events to the store: all of them, or none. Stop the server first.

    Events that the store already has are passed over, so it is safe to import a file again.
    """
    from sessionwire_server import StartupError
    from sessionwire_server.journal.transfer import TransferError, import_events

    try:
        done = import_events(
            source,
            _file(store, "import into a SQLite store, then use `sessionwire store copy`"),
            cwd=str(cwd) if cwd else None,
            as_sessions=as_sessions,
        )
    except (StartupError, TransferError) as error:
        fail(f"{error}; nothing was imported")
    typer.echo(
        f"imported {_count(done.events, 'event')} and {_count(done.sessions, 'session')}"
        f" ({done.renumbered:,} renumbered, {done.known:,} already there)"
    )


@app.command()
def copy(
    url: Annotated[str, typer.Argument(metavar="URL", help="A PostgreSQL database that has no store yet.")],
    store: Store = None,
) -> None:
    """Copy a SQLite store, with its uploads and images, to PostgreSQL. Stop the server first.

    The copy is read back and compared before it is committed. The original stays as it is.
    """
    from sessionwire_server import StartupError

    try:
        from sessionwire_server.journal.postgres.copying import copy_store

        source = _file(store, "only a SQLite store can be copied; name its file with --store")
        try:
            target = _place(url)
        except StartupError as error:
            raise StartupError(str(error).replace("--store", "URL", 1)) from None
        if isinstance(target, Path):
            raise StartupError(
                "URL must start with postgresql://; for a file, use `sessionwire store backup`"
            )
        done = copy_store(source, target)
    except StartupError as error:
        fail(f"{error}; nothing was copied")
    typer.echo(
        f"copied and compared {_count(done.rows, 'row')} in {_count(done.tables, 'table')}"
        f" and {_count(done.files, 'file')}, now in {done.place}"
    )


def _file(store: str | None, otherwise: str) -> Path:
    place = _place(store)
    if not isinstance(place, Path):
        fail(otherwise)
    return place


def _place(store: str | None) -> "Path | SecretStr":
    from sessionwire_server.daemon.config import read_settings

    return read_settings({} if store is None else {"store": store}).store


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
