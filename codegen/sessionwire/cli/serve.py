"""`sessionwire serve`."""

from functools import cached_property
from inspect import Parameter, Signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand
from typer.main import get_command

from sessionwire.cli.common import fail

if TYPE_CHECKING:
    from sessionwire_server.daemon.config import Option

_FLAGS = "sessionwire.flags"


class TakesSettings(TyperCommand):
    """A command with a flag for each of the server's settings. They are looked up only when it is used."""

    def get_params(self, ctx: Any) -> list[Any]:
        return [*self._settings, *super().get_params(ctx)]

    def invoke(self, ctx: Any) -> Any:
        values = {each.name: ctx.params.pop(each.name) for each in self._settings}
        ctx.meta[_FLAGS] = {name: value for name, value in values.items() if value not in (None, (), [])}
        return super().invoke(ctx)

    @cached_property
    def _settings(self) -> list[Any]:
        from sessionwire_server.daemon.config import OPTIONS

        def template() -> None:
            """Typer makes options only from a function's signature."""

        parameters = [_parameter(option) for option in OPTIONS.values()]
        template.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        template.__annotations__ = {each.name: each.annotation for each in parameters}
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command()(template)
        return list(get_command(app).params)


def _parameter(option: "Option") -> Parameter:
    kind = bool if option.is_switch else list[str] if option.is_list else str
    metavar = None if option.is_switch else option.metavar
    declared = typer.Option(None, metavar=metavar, help=option.help, show_default=False)
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=declared, annotation=kind | None)


def given_flags(context: typer.Context) -> dict[str, Any]:
    """The settings that were on the command line of a `TakesSettings` command, by name."""
    return dict(context.meta[_FLAGS])


def serve(
    context: typer.Context,
    env_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also read variables from this file of NAME=value lines."),
    ] = None,
    print_config: Annotated[
        bool,
        typer.Option("--print-config", help="Show each setting and its source, without secrets, and stop."),
    ] = False,
) -> None:
    """Run the reference server.

    Each setting is also read from the environment, as SESSIONWIRE_HOST, SESSIONWIRE_MAX_AGENTS and so on.
    """
    from sessionwire_server import StartupError, serving
    from sessionwire_server.daemon import config

    try:
        loaded = config.load(given_flags(context), env_file)
        if print_config:
            typer.echo(str(loaded))
            return
        status = serving.serve(loaded.settings)
    except StartupError as error:
        fail(str(error))
    raise typer.Exit(status)
