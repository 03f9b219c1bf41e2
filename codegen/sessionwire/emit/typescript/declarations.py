"""Everything that gets a name in TypeScript: named types, messages, results and contract bodies."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sessionwire.emit.python.names import Namespace, pascal
from sessionwire.spec.model import Body, Contract, Spec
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
        self.of_http: dict[str, Declaration] = {}
        """For each part of a contract, what declares it. Contracts with traits share declarations."""
        self._by_shape: dict[int, Declaration] = {}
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
        for name, webhook in spec.webhooks.items():
            if webhook.body.shape:
                about = f"The body of the webhook `{name}`. {webhook.description}"
                self._add(f"webhooks.{name}", f"{pascal(name)}Webhook", webhook.body.shape, about)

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
        key, route = f"contracts.{contract.name}", f"`{contract.method} {contract.path}`"
        for part, fields in ("Params", contract.params), ("Headers", contract.request_headers):
            if fields:
                about = f"The {'parameters' if part == 'Params' else 'request headers'} of {route}."
                self._add(
                    f"{key}.{part}", pascal(contract.name) + part, Record(fields=fields), about, guarded=False
                )
                self.of_http[f"{key}.{part}"] = self.by_key[f"{key}.{part}"]
        bodies = [("Body", f"The body of {route}.", contract.body)]
        for status, one in contract.responses.items():
            bodies.append((f"Response{status}", f"Status {status} from {route}.", one))
            if one.stream:
                bodies.append((f"Stream{status}", f"An event from {route}.", Body(shape=one.stream.shape)))
        for part, about, body in bodies:
            if body and (shape := body.shape):
                is_json = body.media == "json"
                if (
                    is_json
                    and contract.traits
                    and isinstance(shape, Ref)
                    and not (shape.keywords or shape.checks)
                ):
                    self._by_shape[id(shape)] = self[shape]
                elif id(shape) not in self._by_shape:
                    about = f"{about} {body.description}"
                    self._add(f"{key}.{part}", pascal(contract.family) + part, shape, about, guarded=is_json)
                    self._by_shape[id(shape)] = self.by_key[f"{key}.{part}"]
                self.of_http[f"{key}.{part}"] = self._by_shape[id(shape)]
