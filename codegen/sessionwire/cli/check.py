"""`sessionwire check`."""

import math
import shlex
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sessionwire.cli import judging
from sessionwire.cli.common import DEFAULT_SPEC, fail

if TYPE_CHECKING:
    from sessionwire.spec import Spec
    from sessionwire_conformance import Options, Report

_EFFECTS = ("spends", "disrupts")
_FAILURES_DIR = Path(".sessionwire/failures")


def _many(name: str, metavar: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(name, metavar=metavar, help=help, show_default=False)
    return option


def check(
    urls: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[URL]...",
            help="ws://, wss://, tcp://HOST:PORT or unix:PATH. Several are the nodes of one deployment.",
        ),
    ] = None,
    spec: judging.SpecOption = DEFAULT_SPEC,
    run: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Start the implementation. With no URL, it speaks on stdio."),
    ] = None,
    capability: Annotated[
        list[str] | None, _many("--capability", "NAME", "Check only this capability.")
    ] = None,
    rule: Annotated[
        list[str] | None, _many("--rule", "ID", "Check only this rule; * matches anything.")
    ] = None,
    settings: judging.SetOption = None,
    allow: Annotated[
        list[str] | None, _many("--allow", "spends|disrupts", "Send commands that have this effect.")
    ] = None,
    header: Annotated[
        list[str] | None, _many("--header", "'K: V'", "Send this header. ${env:NAME} reads the environment.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", min=0, help="Draw the same plans again.")] = None,
    max_time: Annotated[
        float, typer.Option(metavar="SECONDS", help="Give a verdict within this time.")
    ] = 120,
    plans: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            help="Random plans to play after the fixed ones.",
            show_default="until the time is used, or coverage stops growing",
        ),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=64, help="Plans to play at once.")
    ] = None,
    fail_fast: Annotated[
        bool, typer.Option("--fail-fast", help="Stop once a MUST rule has failed and been shrunk.")
    ] = False,
    failover: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Nodes may die, and the others have this long to take over."),
    ] = None,
    known_failures: judging.KnownFailuresOption = None,
    report: judging.ReportOption = None,
    failures_dir: Annotated[
        Path, typer.Option(metavar="DIR", help="Where failing plans are kept, to be played first next time.")
    ] = _FAILURES_DIR,
    python_rules: judging.PythonRulesOption = None,
    docs: judging.DocsOption = None,
    http: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Where the HTTP contracts are, if not beside the socket."),
    ] = None,
    receiver: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Have the server deliver webhooks to this machine's IP address."
        ),
    ] = None,
    ca: judging.CaOption = None,
) -> None:
    """Drive a live implementation, and judge it by a spec's rules."""
    began = time.monotonic()
    for effect in set(allow or ()).difference(_EFFECTS):
        fail(f"--allow takes spends or disrupts, not `{effect}`")
    if not 0 < max_time < math.inf:
        fail("--max-time takes a number of seconds above 0")
    import sessionwire_conformance as suite
    from sessionwire_conformance.options import parameters_of
    from sessionwire_conformance.report import terminal

    options = replace(
        judging.options(settings, known_failures, python_rules, docs),
        url=urls,
        run=run,
        capabilities=capability or (),
        rules=rule or (),
        allow=allow or (),
        headers=judging.pairs(header, ":", "--header takes 'NAME: VALUE'"),
        seed=seed,
        plans=plans,
        jobs=jobs,
        fail_fast=fail_fast,
        failover=failover,
        failures_dir=failures_dir,
        http=http,
        receiver=receiver,
        ca=ca,
    )

    def play(loaded: "Spec") -> "Report":
        left = max(max_time - (time.monotonic() - began), max_time / 2)  # Loading counts too.
        with terminal.progress() as on_progress:
            result = suite.check(loaded, replace(options, max_time=left), on_progress)
        hidden = {name for name, parameter in parameters_of(loaded).items() if parameter.secret}
        return replace(result, repeat=_repeat(spec, replace(options, seed=result.seed), hidden))

    judging.judge(spec, report, play)


def _repeat(spec: str, options: "Options", hidden: set[str]) -> str:
    """The command that plays the same plans. It shows a secret only as the `${env:...}` that names it."""
    from sessionwire_conformance.secrets import MASK, Redactor

    def shown(value: str, secret: bool) -> str:
        return MASK if secret and "${env:" not in value else value

    flags = [
        ("--spec", spec if spec != DEFAULT_SPEC else None),
        ("--run", options.run),
        *(("--set", f"{name}={shown(value, name in hidden)}") for name, value in options.params.items()),
        *(("--allow", effect) for effect in options.allow),
        *(("--header", f"{name}: {shown(value, True)}") for name, value in options.headers.items()),
        ("--failures-dir", str(options.failures_dir) if options.failures_dir != _FAILURES_DIR else None),
        ("--failover", f"{options.failover:g}" if options.failover else None),
        ("--python-rules", options.python_rules),
        ("--http", options.http),
        ("--receiver", options.receiver),
        ("--ca", options.ca),
        ("--seed", str(options.seed)),
    ]
    words = [
        "sessionwire",
        "check",
        *options.urls,
        *(w for pair in flags if pair[1] for w in pair),
    ]
    redact = Redactor(value for name, value in options.params.items() if shown(value, name in hidden) == MASK)
    for name, value in options.headers.items():
        redact.add_header(name, value)
    for url in filter(None, [*options.urls, options.http]):
        redact.add_url(url)
    return shlex.join(redact(words))
