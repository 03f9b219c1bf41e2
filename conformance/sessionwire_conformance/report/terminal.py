"""What a person sees: progress while a run goes on, and then its findings."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from sessionwire_conformance.engine import Progress
from sessionwire_conformance.report.conversation import (
    OWN,
    RELATED,
    Turn,
    conversation,
    heading,
    printable,
    related,
    remarks,
)
from sessionwire_conformance.results import Finding, Report, RuleResult

_LOG_EVERY = 5
_LISTED = 8
_IN_FULL = 3
"""How many of a rule's causes are shown with their conversation. The others get a line each."""
_LONGEST_FRAME = 8000
_LONGEST_HINT = 100


@contextmanager
def progress() -> Iterator[Callable[[Progress], None]]:
    """A line on standard error: redrawn on a terminal, and repeated now and then in a log."""
    console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)
    last = ("", 0.0)

    def describe(now: Progress) -> str:
        failing = f", {now.failed} failing" if now.failed else ""
        return f"{now.activity}: {now.plans} plans, {now.exercised} of {now.rules} rules exercised{failing}"

    def log(now: Progress) -> None:
        nonlocal last
        if now.activity != last[0] or time.monotonic() - last[1] >= _LOG_EVERY:
            last = now.activity, time.monotonic()
            console.print(describe(now))

    if not console.is_terminal:
        yield log
        return
    with console.status("connecting") as status:
        yield lambda now: status.update(describe(now))


def show(report: Report, console: Console | None = None) -> None:
    console = console or Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    console.print(
        Text.assemble((f"{report.spec} {report.spec_version}", "bold"), f" at {printable(report.target)}\n")
    )
    for rule in report.having("passed"):
        console.print(
            Text.assemble(("passed  ", "green"), rule.id, (f"  {_count(rule.checks, 'check')}", "dim"))
        )
    for rule in report.having("known_failure"):
        causes = f" (the first of {len(rule.findings)} causes)" * (len(rule.findings) > 1)
        console.print(
            Text.assemble(("known   ", "yellow"), rule.id, (f"  {_hint(rule.findings[0])}{causes}", "dim"))
        )
    _show_by_reason(report.having("not_exercised"), "yellow", None, console)
    _show_by_reason(report.having("skipped"), "dim", _LISTED, console)
    for rule in report.having("failed"):
        _show_failure(rule, report, console)
    console.print()
    covered = (f"{len(c.seen)}/{len(c.seen) + len(c.missed)} {kind}" for kind, c in report.coverage.items())
    console.print(f"Covered {', '.join(covered)}.")
    if losses := report.losses:
        console.print(f"Connections and requests: {losses['dropped']} dropped, {losses['refused']} refused.")
    for line in remarks(report):
        console.print(Text(line, "yellow"))
    if report.incomplete and report.exit_code != 1:
        console.print(Text(f"Could not check: {printable(report.incomplete)}.", "bold red"))
    console.print(Text(_summary(report), "bold green" if report.ok else "bold red"))


def _show_by_reason(rules: list[RuleResult], style: str, most: int | None, console: Console) -> None:
    by_reason = defaultdict(list)
    for rule in rules:
        by_reason[rule.message or ""].append(rule.id)
    for reason, ids in by_reason.items():
        names = _count(len(ids), "rule") if most and len(ids) > most else ", ".join(ids)
        console.print(Text(f"{rules[0].verdict} {names}: {printable(reason)}", style))


def _show_failure(rule: RuleResult, report: Report, console: Console) -> None:
    style = "bold red" if rule.level == "MUST" else "bold yellow"
    console.print(Text.assemble("\n", (f"FAILED  {rule.id}", style), f"  ({rule.binds} {rule.level})"))
    console.print(f"  {printable(rule.text)}")
    new = [finding for finding in rule.findings if not finding.known]
    for number, finding in enumerate(new[:_IN_FULL], 1):
        console.print(Text(f"\n  {heading(rule, number)}" if len(rule.findings) > 1 else "", "bold"))
        _show_finding(rule, finding, style, console)
    if further := new[_IN_FULL:]:
        console.print(
            f"\n  {_count(len(further), 'more cause')}, for --known-failures; a --report shows them:"
        )
        for finding in further:
            console.print(
                Text.assemble(f"    {printable(rule.line_for(finding))}", (f"  # {_hint(finding)}", "dim"))
            )
    if known := len(rule.findings) - len(new):
        console.print(Text(f"  Also seen: {_count(known, 'known cause')}.", "dim"))
    if rule.url:
        console.print(f"  Rule: {printable(rule.url)}")
    if report.repeat:
        console.print(f"  Repeat with: {printable(report.repeat_for(rule))}")


def _show_finding(rule: RuleResult, finding: Finding, style: str, console: Console) -> None:
    if finding.related:
        console.print(Text(f"  {RELATED}", "dim"))
        _show_turns(related(finding, _LONGEST_FRAME), console)
        console.print(Text(f"  {OWN}", "dim"))
    _show_turns(conversation(finding, _LONGEST_FRAME), console)
    console.print(Text(f"\n  {printable(finding.message)}", style))
    if finding.reproduced:
        console.print(
            f"  Seen again in {finding.reproduced[0]} of {_count(finding.reproduced[1], 'replay')}."
        )
    console.print(f"  For --known-failures: {printable(rule.line_for(finding))}")


def _show_turns(turns: list[Turn], console: Console) -> None:
    for turn in turns:
        console.print(Text(f"  {turn}", {"send": "cyan", "recv": "", None: "dim"}[turn.dir]))


def _hint(finding: Finding) -> str:
    message = printable(finding.message)
    return message if len(message) <= _LONGEST_HINT else f"{message[:_LONGEST_HINT]}…"


def _summary(report: Report) -> str:
    failed = report.having("failed")
    advisory = sum(rule.level == "SHOULD" for rule in failed)
    parts = [
        f"{len(report.having('passed'))} passed",
        f"{len(failed)} failed" + f" ({advisory} SHOULD)" * bool(advisory),
    ]
    if known := len(report.having("known_failure")):
        parts.append(_count(known, "known failure"))
    parts += [
        f"{len(report.having('not_exercised'))} not exercised",
        f"{len(report.having('skipped'))} skipped",
    ]
    run = (
        f" ({_count(report.plans, 'plan')} in {report.seconds:.1f} s, seed {report.seed})"
        if report.plans
        else ""
    )
    return f"Rules: {', '.join(parts)}{run}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
