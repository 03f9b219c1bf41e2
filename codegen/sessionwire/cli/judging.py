"""What the commands that judge an implementation share: options, and how they end."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from sessionwire.cli.common import SPEC_HELP, fail

if TYPE_CHECKING:
    from sessionwire_conformance import Options, Report
    from sessionwire_conformance.report import ReportFile

SpecOption = Annotated[str, typer.Option("--spec", metavar="SPEC", help=SPEC_HELP)]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set one of the spec's parameters.")
]
ReportOption = Annotated[
    list[str] | None,
    typer.Option("--report", metavar="FORMAT:FILE", help="Also write a report: json, junit or html."),
]
KnownFailuresOption = Annotated[
    Path | None,
    typer.Option("--known-failures", metavar="FILE", help="Rule ids, one a line, that do not fail the run."),
]
PythonRulesOption = Annotated[
    str | None,
    typer.Option(
        "--python-rules", metavar="MODULE", help="The module or .py file with the spec's Python rules."
    ),
]
DocsOption = Annotated[
    str | None, typer.Option("--docs", metavar="URL|DIR", help="The spec's site, for links to its rules.")
]
CaOption = Annotated[
    str | None, typer.Option("--ca", metavar="FILE", help="Trust the certificates in this file.")
]


@contextmanager
def clear_errors() -> Iterator[None]:
    from sessionwire_conformance import CannotRun

    try:
        yield
    except CannotRun as error:
        fail(str(error))


def pairs(items: list[str] | None, separator: str, usage: str) -> dict[str, str]:
    """The error does not repeat the item, which may be a secret."""
    split = [item.partition(separator) for item in items or ()]
    if not all(name.strip() and found for name, found, _ in split):
        fail(usage)
    return {name.strip(): value.strip() for name, _, value in split}


def options(
    settings: list[str] | None, known_failures: Path | None, python_rules: str | None, docs: str | None
) -> "Options":
    from sessionwire_conformance import Options

    params = pairs(settings, "=", "--set takes NAME=VALUE")
    return Options(params=params, known_failures=_lines(known_failures), python_rules=python_rules, docs=docs)


def _lines(path: Path | None) -> list[str]:
    if path is None:
        return []
    from sessionwire.spec.text import open_text

    try:
        with open_text(path) as file:
            return list(file)
    except (OSError, UnicodeError) as error:
        fail(f"cannot read {path}: {getattr(error, 'strerror', 'it is not text')}")


def report_files(items: list[str] | None, keep: Path | None = None) -> "list[ReportFile]":
    from sessionwire_conformance.report import ReportFile

    files = [ReportFile.parse(item) for item in items or ()]
    if keep and any(file.path.resolve() == keep.resolve() for file in files):
        fail(f"a report would overwrite the trace in {keep}")
    return files


def finish(report: "Report", files: "list[ReportFile]") -> NoReturn:
    from sessionwire_conformance.report import terminal

    terminal.show(report)
    for file in files:
        file.write(report)
    raise typer.Exit(report.exit_code)
