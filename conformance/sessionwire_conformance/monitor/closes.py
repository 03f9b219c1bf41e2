"""What a close means: a close code, or over stdio the exit status of the process."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sessionwire.spec import steps
from sessionwire.spec.behaviour import Behaviour, Scenario
from sessionwire.spec.patterns import EXIT_STATUSES, Pattern
from sessionwire_conformance.monitor.observed import Observed
from sessionwire_conformance.monitor.wording import Fault

NO_CODE = ("", "0", "1006")


class Invitation(NamedTuple):
    """A close that a scenario waits for."""

    close: Pattern
    anywhere: bool
    """Whether it is on another connection than the step that leads to it."""


def is_crash(close: Observed) -> bool:
    return close.kind == "close" and close.name != "0" and close.frame.get("code") in EXIT_STATUSES


def _reads_code(pattern: Pattern) -> bool:
    return pattern.where is not None and "code" in pattern.where.members("frame")


def satisfies(seen: Observed, pattern: Pattern, scope: dict[str, object] | None = None) -> bool:
    """Whether this is what a pattern asks for. A crash is, only if the pattern says which status it wants."""
    return seen.matches(pattern, scope) and bool(pattern.names or not is_crash(seen) or _reads_code(pattern))


def lacks_status(close: Observed, pattern: Pattern) -> bool:
    """Whether the pattern is about an exit status, and the process had only closed its output."""
    about_status = _reads_code(pattern) or any(int(name) in EXIT_STATUSES for name in pattern.names)
    return not close.name and about_status


def how_closed(close: Observed) -> Fault:
    if close.frame.get("code") in EXIT_STATUSES:
        how = f"{'crashed' if is_crash(close) else 'exited'} with status {close.name}"
        return Fault(f"the server {how}", how)
    if close.name in NO_CODE:
        return Fault("the server dropped the connection", "dropped")
    return Fault(f"the server closed with {close.name}", f"closed with {close.name}")


def invitations(behaviour: Behaviour) -> dict[str, set[Invitation]]:
    """By the command or contract that leads to each, or "" if none does.

    Where a refusal or a timeout gives the same close, that says more exactly when it may come.
    """
    found: dict[str, set[Invitation]] = defaultdict(set)
    for rule in behaviour.rules.values():
        script = rule.definition.steps if isinstance(rule.definition, Scenario) else ()
        name, sender, has_values = "", None, False
        for conn, step in _placed(script, behaviour.routines, steps.FIRST_CONNECTION):
            if isinstance(step, steps.Send):
                name, sender, has_values = step.command, conn, bool(step.values.source)
            elif isinstance(step, steps.Call):
                name, sender, has_values = step.contract, None, False
            elif isinstance(step, steps.Expect) and step.mode != "never" and step.pattern.kind == "close":
                given = _declared(behaviour, name if sender == conn else "", has_values)
                if not any(_overlap(step.pattern, each) for each in given):
                    found[name].add(Invitation(step.pattern, sender != conn))
    return dict(found)


def _placed(
    script: tuple[steps.Step, ...], routines: steps.Routines, default: str
) -> Iterator[tuple[str, steps.Step]]:
    for step in script:
        yield step.conn or default, step
        if isinstance(step, steps.Do):
            yield from _placed(routines[step.routine], routines, step.conn or default)


def _declared(behaviour: Behaviour, command: str, may_be_malformed: bool) -> Iterator[Pattern]:
    connection = behaviour.connection
    yield from (
        state.timeout.gets[-1] for state in connection.states.values() if state.timeout and not command
    )
    for refusal in connection.refusals if command else ():
        if may_be_malformed if refusal.when.kind == "malformed" else command in refusal.when.names:
            yield refusal.gets[-1]


def _overlap(wanted: Pattern, given: Pattern) -> bool:
    return given.kind == "close" and bool(wanted.names & given.names or not (wanted.names and given.names))
