"""Everything that gets a name in TypeScript: named types, messages, results and contract bodies."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sessionwire.emit.python.names import Namespace, pascal
from sessionwire.spec.model import Contract, Spec
from sessionwire.spec.shapes import Record, Ref, Shape

# Globals such as `Record` and `Array` are free: types.ts uses none, and other files qualify its names.
_RESERVED = frozenset(
    re.findall(
        r"\w+",
        """
        CloseCode Command ServerEvent ValidationError closeCodes isCommand isServerEvent parseCommand
        parseEvent shouldRetry

        abstract any as asserts await bigint boolean break case catch class const continue debugger declare
        default delete do else enum export extends false finally for function globalThis if implements
        import in infer instanceof interface intrinsic is keyof let never new null number object package
        private protected public readonly return static string super switch symbol this throw true try type
        typeof undefined unique unknown var void while with yield
        """,
    )
)


@dataclass(frozen=True)
class Declaration:
    name: str
    stem: str
    """What follows `is` and `check` in the names of its functions."""
    shape: Shape
    description: str
    guarded: bool = True
    """False for what is not JSON: parameters, files and forms."""


class Declarations:
    """In the order in which they are written, by the name that a `Ref` uses for them."""

    def __init__(self, spec: Spec) -> None:
        self._names = Namespace(_RESERVED)
        self._stems = Namespace({"Command", "ServerEvent"})
        self.by_key: dict[str, Declaration] = {}
        for item in spec.types.values():
            kept = item.name.isidentifier() and item.name[0] != "_"
            self._add(
                item.name, item.name if kept else pascal(item.name) or "Unnamed", item.shape, item.description
            )
        for group, suffix, messages in (
            ("commands", "Command", spec.commands),
            ("events", "Event", spec.events),
        ):
            for name, message in messages.items():
                stem = pascal(name) or "Unnamed"
                self._add(f"{group}.{name}", stem + suffix, message.shape, message.description)
                if message.result is not None:
                    about = f"The result that answers `{name}`."
                    self._add(f"results.{group}.{name}", f"{stem}Result", message.result, about)
        for contract in spec.contracts.values():
            self._add_contract(contract)

    def __iter__(self) -> Iterator[Declaration]:
        return iter(self.by_key.values())

    def __getitem__(self, ref: Ref) -> Declaration:
        return self.by_key[ref.name]

    def messages(self, group: str) -> Mapping[str, Declaration]:
        prefix = f"{group}."
        return {key.removeprefix(prefix): item for key, item in self.by_key.items() if key.startswith(prefix)}

    def _add(self, key: str, wanted: str, shape: Shape, description: str, *, guarded: bool = True) -> None:
        name = self._names.claim(re.sub(r"^(?=\d)", "_", wanted))
        stem = self._stems.claim(name[0].upper() + name[1:])
        self.by_key[key] = Declaration(name, stem, shape, description or shape.description, guarded)

    def _add_contract(self, contract: Contract) -> None:
        key, name = f"contracts.{contract.name}", pascal(contract.name)
        route = f"`{contract.method} {contract.path}`"
        if contract.params:
            params = Record(fields=contract.params)
            self._add(f"{key}.params", f"{name}Params", params, f"The parameters of {route}.", guarded=False)
        bodies = [("Body", f"The body of {route}.", contract.body)] + [
            (f"Response{status}", f"Status {status} from {route}.", body)
            for status, body in contract.responses.items()
        ]
        for suffix, about, body in bodies:
            if body and body.shape:
                about = f"{about} {body.description}"
                self._add(f"{key}.{suffix}", name + suffix, body.shape, about, guarded=body.media == "json")
