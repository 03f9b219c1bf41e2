"""`sessionwire lint` and `sessionwire diff`."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwire.cli.common import CANNOT_RUN, FINDINGS, SPEC_HELP, fail

if TYPE_CHECKING:
    from sessionwire.spec import Spec

_UNREADABLE = {
    "not-found",
    "unreadable",
    "bad-encoding",
    "yaml-syntax",
    "too-large",
    "too-deep",
    "no-libyaml",
}


def lint(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help=SPEC_HELP)],
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Pass over this kind of finding.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
) -> None:
    """Find mistakes in a spec, and parts of it that do nothing."""
    from sessionwire.spec import SpecError, load
    from sessionwire.spec import lint as linter
    from sessionwire.spec.problems import suggest

    for code in set(ignore or ()).difference(linter.CODES):
        fail(f"`{code}` is not something that can be ignored{suggest(code, linter.CODES)}")
    try:
        problems = [problem for problem in linter.lint(load(spec)) if problem.code not in (ignore or ())]
    except SpecError as error:
        if any(problem.code in _UNREADABLE for problem in error.problems):
            typer.echo(str(error), err=True)
            raise typer.Exit(CANNOT_RUN) from None
        problems = list(error.problems)
    warnings = 0
    for problem in problems:
        is_warning = problem.code in linter.WARNINGS and not strict
        warnings += is_warning
        typer.echo(problem.labelled("warning" if is_warning else "error"))
    errors = len(problems) - warnings
    typer.echo(f"{spec}: {errors} error{'s' * (errors != 1)}, {warnings} warning{'s' * (warnings != 1)}.")
    raise typer.Exit(FINDINGS if errors else 0)


def diff(
    old: Annotated[
        str, typer.Argument(metavar="OLD", help="A spec; REF:PATH; or a git ref, for NEW as it was.")
    ],
    new: Annotated[str, typer.Argument(metavar="NEW", help="A spec, or REF:PATH.")],
) -> None:
    """Say whether each change to a spec breaks clients, breaks servers, or is safe."""
    from sessionwire.spec import SpecError
    from sessionwire.spec.diff import diff as compare

    with tempfile.TemporaryDirectory() as scratch:
        copies: dict[str, str] = {}

        def shown(text: object) -> str:
            for folder, ref in copies.items():
                text = str(text).replace(f"{folder}{os.sep}", f"{ref}:").replace(folder, ref)
            return str(text)

        try:
            after = _load(new, None, Path(scratch, "new"), copies)
            changes = compare(_load(old, new, Path(scratch, "old"), copies), after)
        except SpecError as error:
            typer.echo(shown(error), err=True)
            raise typer.Exit(CANNOT_RUN) from None
        except RecursionError:
            fail("these specs' types are built on one another too deeply to compare")
    for change in changes:
        typer.echo(shown(change))
    clients, servers = (sum(side in change.breaks for change in changes) for side in ("client", "server"))
    safe = sum(not change.breaks for change in changes)
    typer.echo(f"Changes: {clients} breaking clients, {servers} breaking servers, {safe} safe.")
    raise typer.Exit(FINDINGS if clients or servers else 0)


def _load(source: str, counterpart: str | None, scratch: Path, copies: dict[str, str]) -> "Spec":
    """A path or a bundled name wins over a git ref of the same name."""
    from sessionwire.spec import load
    from sessionwire.spec.diff.git import copy_at_ref
    from sessionwire.spec.read.sources import bundled

    ref, _, path = source.partition(":")
    path = path or (counterpart or "").rpartition(":")[2]
    if source in bundled() or os.path.exists(source) or not (ref and path):
        return load(source)
    copies[str(scratch)] = ref
    return load(copy_at_ref(ref, bundled().get(path, Path(path)), scratch))
