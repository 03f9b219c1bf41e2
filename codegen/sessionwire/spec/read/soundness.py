"""Finds what is well formed but cannot be meant: a limit on the wrong type, an example that does not fit."""

from collections.abc import Iterator, Mapping
from typing import Any

from sessionwire.spec.cel_shapes import tree_of, unknown_fields
from sessionwire.spec.judge import Judge
from sessionwire.spec.model import Message, Spec
from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import Problems, suggest
from sessionwire.spec.read.keywords import KEYWORDS
from sessionwire.spec.read.records import BROKEN
from sessionwire.spec.shapes import Record, Scalar, Shape
from sessionwire.spec.traverse import alternatives, kind_of, kinds, reachable


class Soundness:
    def __init__(self, spec: Spec, problems: Problems) -> None:
        self._spec = spec
        self._problems = problems
        self._judge = Judge(spec)

    def shape(self, shape: Shape, keys: Mapping[str, Node]) -> None:
        """Check a shape against the keys that it was written with."""
        allowed = kinds(self._spec, shape)
        for name in shape.keywords.keys() & keys.keys():
            applies_to = KEYWORDS[name][1]
            if applies_to and allowed.isdisjoint(applies_to):
                message = f"`{name}` limits {applies_to[0]}s, so it would have no effect here"
                self._problems.add(keys[name].at, "misplaced-keyword", message)
        for name in keys.keys() & {"syntax", "trimmed"} if "string" not in allowed else ():
            message = f"`{name}` limits strings, so it would have no effect here"
            self._problems.add(keys[name].at, "misplaced-keyword", message)
        for name in {"const", "enum"} & shape.keywords.keys() & keys.keys():
            for node in keys[name].items() if name == "enum" else [keys[name]]:
                if kind_of(node.plain()) not in allowed:
                    message = f"this value is of type {kind_of(node.plain())}, which `type` does not allow"
                    self._problems.add(node.at, "bad-value", message)
        if "default" in keys and "default" in shape.keywords:
            self._fits(shape, shape.keywords["default"], keys["default"], "default")
        if "examples" in keys and keys["examples"].is_list:
            for example, node in zip(shape.examples, keys["examples"].items(), strict=False):
                self._fits(shape, example, node, "example")
        if "checks" in keys:
            self._check_fields(shape)

    def unpack(self, message: Message, node: Node) -> None:
        for record in alternatives(self._spec, message.shape):
            if not isinstance(record, Record) or message.unpack is None:
                continue
            if (field := record.field(message.unpack)) is None:
                hint = suggest(message.unpack, [field.name for field in record.fields])
                self._problems.add(node.at, "unknown-field", f"there is no field `{message.unpack}`{hint}")
            elif "array" not in kinds(self._spec, field.shape):
                self._problems.add(node.at, "bad-value", f"`{message.unpack}` must be a list of frames")

    def bytes_stay_out_of_json(self) -> None:
        for shape in reachable(self._spec, self._json_shapes()):
            if isinstance(shape, Scalar) and shape.kind == "bytes":
                message = "`bytes` can only be an HTTP body, or a field of a multipart one"
                self._problems.add(shape.at, "misplaced-bytes", message)

    def _json_shapes(self) -> Iterator[Shape]:
        for message in (*self._spec.commands.values(), *self._spec.events.values()):
            yield from filter(None, (message.shape, message.result))
        for webhook in self._spec.webhooks.values():
            yield from webhook.shapes
        for contract in self._spec.contracts.values():
            yield from (param.shape for param in (*contract.params, *contract.headers))
            for body in filter(None, (contract.body, *contract.responses.values())):
                yield from (header.shape for header in body.headers)
                if body.stream:
                    yield body.stream.shape
                if body.shape and body.media in ("json", "text"):
                    yield body.shape

    def _fits(self, shape: Shape, value: Any, node: Node, what: str) -> None:
        if why := self._judge.value(shape, value):
            self._problems.add(node.at, f"bad-{what}", f"this {what} is not valid: {why}")

    def _check_fields(self, shape: Shape) -> None:
        for check in shape.checks if BROKEN not in reachable(self._spec, [shape]) else ():
            for message in unknown_fields(self._spec, tree_of(check.expr), {"self": [shape]}):
                self._problems.add(check.at, "unknown-field", message)
