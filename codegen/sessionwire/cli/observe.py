"""`sessionwire verify` and `sessionwire watch`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from sessionwire.cli import judging
from sessionwire.cli.common import DEFAULT_SPEC

EndpointOption = Annotated[
    str | None,
    typer.Option("--endpoint", metavar="NAME", help="The capability whose own transport the traffic is on."),
]


def verify(
    trace: Annotated[Path, typer.Argument(metavar="TRACE", help="A recording, as JSON Lines.")],
    spec: judging.SpecOption = DEFAULT_SPEC,
    endpoint: EndpointOption = None,
    settings: judging.SetOption = None,
    known_failures: judging.KnownFailuresOption = None,
    report: judging.ReportOption = None,
    python_rules: judging.PythonRulesOption = None,
    docs: judging.DocsOption = None,
) -> None:
    """Judge both sides of a recorded conversation."""
    import sessionwire_conformance as suite

    options = replace(judging.options(settings, known_failures, python_rules, docs), endpoint=endpoint)
    judging.judge(spec, report, lambda loaded: suite.verify(loaded, trace, options), keep=trace)


def watch(
    url: Annotated[str, typer.Argument(metavar="URL", help="The server: ws://, wss://, tcp:// or unix:.")],
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="Where clients connect; 0 picks one.")
    ],
    spec: judging.SpecOption = DEFAULT_SPEC,
    endpoint: EndpointOption = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the trace here.")] = None,
    settings: judging.SetOption = None,
    known_failures: judging.KnownFailuresOption = None,
    report: judging.ReportOption = None,
    python_rules: judging.PythonRulesOption = None,
    docs: judging.DocsOption = None,
    ca: judging.CaOption = None,
) -> None:
    """Stand between clients and a server, and judge both until Ctrl-C."""
    from sessionwire_conformance.observe import proxy
    from sessionwire_conformance.report.conversation import printable

    def on_listening(address: str) -> None:
        typer.echo(f"sessionwire is watching; connect to {address} and press Ctrl-C for the report")

    def on_finding(rule: str, message: str) -> None:
        typer.echo(f"broken  {rule}: {printable(message)}")

    options = replace(
        judging.options(settings, known_failures, python_rules, docs), url=url, ca=ca, endpoint=endpoint
    )
    judging.judge(
        spec,
        report,
        lambda loaded: proxy.watch(loaded, options, port, record, on_listening, on_finding),
        keep=record,
    )
