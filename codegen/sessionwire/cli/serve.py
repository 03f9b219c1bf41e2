"""`sessionwire serve`."""

import os
from typing import Annotated, Any

import typer

from sessionwire.cli.common import fail


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


def serve(
    host: Annotated[str | None, _option("H", "The address to listen on. Default: 127.0.0.1.")] = None,
    port: Annotated[str | None, _option("N", "The port; 0 picks a free one. Default: 4319.")] = None,
    store: Annotated[
        str | None, _option("FILE", "The SQLite journal. Default: ~/.local/state/sessionwire/journal.db.")
    ] = None,
    root: Annotated[
        str | None, _option("DIR", "The directory that no path may leave. Default: the current one.")
    ] = None,
    token: Annotated[
        str | None, _option("T", "Require `Authorization: Bearer T`. Needed on any address but loopback.")
    ] = None,
    agent: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Run the reference server, with the scripted agent.

    Each option is also read from the environment, as SESSIONWIRE_HOST, SESSIONWIRE_PORT and so on.
    """
    if agent or os.environ.get("SESSIONWIRE_AGENT"):
        fail("--agent: this version runs only the scripted agent; run your own with create_app()")

    from sessionwire_server import StartupError, serving

    try:
        status = serving.serve(
            serving.read_settings(host=host, port=port, store=store, root=root, token=token)
        )
    except StartupError as error:
        fail(str(error))
    raise typer.Exit(status)
