"""What the readers of every behaviour section share: expressions, durations and the rule list."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from sessionwire.spec.behaviour import Parameter, Rule
from sessionwire.spec.expressions import FUNCTIONS, Expr, Template
from sessionwire.spec.model import Spec
from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import Problems, mistake, suggest
from sessionwire.spec.shapes import Record, Shape, Union
from sessionwire.spec.terms import EFFECTS, LEVELS

EVERYWHERE = frozenset({"params", "seen", "state", "pending"})
ON_A_FRAME = frozenset({"frame", "request", "batch"})
ON_AN_ANSWER = frozenset({"reply", "request"})
WHEN_SENDING = frozenset({"tag", "awkward"})
IN_A_SCENARIO = frozenset({"reply", "received"})
RESERVED = EVERYWHERE | ON_A_FRAME | WHEN_SENDING | IN_A_SCENARIO

_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|s|m)")
_UNITS = {"ms": 0.001, "s": 1, "m": 60}


@dataclass
class Context:
    spec: Spec
    problems: Problems
    read_shape: Callable[[Node], Shape]
    capability: str | None = None
    """That of the file being read."""
    parameters: dict[str, Parameter] = field(default_factory=dict)
    remembered: set[str] = field(default_factory=set)
    rules: dict[str, Rule] = field(default_factory=dict)

    def on(self, spec: Spec) -> "Context":
        """This context, or the like of it for the spec that this one is a part of."""
        if spec is self.spec:
            return self
        return replace(self, spec=spec, remembered={value.name for value in spec.behaviour.remember})

    def check(self, expr: Expr, names: Collection[str]) -> None:
        """Refuse an expression that reads or calls something that will not be there."""
        known = {*EVERYWHERE, *self.remembered, *names}
        for name in sorted(expr.variables - known):
            raise mistake(expr.at, "unknown-variable", f"`{name}` means nothing here{suggest(name, known)}")
        for name in sorted(expr.functions.difference(FUNCTIONS)):
            raise mistake(expr.at, "unknown-function", f"there is no `{name}()`{suggest(name, FUNCTIONS)}")
        for holder, members in (("params", self.parameters), ("seen", self.remembered)):
            for name in sorted(expr.members(holder).difference(members)):
                raise mistake(
                    expr.at, "unknown-variable", f"there is no `{holder}.{name}`{suggest(name, members)}"
                )

    def expr(self, node: Node, names: Collection[str] | None) -> Expr:
        """`names` are the variables besides the usual ones; None leaves the check to the caller."""
        expr = Expr(str(node.value).lower() if isinstance(node.value, bool) else node.text().strip(), node.at)
        if names is not None:
            self.check(expr, names)
        return expr

    def template(self, node: Node, names: Collection[str] | None) -> Template:
        template = Template(node.plain(), node.at)
        for hole in template.holes if names is not None else ():
            self.check(hole, names or ())
        return template

    def values(self, node: Node | None, fields: Collection[str] | None) -> Template:
        """A mapping whose keys are these fields, or new variables if there are none."""
        if node is None or node.value is None:
            return Template({})
        for entry in node.entries():
            if fields is None:
                self.variable(entry.key)
            else:
                name_in(entry.key, fields, "field")
        return self.template(node, None)

    def seconds(self, node: Node) -> Template:
        if isinstance(node.value, str) and node.value.startswith("${"):
            return self.template(node, ())
        if match := _DURATION.fullmatch(str(node.value)):
            return Template(float(match[1]) * _UNITS[match[2]], node.at)
        if isinstance(node.value, int | float) and not isinstance(node.value, bool) and node.value > 0:
            return Template(float(node.value), node.at)
        raise node.error("bad-duration", "expected a duration such as `500ms`, `5s` or `${params.timeout}`")

    def variable(self, node: Node) -> str:
        """A name that the spec gives to a value of its own."""
        name = node.text()
        if not name.isidentifier() or not name.isascii():
            raise node.error("bad-name", f"`{name}` must be letters, digits and `_`, to be usable in CEL")
        if name in RESERVED:
            raise node.error("bad-name", f"`{name}` already means something in every rule")
        return name

    def rule_id(self, name: str) -> str:
        """The id of a rule that a section yields."""
        return f"{self.capability}.{name}" if self.capability else name

    def add_rule(self, rule: Rule) -> str:
        if first := self.rules.get(rule.id):
            self.problems.add(rule.at, "duplicate", f"rule `{rule.id}` is already defined at {first.at}")
        self.rules[rule.id] = rule
        return rule.id

    def standing(self, keys: dict[str, Node], uses: Iterable[Expr] = ()) -> dict[str, Any]:
        """The `level` and `needs` keys, and the parameters in `uses`, as arguments for a `Rule`."""
        choices = [*EFFECTS, *self.parameters]
        needs = {item.choice(choices) for item in keys["needs"].one_or_more()} if "needs" in keys else set()
        return {
            "capability": self.capability,
            "level": keys["level"].choice(LEVELS) if "level" in keys else "MUST",
            "effects": frozenset(needs.intersection(EFFECTS)),
            "parameters": frozenset(needs.difference(EFFECTS)).union(*(e.members("params") for e in uses)),
        }

    def fields_of(self, shape: Shape) -> dict[str, Shape]:
        """The fields of a record, or of any member of a union."""
        shape = self.spec.resolve(shape)
        if isinstance(shape, Union):
            return {name: sub for member in shape.members for name, sub in self.fields_of(member).items()}
        return {item.name: item.shape for item in shape.fields} if isinstance(shape, Record) else {}

    def inputs_of(self, name: str) -> dict[str, Shape]:
        """What a client fills in to use the command or contract of this name."""
        inputs = self.fields_of(self.spec.commands[name].shape) if name in self.spec.commands else {}
        if contract := self.spec.contracts.get(name):
            inputs |= {param.name: param.shape for param in contract.params}
            if contract.body and contract.body.shape:
                inputs |= {"body": contract.body.shape}
        return inputs


def name_in(node: Node, choices: Collection[str], what: str) -> str:
    name = node.text()
    if name not in choices:
        code = "unknown-field" if what.startswith("field") else "unknown-name"
        raise node.error(code, f"there is no {what} `{name}`{suggest(name, choices)}")
    return name


def sentence(keys: dict[str, Node], key: str, fallback: str = "") -> str:
    return " ".join(keys[key].text().split()) if key in keys else fallback
