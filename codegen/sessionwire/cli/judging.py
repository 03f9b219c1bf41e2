"""What the commands that judge an implementation share: options, and how they end."""

import itertools
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from sessionwire.cli.common import SPEC_HELP, fail, load_spec

if TYPE_CHECKING:
    from sessionwire.spec import Spec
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
    typer.Option("--known-failures", metavar="FILE", help="Rules, or causes, that do not fail the run."),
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


class WritesReports(TyperCommand):
    """Removes earlier reports before it reads its arguments, so that none outlives a run that fails."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not (ctx.resilient_parsing or set(args) & set(ctx.help_option_names)):
            _remove_reports(args)
        return super().parse_args(ctx, args)


def _remove_reports(args: list[str]) -> None:
    words = [word for arg in args for word in (arg.split("=", 1) if arg.startswith("--") else [arg])]
    inputs = {os.path.realpath(word) for word in words}
    for flag, value in itertools.pairwise(words):
        name, _, file = value.partition(":")
        path = Path(os.path.realpath(file))
        # /dev/stdout may lead to a file, which is then the shell's.
        if flag == "--report" and name in ("json", "junit", "html") and not file.startswith("/dev/"):
            with suppress(OSError):  # A file that cannot be written is reported later.
                if path.is_file() and str(path) not in inputs:
                    os.truncate(path, 0)  # Its folder may be read-only.
                    path.unlink()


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


def judge(
    source: str, reports: list[str] | None, run: "Callable[[Spec], Report]", keep: Path | None = None
) -> NoReturn:
    """Show and write the outcome of a run, and exit. `keep` is a trace that no report may overwrite."""
    from sessionwire_conformance import CannotRun, Report
    from sessionwire_conformance.errors import describe
    from sessionwire_conformance.report import terminal

    spec = load_spec(source)
    try:
        files = _report_files(reports, keep)
        try:
            report = run(spec)
        except CannotRun as error:
            for file in files:
                file.write(Report.of_failure(spec, str(error)))
            raise
        try:
            terminal.show(report)
        finally:
            for file in files:
                file.write(report)
    except CannotRun as error:
        fail(str(error))
    except Exception as error:
        fail(describe(error))
    raise typer.Exit(report.exit_code)


def _report_files(items: list[str] | None, keep: Path | None) -> "list[ReportFile]":
    from sessionwire_conformance import CannotRun
    from sessionwire_conformance.report import ReportFile

    files = [ReportFile.parse(item) for item in items or ()]
    if keep and any(file.path.resolve() == keep.resolve() for file in files):
        raise CannotRun(f"a report would overwrite the trace in {keep}")
    return files
