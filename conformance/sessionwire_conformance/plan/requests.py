"""The fixed plans for HTTP: each contract once, and then with each thing wrong."""

from collections.abc import Iterator

from sessionwire.spec.model import Contract
from sessionwire.spec.shapes import Record
from sessionwire_conformance.plan import damage
from sessionwire_conformance.plan.scope import Scope
from sessionwire_conformance.plan.steps import Plan, Play, Probe, Request


def requests(scope: Scope, scenarios: list[Plan]) -> Iterator[Plan]:
    """Only a scenario knows how to bring a record to the state in which a request succeeds.

    So a contract that scenarios call is probed in the course of one of them, and any other by itself.
    """
    survey = scope.survey
    probes = {name: list(_probes(scope, contract)) for name, contract in survey.spec.contracts.items()}
    left = {name for name in probes if probes[name]}
    plays = {step.rule: step for plan in reversed(scenarios) for step in plan if isinstance(step, Play)}
    calls = {rule: survey.successes(rule) for rule in plays if not survey.spec.behaviour.rules[rule].restarts}
    played = set[str]().union(*calls.values())
    alone = (each for each in scope.contracts if each.name not in played and scope.may_request(each))
    yield from ((Request(contract=each.name),) for each in alone)
    while calls and left:
        rule = max(calls, key=lambda each: (len(left & calls[each]), -len(calls[each])))
        if not (reached := left & calls.pop(rule)):
            break
        left -= reached
        yield (*(probe for name in sorted(reached) for probe in probes[name]), plays[rule])
    for name in sorted(left):
        if scope.may_request(survey.spec.contracts[name]):
            yield (*probes[name], Request(contract=name))


def _probes(scope: Scope, contract: Contract) -> Iterator[Probe]:
    behaviour, name = scope.survey.spec.behaviour, contract.name
    if contract.security and behaviour.security_rules[name, "unauthenticated"] in scope.rules:
        yield Probe(contract=name, lacks="known token")
        yield from () if contract.security.optional else [Probe(contract=name, lacks="token")]
    if behaviour.security_rules.get((name, "forbidden")) in scope.rules:
        yield Probe(contract=name, lacks="scope")
    if behaviour.contract_rules[name] in scope.rules:
        for how, path in damage.damages(scope.survey, name, scope.survey.inputs(contract)):
            if _can_be_sent(contract, how, path):
                yield Probe(contract=name, damage=how, damaged=path)
        for how, path in damage.damages(scope.survey, name, Record(fields=contract.request_headers)):
            if how in ("missing", "too_long"):
                yield Probe(contract=name, damage=how, damaged=path, header=True)
        if contract.body and contract.body.shape and contract.body.media == "json":
            yield Probe(contract=name)


def _can_be_sent(contract: Contract, how: str, path: tuple[str, ...]) -> bool:
    """In a URL or a form everything is text, and a path with a part missing is another route."""
    if path[0] == "body":
        media = contract.body.media if contract.body else None
        return media == "json" or how == "too_long" or (media == "multipart" and how == "missing")
    in_path = f"{{{path[0]}}}" in contract.path
    return (
        len(path) == 1
        and how not in ("mistyped", "lookalike", "null", "bad_item")
        and not (in_path and how == "missing")
    )
