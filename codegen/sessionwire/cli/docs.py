"""`sessionwire docs`."""

from pathlib import Path
from typing import Annotated

import typer

from sessionwire.cli.common import DEFAULT_SPEC, SPEC_HELP, fail, load_spec


def docs(
    spec: Annotated[str, typer.Argument(metavar="[SPEC]", help=SPEC_HELP)] = DEFAULT_SPEC,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the site goes.")] = Path("site"),
    manual: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Add DIR/README.md and DIR/docs/*.md; the spec moves to protocol/."),
    ] = None,
    also: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Add another spec, in specs/NAME/. Repeatable.")
    ] = None,
) -> None:
    """Build a static, searchable site from a spec. It works offline."""
    from sessionwire.emit import output, site

    model, others = load_spec(spec), [load_spec(other) for other in also or ()]
    written = site.Manual(manual) if manual else None
    try:
        files = site.build(model, written, others)
        output.apply(out, output.plan(out, files))
    except (site.SiteError, output.OutputError) as error:
        fail(str(error))
    for warning in written.warnings if written else ():
        typer.echo(f"warning: {warning}", err=True)
    pages = sum(name.endswith(".html") for name in files)
    typer.echo(f"Built {pages} pages. Open {(out / 'index.html').absolute().as_uri()}")
