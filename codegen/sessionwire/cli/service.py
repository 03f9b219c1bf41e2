"""`sessionwire install` and `sessionwire uninstall`."""

from typing import Annotated

import typer

from sessionwire.cli.common import fail
from sessionwire.cli.serve import given_flags

Manager = Annotated[
    str | None, typer.Option(metavar="systemd|launchd", help="Default: launchd on macOS, and else systemd.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")]


def install(
    context: typer.Context,
    env: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Keep this variable's value, privately: an agent's API key, say."),
    ] = None,
    unset: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Drop a setting or a variable that was installed."),
    ] = None,
    manager: Manager = None,
    dry_run: DryRun = False,
) -> None:
    """Run the reference server as a service of yours, now and at each login.

    It takes the settings of `serve`. Those of earlier installs are kept unless you give them again.
    """
    from sessionwire_server import StartupError
    from sessionwire_server.daemon.service import Installer

    try:
        installer = Installer(manager, dry_run=dry_run, say=typer.echo)
        installer.install(given_flags(context), copy=env or (), unset=unset or ())
    except StartupError as error:
        fail(str(error))


def uninstall(manager: Manager = None, dry_run: DryRun = False) -> None:
    """Stop and remove the service. The store is kept."""
    from sessionwire_server import StartupError
    from sessionwire_server.daemon.service import Installer

    try:
        Installer(manager, dry_run=dry_run, say=typer.echo).uninstall()
    except StartupError as error:
        fail(str(error))
