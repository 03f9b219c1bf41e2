"""The openapi target: HTTP contracts and webhooks as an OpenAPI 3.1 document. With none, no file."""

import re
from collections import Counter
from collections.abc import Hashable
from http import HTTPStatus
from itertools import count

from sessionwire.emit.components import Components, Json, document, info, keys_for, present, rule_entry, tags
from sessionwire.spec.model import Body, Contract, Security, Spec, Stream, Webhook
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
    if not (spec.contracts or spec.webhooks):
        return {}
    return {"openapi.json": document({"openapi": "3.1.0"}, _Export(spec).body())}


def _identity(status: int, body: Body) -> Hashable:
    """Equal for a response that was written once, in a trait or for several places."""
    return status, body.description, body.media, *map(id, body.shapes)


def _scheme(security: Security) -> Json:
    about = {"description": security.description, "x-scopes": dict(security.scopes)}
    return {"type": "http", "scheme": "bearer", **present(about)}


class _Export:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        items: list[Contract | Webhook] = [*spec.contracts.values(), *spec.webhooks.values()]
        self._components = Components(spec, (shape for item in items for shape in item.shapes))
        self._schemes = keys_for(spec.security)
        self._uses = Counter(
            _identity(*response) for one in spec.contracts.values() for response in one.responses.items()
        )
        self._shared: dict[Hashable, str] = {}
        self._responses: dict[str, Json] = {}

    def body(self) -> Json:
        paths: dict[str, Json] = {}
        spellings: dict[str, str] = {}
        for contract in self._spec.contracts.values():
            # `/a/{x}` and `/a/{y}` are one path to OpenAPI, so both are spelt as the first is.
            path = spellings.setdefault(_PLACEHOLDER.sub("{}", contract.path), contract.path)
            renamed = dict(zip(_PLACEHOLDER.findall(contract.path), _PLACEHOLDER.findall(path), strict=True))
            paths.setdefault(path, {})[contract.method.lower()] = self._operation(contract, renamed)
        components = {
            "schemas": self._components.schemas,
            "responses": self._responses,
            "securitySchemes": {
                self._schemes[name]: _scheme(one) for name, one in self._spec.security.items()
            },
        }
        return present(
            {
                "info": info(self._spec),
                "tags": list(tags(self._spec)),
                "paths": paths,
                "webhooks": {name: {"post": self._webhook(one)} for name, one in self._spec.webhooks.items()},
                "components": present(components),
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
        parameters += map(self._header, contract.request_headers)
        return present(
            {
                "operationId": contract.name,
                "description": contract.description,
                "tags": contract.capability and [contract.capability],
                "parameters": parameters,
                "requestBody": self._request(body) if body and body.shape else None,
                "responses": {str(code): self._once(code, one) for code, one in contract.responses.items()},
                "security": self._security(contract),
                "x-effect": contract.effect,
                "x-rules": rule and {rule.id: rule_entry(rule)},
            }
        )

    def _security(self, contract: Contract) -> list[Json]:
        if (security := contract.security) is None:
            return []
        needed: Json = {self._schemes[security.name]: [contract.scope] if contract.scope else []}
        return [needed, {}] if security.optional else [needed]

    def _webhook(self, webhook: Webhook) -> Json:
        request = self._request(webhook.body)
        if (name := webhook.form_field) is not None:
            fields = {name: request["content"][_MEDIA_TYPES["json"]]["schema"]}
            request["content"]["application/x-www-form-urlencoded"] = {
                "schema": {"type": "object", "properties": fields, "required": [name]},
                "encoding": {name: {"contentType": _MEDIA_TYPES["json"]}},
            }
        return present(
            {
                "description": webhook.description,
                "tags": webhook.capability and [webhook.capability],
                "parameters": list(map(self._header, webhook.headers)),
                "requestBody": request,
                "responses": {"2XX": {"description": "Received."}},
            }
        )

    def _header(self, header: Field) -> Json:
        return {"name": header.name, "in": "header", **self._value(header)}

    def _once(self, status: int, body: Body) -> Json:
        """A response that several contracts share goes under `components`."""
        if self._uses[key := _identity(status, body)] < 2 or not body.shapes:
            return self._response(status, body)
        if key not in self._shared:
            names = (f"Status{status}{f'_{n}' * (n > 1)}" for n in count(1))
            self._shared[key] = name = next(name for name in names if name not in self._responses)
            self._responses[name] = self._response(status, body)
        return {"$ref": f"#/components/responses/{self._shared[key]}"}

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
                "content": self._content(body) | (self._stream(body.stream) if body.stream else {}),
            }
        )

    def _stream(self, stream: Stream) -> Json:
        """OpenAPI 3.1 has no word for one event, so this is the `itemSchema` of 3.2 as an extension."""
        data = {"type": "string", "contentMediaType": _MEDIA_TYPES["json"]}
        lines: Json = {name: {"type": "string"} for name in ("id", "event") if getattr(stream, name)}
        lines["data"] = data | {"contentSchema": self._components.schema(stream.shape)}
        item = {"type": "object", "properties": lines, "required": list(lines)}
        return {"text/event-stream": {"x-itemSchema": item}}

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
