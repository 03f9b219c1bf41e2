"""`sessionwire store`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sessionwire.cli.common import fail

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

Store = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="The SQLite journal. Default: the one that `serve` would use."),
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
        copy = back_up(_path(store), destination)
    except (StartupError, BackupError) as error:
        fail(str(error))
    typer.echo(f"copied {_count(copy.events, 'event')} and {_count(copy.files, 'file')} to {copy.store}")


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
            export_events(_path(store), sys.stdout.buffer)
            sys.stdout.flush()
        else:
            events = export_to_file(_path(store), destination)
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
        done = import_events(source, _path(store), cwd=str(cwd) if cwd else None, as_sessions=as_sessions)
    except (StartupError, TransferError) as error:
        fail(f"{error}; nothing was imported")
    typer.echo(
        f"imported {_count(done.events, 'event')} and {_count(done.sessions, 'session')}"
        f" ({done.renumbered:,} renumbered, {done.known:,} already there)"
    )


def _path(store: str | None) -> Path:
    from sessionwire_server.daemon.config import read_settings

    return read_settings({} if store is None else {"store": store}).store


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
