"""`sessionwire generate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwire.cli.common import CANNOT_RUN, DEFAULT_SPEC, FINDINGS, SPEC_HELP, fail, load_spec

if TYPE_CHECKING:
    from sessionwire.emit.output import Change


def generate(
    spec: Annotated[str, typer.Argument(metavar="[SPEC]", help=SPEC_HELP)] = DEFAULT_SPEC,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where each target gets a folder.")] = Path(
        "generated"
    ),
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="python, typescript, docs, schema, asyncapi or openapi. Repeatable; the default is all.",
        ),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit 1 if the output is stale.")
    ] = False,
) -> None:
    """Write Pydantic models, TypeScript, docs, JSON Schema, AsyncAPI and OpenAPI for a spec."""
    from sessionwire.emit import TARGETS, output, render
    from sessionwire.spec.problems import Problems, SpecError, suggest

    for name in target or ():
        if name not in TARGETS:
            fail(f"there is no target `{name}`{suggest(name, TARGETS)}")
    model = load_spec(spec)
    problems = Problems()
    files = {}
    for name in TARGETS:
        if not target or name in target:
            with problems.collect():
                files[name] = render(model, name)
    try:
        problems.raise_any()
        changes = [change for name in files for change in _plan(out / name, files[name])]
        if not check:
            output.apply(out, changes)
    except SpecError as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(CANNOT_RUN) from None
    except output.OutputError as error:
        fail(str(error))

    if target and "openapi" in target and not (model.contracts or model.webhooks):
        typer.echo(f"{model.name} has no contracts, so there is no OpenAPI document.")
    shown = [change for change in changes if change.name != output.MANIFEST] or changes
    if check and changes:
        for change in shown:
            typer.echo(f"{change.state}: {change.path}")
        typer.echo(f"{out} is out of date; run this command without --check.")
        raise typer.Exit(FINDINGS)
    for change in shown:
        typer.echo(f"{'removed' if change.content is None else 'wrote'} {change.path}")
    written = ", ".join(name for name in files if files[name]) or "nothing to write"
    typer.echo(f"{out} is up to date with {model.name} {model.version}: {written}.")


def _plan(folder: Path, files: dict[str, str]) -> "list[Change]":
    """A target with nothing to say gets no folder, but one that it left earlier is cleared."""
    from sessionwire.emit import output

    return output.plan(folder, files) if files or (folder / output.MANIFEST).exists() else []
