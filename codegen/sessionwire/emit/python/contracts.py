"""Works out `contracts.py`: each HTTP contract and webhook as data, with what validates its parts."""

import re
from typing import Any

from sessionwire.emit.python import layout
from sessionwire.emit.python.declarations import Class, Declarations
from sessionwire.emit.python.layout import Code
from sessionwire.emit.python.names import Namespace, snake
from sessionwire.emit.python.runtime import _contracts as runtime
from sessionwire.spec.model import Body, Contract, Spec
from sessionwire.spec.shapes import Array, Field, Shape
from sessionwire.spec.traverse import alternatives, default_of, kinds, reachable

_WORD_OR_STRING = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\b\w+\b(?!=)""")


class Descriptions:
    def __init__(self, spec: Spec, declarations: Declarations) -> None:
        self._spec = spec
        self._declarations = declarations
        declared = declarations.in_order()
        self._names = {item.name for item in declared}
        self._classes = {id(item.shape): item for item in declared if isinstance(item, Class)}
        self._namespace = Namespace({"DEFAULTS"}, "_")
        self._constants: dict[str, str] = {}
        self._defaults: dict[str, dict[str, Any]] = {}

    def module(self) -> dict[str, Any]:
        """What contracts.jinja needs."""
        contracts = {name: self._contract(one) for name, one in self._spec.contracts.items()}
        webhooks = {
            name: runtime.Webhook(
                name=name,
                headers=self._params(one.headers),
                body=self._content(one.body.shape, "json", is_input=True),
                form_field=one.form_field,
            )
            for name, one in self._spec.webhooks.items()
        }
        defaults = [layout.value(values, f"wire.{name}: ", 4) for name, values in self._defaults.items()]
        return {
            "defaults": layout.bracket("_DEFAULTS: Defaults = {", defaults, "}") if defaults else None,
            "constants": [f"_{name} = {code}" for code, name in self._constants.items()],
            "contracts": layout.value(contracts, "CONTRACTS: Mapping[str, Contract] = "),
            "webhooks": layout.value(webhooks, "WEBHOOKS: Mapping[str, Webhook] = "),
        }

    def _contract(self, contract: Contract) -> runtime.Contract:
        def content(body: Body | None, *, is_input: bool = False) -> Any:
            return self._content(body.shape, body.media, is_input=is_input) if body and body.shape else None

        security = None
        if one := contract.security:
            scheme = runtime.Security(
                one.name, tuple(one.scopes), one.unauthenticated, one.forbidden, one.optional
            )
            security = self._shared(one.name, scheme)
        return runtime.Contract(
            name=contract.name,
            family=contract.family,
            capability=contract.capability,
            method=contract.method,
            path=contract.path,
            traits=contract.traits,
            security=security,
            scope=contract.scope,
            params=self._params(contract.params),
            headers=self._params(contract.request_headers),
            body=content(contract.body, is_input=True),
            responses={status: content(body) for status, body in contract.responses.items()},
            streams={
                status: runtime.Stream(self._content(stream.shape, "json"), stream.id, stream.event)
                for status, body in contract.responses.items()
                if (stream := body.stream)
            },
        )

    def _params(self, fields: tuple[Field, ...]) -> tuple[Any, ...]:
        return tuple(self._shared(one.name, self._param(one)) for one in fields)

    def _param(self, field: Field) -> runtime.Param:
        items = [one.items for one in alternatives(self._spec, field.shape) if isinstance(one, Array)]
        allowed = {kind for one in items or [field.shape] for kind in kinds(self._spec, one)}
        default = {"default": found[0]} if (found := default_of(self._spec, field.shape)) else {}
        return runtime.Param(
            field.name,
            self._kind(field.shape),
            field.required,
            is_json=allowed != {"string"},
            is_list=bool(items),
            **(default if not field.required else {}),
        )

    def _content(self, shape: Shape | None, media: str, *, is_input: bool = False) -> Any:
        assert shape is not None
        kind = self._kind(shape)
        defaults: Any = Code("_DEFAULTS") if is_input and self._note_defaults(shape) else {}
        name = kind.text.removeprefix("wire.")
        return self._shared(name if name.isidentifier() else media, runtime.Content(media, kind, defaults))

    def _note_defaults(self, shape: Shape) -> bool:
        found = {}
        for one in reachable(self._spec, [shape]):
            if declared := self._classes.get(id(one)):
                optional = (field for field in declared.shape.fields if not field.required)
                if values := {f.name: value for f in optional for value in default_of(self._spec, f.shape)}:
                    found[declared.name] = values
        self._defaults |= found
        return bool(found)

    def _kind(self, shape: Shape) -> Code:
        def qualified(word: re.Match[str]) -> str:
            return f"wire.{word[0]}" if word[0] in self._names else word[0]

        return Code(_WORD_OR_STRING.sub(qualified, self._declarations.of_http[id(shape)]))

    def _shared(self, name: str, item: Any) -> Any:
        """What is alike is written once, and so has its validator built once."""
        if (code := layout.value(item, indent=len(name) + 8)) not in self._constants:
            self._constants[code] = self._namespace.claim(snake(name).upper() or "UNNAMED")
        return Code(f"_{self._constants[code]}")
