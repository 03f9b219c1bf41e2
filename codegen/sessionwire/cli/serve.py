"""`sessionwire serve`."""

from functools import cached_property
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

from sessionwire.cli.common import fail

_FLAGS = "sessionwire.flags"


class TakesSettings(TyperCommand):
    """A command with a flag for each of the server's settings. They are looked up when it is used."""

    def get_params(self, ctx: Any) -> list[Any]:
        return [*self._settings, *super().get_params(ctx)]

    @cached_property
    def _settings(self) -> list[TyperOption]:
        from sessionwire_server.daemon.config import OPTIONS

        return [
            TyperOption(
                param_decls=[f"{each.flag}/--no-{each.flag[2:]}" if each.is_switch else each.flag],
                is_flag=each.is_switch or None,
                multiple=each.is_list,
                metavar=None if each.is_switch else each.metavar,
                help=each.help,
                default=None,
                expose_value=False,
                callback=_keep,
            )
            for each in OPTIONS.values()
        ]


def _keep(context: Any, option: Any, value: object) -> None:
    if value not in (None, (), []):
        given_flags(context)[option.name] = value


def given_flags(context: typer.Context) -> dict[str, Any]:
    """The settings that were on the command line of a `TakesSettings` command, by name."""
    flags: dict[str, Any] = context.meta.setdefault(_FLAGS, {})
    return flags


def serve(context: typer.Context) -> None:
    """Run the reference server.

    Each setting is also read from the environment, as SESSIONWIRE_HOST, SESSIONWIRE_MAX_AGENTS and so on.
    """
    from sessionwire_server import StartupError, serving
    from sessionwire_server.daemon import config

    try:
        status = serving.serve(config.read_settings(given_flags(context)))
    except StartupError as error:
        fail(str(error))
    raise typer.Exit(status)
