"""The plans that every run plays: one for each thing that the spec says can happen."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from sessionwire.spec.model import Contract
from sessionwire_conformance.plan import damage
from sessionwire_conformance.plan.scope import Scope
from sessionwire_conformance.plan.steps import (
    Audit,
    Garbage,
    Plan,
    Play,
    Request,
    Restart,
    Resume,
    Send,
    Settle,
    Silence,
)


def agenda(scope: Scope, scenarios: list[Plan]) -> list[Plan]:
    """The kinds take turns, so that a run that is cut short has still tried some of each."""
    kinds = (scenarios, _states(scope), _malformed(scope), _damaged(scope), _logs(scope), _contracts(scope))
    return [plan for plan in chain.from_iterable(zip_longest(*kinds)) if plan]


def restarts(scope: Scope) -> Iterator[Plan]:
    for log in scope.logs:
        if log.rules.get("restart") in scope.rules:
            yield from (
                (*writer, Settle(), Restart(), Audit(), *scope.epilogue) for writer in _writers(scope)[:1]
            )


def _states(scope: Scope) -> Iterator[Plan]:
    """Silence wherever there is a timeout, and then every command in every state."""
    survey = scope.survey
    for state in survey.states:
        timeout = survey.spec.behaviour.connection.states[state].timeout
        if timeout and timeout.rule in scope.rules:
            yield (Silence(state=state),)
    pairs = [(state, command) for state in survey.states for command in scope.commands]
    pairs.sort(key=lambda pair: (survey.home(pair[1]) != pair[0], survey.welcomes(*pair)))
    refused = [pair for pair in pairs if not survey.welcomes(*pair)]
    for state, command in dict.fromkeys([*refused[:2], *pairs]):
        for variant in range(len(survey.variants(command))):
            yield (Send(command=command, variant=variant, state=state),)


def _malformed(scope: Scope) -> Iterator[Plan]:
    survey, transport = scope.survey, scope.survey.spec.transport
    samples = [s for s in chain.from_iterable(zip_longest(damage.UNDECODABLE, damage.NOT_COMMANDS)) if s]
    if transport.kind != "websocket" and transport.framing == "newline":
        samples.remove("empty")  # A blank line is no frame at all.
    tag = (transport.discriminator,)
    for state in dict.fromkeys([survey.states[0], survey.working_state]):
        harmless = [name for name in scope.commands if not survey.spec.commands[name].effect]
        for command in sorted(harmless, key=lambda name: not survey.id_field(name))[:1]:
            yield (Send(command=command, state=state, damage="unknown_tag", damaged=tag),)
            yield (Send(command=command, state=state, damage="missing", damaged=tag),)
            yield (Send(command=command, state=state, damage="mistyped", damaged=tag),)
            if transport.kind == "websocket" and transport.encoding == "json":
                yield (Send(command=command, state=state, damage="binary"),)
        yield from ((Garbage(sample=sample, state=state),) for sample in samples)
    if transport.max_frame_bytes and scope.commands:
        yield (Garbage(sample=damage.OVERSIZED),)


def _damaged(scope: Scope) -> Iterator[Plan]:
    survey = scope.survey
    for command in scope.commands:
        for variant, record in enumerate(survey.variants(command)):
            for how, path in damage.damages(survey, record):
                if path != (survey.spec.transport.discriminator,):
                    state = survey.home(command)
                    yield (Send(command=command, variant=variant, state=state, damage=how, damaged=path),)


def _writers(scope: Scope) -> list[Plan]:
    """Plans likely to put entries in a log, the likeliest first."""
    survey = scope.survey
    resumes = [log.resume for log in scope.logs]
    ranked = sorted(scope.commands, key=lambda name: (not survey.spec.commands[name].effect, name in resumes))
    writers: list[Plan] = [(Play(rule=step.rule),) for step in scope.epilogue]
    for command in ranked[: 0 if writers else 3]:
        readers = (Resume(log=log.name) for log in scope.logs)
        writers.append((*readers, *[Send(command=command, state=survey.home(command))] * 2))
    return writers


def _logs(scope: Scope) -> Iterator[Plan]:
    for log in scope.logs:
        for writer in _writers(scope):
            for cursor in range(3):
                yield (*writer, Settle(), Resume(conn=1, log=log.name, cursor=cursor), *writer[-1:], Audit())


def _contracts(scope: Scope) -> Iterator[Plan]:
    for contract in scope.contracts:
        yield (Request(contract=contract.name),)
    for contract in scope.contracts:
        for how, path in damage.damages(scope.survey, scope.survey.inputs(contract)):
            if _can_be_sent(contract, how, path):
                yield (Request(contract=contract.name, damage=how, damaged=path),)


def _can_be_sent(contract: Contract, how: str, path: tuple[str, ...]) -> bool:
    """In a URL or a form everything is text, and a path with a part missing is another route."""
    if path[0] == "body":
        media = contract.body.media if contract.body else None
        return media == "json" or how == "too_long" or (media == "multipart" and how == "missing")
    in_path = f"{{{path[0]}}}" in contract.path
    return len(path) == 1 and how != "mistyped" and not (in_path and how == "missing")
