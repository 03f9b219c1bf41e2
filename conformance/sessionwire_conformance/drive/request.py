"""Turns a contract and some values into an HTTP request, and says whether it keeps the contract."""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote, urlencode

import httpx

from sessionwire.spec.examples import NoExampleError
from sessionwire.spec.model import Contract
from sessionwire.spec.shapes import Record, Scalar, Shape
from sessionwire_conformance.monitor.http import fault_as_text
from sessionwire_conformance.plan.survey import Survey
from sessionwire_conformance.transport.channel import parse_json

_MAX_URL_VALUE = 500
_NO_TYPE = f"none/{secrets.token_hex(8)}"
"""httpx gives every file a type, so one that is to have none gets this, which is then cut out."""


class Unsendable(Exception):
    """A value has no faithful place in a URL, a header or a form."""


@dataclass(frozen=True, kw_only=True)
class Ask:
    """A request, before it is encoded."""

    contract: Contract
    values: dict[str, Any]
    """Its parameters, and its `body`."""
    headers: dict[str, Any] = field(default_factory=dict)
    raw: str | None = None
    token: str | None = None
    """None leaves it to the spec's default, and then to the user's headers."""
    lacks: Literal["token", "known token", "scope"] | None = None
    """What is wrong with the token on purpose."""
    stream: bool = False
    wait: bool = True


@dataclass(frozen=True)
class Encoded:
    record: dict[str, Any]
    """The request as a trace holds it."""
    arguments: dict[str, Any]
    """For httpx."""
    files: dict[str, bytes]


def encode(survey: Survey, ask: Ask) -> Encoded:
    contract, values = ask.contract, ask.values
    params = {name: value for name, value in values.items() if name != "body"}
    record: dict[str, Any] = {"contract": contract.name, "method": contract.method}
    record |= {"path": _path(contract, values), "params": params}
    arguments: dict[str, Any] = {}
    files: dict[str, bytes] = {}
    faults = [_params_fault(survey, contract, params)]
    body = contract.body if contract.body and contract.body.shape else None
    if ask.raw is not None:
        media = "text/plain" if body and body.media == "text" else "application/json"
        arguments = {"content": ask.raw.encode("utf-8", "replace"), "headers": {"content-type": media}}
        record["text"] = ask.raw
        with suppress(ValueError, RecursionError):
            record["body"] = parse_json(ask.raw)
            del record["text"]
        if body and body.shape and body.media == "json" and ask.raw:
            parsed = "body" in record
            faults.append(
                _body_fault(survey, body.shape, record["body"]) if parsed else "the body is not JSON"
            )
    elif body and body.shape and "body" in values:
        judged, arguments = _body(survey, body.media, body.shape, values["body"], files)
        record["body"] = values["body"]
        faults.append(_body_fault(survey, body.shape, judged))
    elif body and body.shape and survey.judge.value(body.shape, {}):  # No body may be taken for `{}`.
        faults.append("there is no body")
    if headers := _headers(survey, ask):
        record["headers"] = headers
    arguments["headers"] = arguments.get("headers", {}) | headers
    for header in contract.request_headers:
        if header.required and ask.headers.get(header.name, "") is None:
            faults.append(f"it has no `{header.name}` header")
        if header.name in headers and (
            reason := fault_as_text(survey.judge, header.shape, headers[header.name])
        ):
            faults.append(f"header `{header.name}`: {reason}")
    if fault := next(filter(None, faults), None):
        record["invalid"] = fault
    return Encoded(record | ({"lacks": ask.lacks} if ask.lacks else {}), arguments, files)


def _body_fault(survey: Survey, shape: Shape, body: Any) -> str | None:
    reason = survey.judge.value(shape, body)
    return reason and f"in its body {reason}"


def _params_fault(survey: Survey, contract: Contract, params: dict[str, Any]) -> str | None:
    """In a URL everything is text, so `5` and `"5"` are the same value."""
    for param in contract.params:
        if param.name not in params:
            if param.required:
                return f"`{param.name}` is missing"
        elif (reason := survey.judge.value(param.shape, value := params[param.name])) and (
            isinstance(value, list) or fault_as_text(survey.judge, param.shape, _text(value))
        ):
            return f"`{param.name}`: {reason}"
    return None


def _headers(survey: Survey, ask: Ask) -> dict[str, str]:
    given = {name.lower(): value for name, value in ask.headers.items()}
    for header in ask.contract.request_headers:
        if header.required and header.name not in given:
            with suppress(NoExampleError):
                given[header.name] = survey.examples.of(header.shape)
    if ask.stream:
        given.setdefault("accept", "text/event-stream")
    texts = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in given.items()
        if value is not None
    }
    if not all(map(fits_a_header, texts.values())):
        raise Unsendable
    return texts


def fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable() and text == text.strip()


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    if len(text) > _MAX_URL_VALUE or not text.isprintable():
        raise Unsendable
    return text


def _path(contract: Contract, values: dict[str, Any]) -> str:
    path, query = contract.path, []
    for param in contract.params:
        if f"{{{param.name}}}" in path:
            text = _text(values.get(param.name, ""))
            if not text.strip(".") or "/" in text:
                raise Unsendable
            path = path.replace(f"{{{param.name}}}", quote(text, safe=""))
        elif param.name in values:
            value = values[param.name]
            query += [(param.name, _text(item)) for item in (value if isinstance(value, list) else [value])]
    return f"{path}?{urlencode(query, quote_via=quote)}" if query else path


def _content(file: Any) -> bytes:
    """A file in a scenario is `{name?, type?, text}` or `{name?, type?, size}`."""
    if not isinstance(file, dict):
        raise Unsendable
    if "text" in file:
        return str(file["text"]).encode("utf-8", "replace")
    size = int(file.get("size", 0))
    return (bytes(range(256)) * (size // 256 + 1))[:size]


def _body(
    survey: Survey, media: str, shape: Shape, body: Any, files: dict[str, bytes]
) -> tuple[Any, dict[str, Any]]:
    """The body as the judge should see it, and the arguments that make httpx send it."""
    if media == "json":
        return body, {"content": json.dumps(body), "headers": {"content-type": "application/json"}}
    if media == "text":
        return body, {
            "content": str(body).encode("utf-8", "replace"),
            "headers": {"content-type": "text/plain"},
        }
    if media == "bytes":
        files["body"] = _content(body)
        return files["body"], {
            "content": files["body"],
            "headers": {"content-type": "application/octet-stream"},
        }
    form = survey.spec.resolve(shape)
    if not (isinstance(form, Record) and isinstance(body, dict)):
        raise Unsendable
    parts: dict[str, tuple[Any, ...]] = {}
    for name, value in body.items():
        field_shape = survey.spec.resolve(item.shape) if (item := form.field(name)) else None
        if isinstance(field_shape, Scalar) and field_shape.kind == "bytes":
            files[name] = _content(value)
            parts[name] = (
                value.get("name", "file.txt"),
                files[name],
                value.get("type", "text/plain") or _NO_TYPE,
            )
        else:
            parts[name] = (None, _text(value))
    encoded = httpx.Request("POST", "/", files=parts or {"unused": (None, "")})
    content = encoded.read().replace(f"Content-Type: {_NO_TYPE}\r\n".encode(), b"")
    return body | files, {"content": content, "headers": {"content-type": encoded.headers["content-type"]}}
