"""The `sessionwire` command.

Each subcommand's module declares its options and imports the code that does the work inside the
function, so `sessionwire --help` loads no generator, suite or server.
"""

import io
import sys
from typing import Annotated

import typer

from sessionwire.cli import (
    channel,
    check,
    docs,
    evolve,
    generate,
    import_,
    init,
    judging,
    observe,
    serve,
    service,
    store,
    token,
)

__all__ = ["main"]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(init.init)
app.command()(generate.generate)
app.command()(docs.docs)
app.command()(evolve.lint)
app.command()(evolve.diff)
app.command("import")(import_.import_)
app.command(cls=judging.WritesReports)(check.check)
app.command(cls=judging.WritesReports)(observe.verify)
app.command(cls=judging.WritesReports)(observe.watch)
app.command(cls=serve.TakesSettings)(serve.serve)
app.command(cls=serve.TakesSettings)(service.install)
app.command()(service.uninstall)
app.add_typer(store.app, name="store")
app.add_typer(channel.app, name="channel")
app.add_typer(token.app, name="token")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"sessionwire {version('sessionwire')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """One YAML spec for a socket protocol: models, types, docs and a conformance suite.

    Exit status: 0 all is well, 1 findings, 2 the job could not be done.
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="sessionwire")
