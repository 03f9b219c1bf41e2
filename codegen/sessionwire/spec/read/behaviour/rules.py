"""Reads `rules`: invariants, flows, models, scenarios and Python rules."""

import re
from dataclasses import replace

from sessionwire.spec.behaviour import Flow, Invariant, PythonRule, Rule, Scenario, State
from sessionwire.spec.model import Contract, Message, Spec
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import suggest
from sessionwire.spec.read.behaviour.connection import read_transition
from sessionwire.spec.read.behaviour.context import ON_A_FRAME, Context, sentence
from sessionwire.spec.read.behaviour.models import read_model
from sessionwire.spec.read.behaviour.patterns import read_pattern, read_subject
from sessionwire.spec.read.behaviour.scenarios import check_connections, check_variables, read_steps
from sessionwire.spec.read.behaviour.values import read_remembered
from sessionwire.spec.steps import (
    FIRST_CONNECTION,
    Call,
    Condition,
    Expect,
    Next,
    Receiver,
    Restart,
    Routines,
    Send,
    Step,
    Via,
)
from sessionwire.spec.terms import SIDES
from sessionwire.spec.uses import across

_ID = re.compile(r"[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*")
_COMMON = ("level", "binds", "needs")
_KINDS = {
    "assert": ("on", "per", "remember"),
    "flow": ("per", "reset"),
    "model": ("per", "initially"),
    "scenario": ("given", "after_every_plan"),
    "python": (),
}


def read_rule(context: Context, entry: Entry, routines: Routines) -> Rule:
    if not _ID.fullmatch(entry.name):
        raise entry.key.error("bad-name", "a rule id is letters, digits, `_` and `-`, in parts joined by `.`")
    if context.capability and not entry.name.startswith(f"{context.capability}."):
        raise entry.key.error("bad-name", f"this rule's id must start with `{context.capability}.`")
    kind = _kind(entry)
    required = ("text", kind, *(("on",) if kind == "assert" else ()))
    keys = entry.value.keyed(context.problems, (*_COMMON, *_KINDS[kind]), required)
    rule = Rule(
        id=entry.name,
        text=sentence(keys, "text"),
        binds=keys["binds"].choice(SIDES) if "binds" in keys else "server",
        at=entry.key.at,
        **context.standing(keys),
    )
    if kind == "assert":
        invariant = _read_invariant(context, keys)
        if "binds" in keys and rule.binds != invariant.on.sender:
            raise keys["binds"].error("wrong-side", f"`{invariant.on}` is sent by the {invariant.on.sender}")
        return replace(rule, definition=invariant, binds=invariant.on.sender)
    if kind == "flow":
        return replace(rule, definition=_read_flow(context, keys))
    if kind == "python":
        return replace(rule, definition=PythonRule(function=keys["python"].text()))
    if rule.binds == "client":
        raise keys["binds"].error(
            "wrong-side", f"a {kind} judges what the server sends, so it binds the server"
        )
    if kind == "model":
        return replace(rule, definition=read_model(context, keys))
    return _with_scenario(context, rule, keys, routines)


def _kind(entry: Entry) -> str:
    names = [item.name for item in entry.value.entries()]
    kinds = [name for name in names if name in _KINDS]
    if len(kinds) == 1:
        return kinds[0]
    known = {"text", *_COMMON, *_KINDS, *(key for keys in _KINDS.values() for key in keys)}
    for item in entry.value.entries():
        if item.name not in known:
            raise item.key.error("unknown-key", f"unknown key `{item.name}`{suggest(item.name, known)}")
    raise entry.key.error(
        "missing-key", "a rule has exactly one of `assert`, `flow`, `model`, `scenario` and `python`"
    )


def _read_invariant(context: Context, keys: dict[str, Node]) -> Invariant:
    entries = list(keys["remember"].entries()) if "remember" in keys else []
    own = {entry.name for entry in entries}
    on, given = read_subject(context, keys["on"], own)
    return Invariant(
        on=on,
        condition=context.expr(keys["assert"], given | own),
        per=context.template(keys["per"], given) if "per" in keys else None,
        remember=tuple(read_remembered(context, entry, own) for entry in entries),
    )


def _read_flow(context: Context, keys: dict[str, Node]) -> Flow:
    names = [entry.name for entry in keys["flow"].entries()]
    if not names:
        raise keys["flow"].error("missing-key", "a flow needs at least one state")
    states = {}
    for entry in keys["flow"].entries():
        items = {item.name: item for item in entry.value.entries()}
        within = items.pop("within", None)
        states[entry.name] = State(
            name=entry.name,
            at=entry.key.at,
            transitions=tuple(read_transition(context, item, names) for item in items.values()),
            within=context.seconds(within.value) if within else None,
        )
    return Flow(
        per=context.template(keys["per"], ON_A_FRAME) if "per" in keys else None,
        reset=read_pattern(context, keys["reset"]) if "reset" in keys else None,
        states=states,
    )


def _demands(step: Step) -> bool:
    if isinstance(step, Call):
        return step.demands
    return isinstance(step, Expect | Condition | Next) and step.mode not in ("await", "assume")


def _with_scenario(context: Context, rule: Rule, keys: dict[str, Node], routines: Routines) -> Rule:
    given = keys["given"].entries() if "given" in keys else ()
    scenario = Scenario(
        steps=read_steps(context, keys["scenario"], routines),
        given={context.variable(entry.key): context.read_shape(entry.value) for entry in given},
        after_every_plan="after_every_plan" in keys and keys["after_every_plan"].boolean(),
    )
    placed = list(across(context.spec, scenario.steps, routines))
    steps = [step for _, step in placed]
    if not any(map(_demands, steps)):
        raise keys["scenario"].error(
            "demands-nothing",
            "a scenario needs an `expect`, `never` or `assert`, or a `gets`, `next` or `none`",
        )
    check_connections(context.spec, scenario.steps, routines, FIRST_CONNECTION, {})
    standing = context.standing(keys, check_variables(context, placed, scenario.given))
    used: list[tuple[Spec, Message | Contract]] = [
        *((spec, spec.commands[step.command]) for spec, step in placed if isinstance(step, Send)),
        *((spec, spec.contracts[step.contract]) for spec, step in placed if isinstance(step, Call)),
    ]
    others = {
        item.capability
        for spec, item in used
        if item.capability
        and item.capability != rule.capability
        and (spec is not context.spec or not spec.capabilities[item.capability].required)
    }
    restarts = any(isinstance(step, Restart) for step in steps)
    if restarts and scenario.after_every_plan:
        raise keys["after_every_plan"].error("misplaced-key", "a scenario that restarts is played by itself")
    return replace(
        rule,
        definition=scenario,
        effects=rule.effects | {item.effect for _, item in used if item.effect},
        parameters=standing["parameters"],
        capabilities=frozenset(others.union(step.capability for step in steps if isinstance(step, Via))),
        restarts=restarts,
        receives=any(isinstance(step, Receiver) for step in steps),
    )
