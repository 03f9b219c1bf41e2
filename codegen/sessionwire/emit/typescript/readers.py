"""Gives CEL a value with its declared types. JavaScript cannot tell 3.0 from 3, but the shape can."""

from collections.abc import Callable

from sessionwire.emit.typescript.declarations import Declarations
from sessionwire.emit.typescript.source import block, literal
from sessionwire.spec.model import Spec
from sessionwire.spec.shapes import Array, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire.spec.traverse import reachable


class Readers:
    def __init__(self, spec: Spec, declared: Declarations, check_for: Callable[[Shape], str]) -> None:
        self._spec = spec
        self._declared = declared
        self._check_for = check_for
        self.functions: dict[str, str] = {}

    def needed(self, shape: Shape) -> bool:
        """Only a `number` differs from what `cel.read` makes of a value unaided."""
        return any(
            isinstance(part, Scalar) and part.kind == "number" for part in reachable(self._spec, [shape])
        )

    def of(self, shape: Shape) -> str:
        """An expression for a function from a valid JSON value to a CEL value."""
        if not self.needed(shape):
            return "cel.read"
        match shape:
            case Ref():
                return self._named(shape)
            case Array():
                return f"cel.each({self.of(shape.items)})"
            case Map():
                return f"cel.each({self.of(shape.values)})"
            case Tuple():
                return self._some(dict(enumerate(shape.items)))
            case Record():
                return self._some({field.name: field.shape for field in shape.fields})
            case Union():
                pairs = (f"[{self._check_for(member)}, {self.of(member)}]" for member in shape.members)
                return f"cel.firstOf({', '.join(pairs)})"
        return "Number"

    def _some(self, parts: dict[int, Shape] | dict[str, Shape]) -> str:
        pairs = (f"[{literal(step)}, {self.of(part)}]" for step, part in parts.items() if self.needed(part))
        return f"cel.some({', '.join(pairs)})"

    def _named(self, ref: Ref) -> str:
        item = self._declared[ref]
        name = f"read{item.stem}"
        if name not in self.functions:
            self.functions[name] = ""  # a recursive type finds itself here
            body = [f"return {self.of(item.shape)}(value);"]
            self.functions[name] = "\n".join(block(f"function {name}(value: unknown): cel.Value", body))
        return name
