"""Reads the steps of scenarios and routines, and works out what a scenario needs."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from sessionwire.spec.expressions import Expr
from sessionwire.spec.model import Spec
from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import mistake, suggest
from sessionwire.spec.read.behaviour.context import IN_A_SCENARIO, ON_A_FRAME, WHEN_SENDING, Context, name_in
from sessionwire.spec.read.behaviour.http import VERBS, read_http_step
from sessionwire.spec.read.behaviour.patterns import read_pattern
from sessionwire.spec.steps import (
    FIRST_CONNECTION,
    Call,
    Condition,
    Do,
    Drop,
    Expect,
    Let,
    Next,
    Pause,
    Receiver,
    Restart,
    Routines,
    Send,
    Step,
    Via,
)
from sessionwire.spec.uses import within

_VERBS = {
    "send": ("with", "wait", "as"),
    **VERBS,
    "expect": ("within", "since", "unless", "as"),
    "await": ("within", "since", "unless", "as"),
    "never": ("for", "since"),
    "assert": (),
    "assume": (),
    "let": (),
    "do": ("with",),
    "drop": (),
    "pause": (),
    "restart": (),
    "via": ("steps",),
}


def read_steps(context: Context, node: Node, routines: Collection[str]) -> tuple[Step, ...]:
    return tuple(_read_step(context, item, routines) for item in node.items())


def _read_step(context: Context, node: Node, routines: Collection[str]) -> Step:
    entries = list(node.entries())
    verb = next((entry.name for entry in entries if entry.name in _VERBS), None)
    if verb is None:
        hint = suggest(entries[0].name if entries else "", _VERBS)
        raise node.error("unknown-key", f"a step begins with what to do{hint}")
    keys = node.keyed(context.problems, (verb, "conn", *_VERBS[verb]))
    if verb in VERBS:
        return read_http_step(context, node, verb, keys)
    subject, at = keys[verb], node.at
    conn = context.variable(keys["conn"]) if "conn" in keys else None
    bind = context.variable(keys["as"]) if "as" in keys else None
    if verb == "send":
        command = name_in(subject, context.spec.commands, "command")
        wait = keys["wait"].boolean() if "wait" in keys else True
        values = context.values(keys.get("with"), context.inputs_of(command))
        return Send(command=command, values=values, wait=wait, bind=bind, conn=conn, at=at)
    if verb in ("expect", "await", "never"):
        time = keys.get("within") or keys.get("for")
        return Expect(
            mode="expect" if verb == "expect" else "await" if verb == "await" else "never",
            pattern=read_pattern(context, subject, "server", None),
            within=context.seconds(time) if time else None,
            since=keys["since"].text() if "since" in keys else None,
            unless=read_pattern(context, keys["unless"], "server", None) if "unless" in keys else None,
            bind=bind,
            conn=conn,
            at=at,
        )
    if verb in ("assert", "assume"):
        condition = context.expr(subject, None)
        return Condition(
            mode="assert" if verb == "assert" else "assume", condition=condition, conn=conn, at=at
        )
    if verb == "let":
        return Let(values=context.values(subject, None), conn=conn, at=at)
    if verb == "do":
        routine = name_in(subject, routines, "routine")
        return Do(routine=routine, values=context.values(keys.get("with"), None), conn=conn, at=at)
    if verb == "drop":
        return Drop(abruptly=subject.choice(("cleanly", "abruptly")) == "abruptly", conn=conn, at=at)
    if verb == "restart":
        return Restart(abruptly=subject.choice(("cleanly", "abruptly")) == "abruptly", at=at)
    if verb == "via":
        return _read_via(context, node, keys, conn)
    return Pause(seconds=context.seconds(subject), at=at)


def _read_via(context: Context, node: Node, keys: dict[str, Node], conn: str | None) -> Via:
    parent = context.spec.parent
    if parent is None:
        raise keys["via"].error("misplaced-key", "`via` is for a capability with a transport of its own")
    if conn is None or "steps" not in keys:
        raise node.error("missing-key", "`via` needs a `conn` to name the connection, and `steps`")
    shared = [name for name, item in parent.capabilities.items() if not item.transport]
    capability = name_in(keys["via"], shared, "capability on the spec's own transport named")
    there = replace(context.on(parent), capability=capability)
    steps = read_steps(there, keys["steps"], parent.behaviour.routines)
    return Via(capability=capability, steps=steps, conn=conn, at=node.at)


def check_connections(
    spec: Spec, steps: tuple[Step, ...], routines: Routines, default: str, endpoints: dict[str, Spec]
) -> None:
    """Refuse a connection that is used on two endpoints. `endpoints` has those used so far."""
    for step in steps:
        name = step.conn or default
        if isinstance(step, Via) and spec.parent:
            check_connections(spec.parent, step.steps, spec.parent.behaviour.routines, name, endpoints)
        elif isinstance(step, Do):
            check_connections(spec, routines[step.routine], routines, name, endpoints)
        elif isinstance(step, Send | Expect | Drop) and endpoints.setdefault(name, spec) is not spec:
            raise mistake(step.at, "wrong-side", f"connection `{name}` is already on another endpoint")


def check_variables(context: Context, steps: list[tuple[Spec, Step]], given: Collection[str]) -> list[Expr]:
    """Refuse a name that is used before it is bound. Returns every expression in the steps."""
    names = {*IN_A_SCENARIO, *WHEN_SENDING, *given, FIRST_CONNECTION}
    marks: set[str] = set()
    sources: set[str] = set()
    expressions = []
    for spec, step in steps:
        names.add(step.conn or FIRST_CONNECTION)
        for expr in _expressions(step):
            context.on(spec).check(expr, names | ON_A_FRAME if isinstance(step, Expect) else names)
            expressions.append(expr)
        if isinstance(step, Expect) and step.since and step.since not in marks:
            hint = suggest(step.since, marks)
            raise mistake(step.at, "unknown-name", f"no earlier step has `as: {step.since}`{hint}")
        if isinstance(step, Next) and step.source not in sources:
            what = "receiver, stream or call with `wait: false`"
            hint = suggest(step.source, sources)
            raise mistake(step.at, "unknown-name", f"no earlier {what} is named `{step.source}`{hint}")
        if isinstance(step, Receiver):
            names.add(step.name)
            sources.add(step.name)
        elif isinstance(step, Call | Next) and step.bind:
            names.add(step.bind)
            if isinstance(step, Call) and (step.stream or not step.wait):
                sources.add(step.bind)
        elif isinstance(step, Send | Expect) and step.bind:
            names.add(step.bind)
            marks.add(step.bind)
        elif isinstance(step, Let | Do):
            names.update(step.values.source)
    return expressions


def _expressions(step: Step) -> Iterator[Expr]:
    if isinstance(step, Send | Let | Do):
        yield from step.values.holes
    elif isinstance(step, Call):
        yield from step.holes
    elif isinstance(step, Next):
        yield from within(step, Expr)
    elif isinstance(step, Condition):
        yield step.condition
    elif isinstance(step, Pause):
        yield from step.seconds.holes
    elif isinstance(step, Expect):
        yield from (pattern.where for pattern in (step.pattern, step.unless) if pattern and pattern.where)
        yield from step.within.holes if step.within else ()
