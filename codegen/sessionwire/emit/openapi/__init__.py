"""The openapi target: the HTTP contracts as an OpenAPI 3.1 document. A spec without any gets no file."""

import re
from collections.abc import Iterator
from http import HTTPStatus

from sessionwire.emit.components import Components, Json, document, info, present, rule_entry, tags
from sessionwire.spec.model import Body, Contract, Spec
from sessionwire.spec.shapes import Field, Record, Scalar, Shape
from sessionwire.spec.traverse import reachable

_PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
_MEDIA_TYPES = {
    "json": "application/json",
    "text": "text/plain",
    "bytes": "*/*",
    "multipart": "multipart/form-data",
}
_PHRASES = {status.value: status.phrase for status in HTTPStatus} | {
    # Python renamed these between releases, and the output must not depend on that.
    413: "Content Too Large",
    414: "URI Too Long",
    416: "Range Not Satisfiable",
    418: "Unused",
    422: "Unprocessable Content",
}


def emit(spec: Spec) -> dict[str, str]:
    if not spec.contracts:
        return {}
    return {"openapi.json": document({"openapi": "3.1.0"}, _Export(spec).body())}


def _shapes(spec: Spec) -> Iterator[Shape]:
    for contract in spec.contracts.values():
        yield from (param.shape for param in contract.params)
        for body in filter(None, (contract.body, *contract.responses.values())):
            yield from filter(None, (body.shape, *(header.shape for header in body.headers)))


class _Export:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._components = Components(spec, _shapes(spec))

    def body(self) -> Json:
        paths: dict[str, Json] = {}
        spellings: dict[str, str] = {}
        for contract in self._spec.contracts.values():
            # `/a/{x}` and `/a/{y}` are one path to OpenAPI, so both are spelt as the first is.
            path = spellings.setdefault(_PLACEHOLDER.sub("{}", contract.path), contract.path)
            renamed = dict(zip(_PLACEHOLDER.findall(contract.path), _PLACEHOLDER.findall(path), strict=True))
            paths.setdefault(path, {})[contract.method.lower()] = self._operation(contract, renamed)
        return present(
            {
                "info": info(self._spec),
                "tags": list(tags(self._spec)),
                "paths": paths,
                "components": present({"schemas": self._components.schemas}),
            }
        )

    def _operation(self, contract: Contract, in_path: dict[str, str]) -> Json:
        behaviour, body = self._spec.behaviour, contract.body
        rule = behaviour.rules.get(behaviour.contract_rules.get(contract.name, ""))
        parameters = [
            {"name": in_path.get(param.name, param.name), "in": "path" if param.name in in_path else "query"}
            | self._value(param)
            for param in contract.params
        ]
        parameters += [
            {"name": header.name, "in": "header", **self._value(header)}
            for header in (body.headers if body else ())
        ]
        return present(
            {
                "operationId": contract.name,
                "description": contract.description,
                "tags": contract.capability and [contract.capability],
                "parameters": parameters,
                "requestBody": self._request(body) if body and body.shape else None,
                "responses": {
                    str(code): self._response(code, one) for code, one in contract.responses.items()
                },
                "x-effect": contract.effect,
                "x-rules": rule and {rule.id: rule_entry(rule)},
            }
        )

    def _value(self, field: Field) -> Json:
        """A parameter or a header."""
        about = {"description": field.shape.description, "required": field.required}
        deprecated = {} if field.shape.deprecated is None else {"deprecated": True}
        return {**present(about), **deprecated, "schema": self._components.schema(field.shape)}

    def _request(self, body: Body) -> Json:
        return present({"description": body.description, "required": True, "content": self._content(body)})

    def _response(self, status: int, body: Body) -> Json:
        return present(
            {
                "description": body.description or _PHRASES.get(status, f"Status {status}"),
                "headers": {header.name: self._value(header) for header in body.headers},
                "content": self._content(body),
            }
        )

    def _content(self, body: Body) -> Json:
        if body.shape is None:
            return {}
        media: Json = {"schema": self._components.schema(body.shape)}
        if body.media in ("json", "text") and (examples := self._components.examples(body.shape)):
            media["example"] = examples[0]
        if body.media == "multipart" and isinstance(body.shape, Record):
            files = [field.name for field in body.shape.fields if self._holds_files(field.shape)]
            media |= present({"encoding": {name: {"contentType": "*/*"} for name in files}})
        stated = body.shape.keywords.get("contentMediaType") if body.media == "text" else None
        return {stated or _MEDIA_TYPES[body.media]: media}

    def _holds_files(self, shape: Shape) -> bool:
        return any(isinstance(one, Scalar) and one.kind == "bytes" for one in reachable(self._spec, [shape]))
