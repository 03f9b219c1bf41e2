"""Makes the HTTP request for a contract, and records both it and the answer."""

import asyncio
import hashlib
import json
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

import httpx

from sessionwire.spec.model import Contract
from sessionwire.spec.shapes import Record, Scalar, Shape
from sessionwire_conformance.drive.stage import Stage
from sessionwire_conformance.plan.survey import Survey
from sessionwire_conformance.transport.channel import MAX_FRAME_BYTES, parse_json

HTTP_CONN = 0
_MAX_URL_VALUE = 500
_SHOWN = 200


class Unsendable(Exception):
    """A value has no faithful place in a URL or a form."""


async def call(
    stage: Stage, survey: Survey, contract: Contract, values: dict[str, Any]
) -> dict[str, Any] | None:
    """The answer, as scenarios see it in `reply`; None if none came."""
    path = _path(contract, values)
    request = {"contract": contract.name, "method": contract.method, "path": path}
    arguments: dict[str, Any] = {}
    files: dict[str, bytes] = {}
    judged = dict(values)
    if contract.body and contract.body.shape and "body" in values:
        judged["body"], arguments = _body(
            survey, contract.body.media, contract.body.shape, values["body"], files
        )
        request["body"] = values["body"]
    if reason := survey.judge.value(survey.inputs(contract), judged):
        request["invalid"] = reason
    stage.note(HTTP_CONN, "http", request)

    async def exchange() -> dict[str, Any] | None:
        try:
            answer = await fetch(
                stage.target.http, contract.method, f"{stage.target.http_base}{path}", **arguments
            )
        except httpx.HTTPError as error:
            stage.note(HTTP_CONN, "http", {"error": str(error) or type(error).__name__}, "recv")
            return None
        stage.note(HTTP_CONN, "http", for_the_trace(contract, answer), "recv")
        return answer | {"sent": {name: _fingerprint(data) for name, data in files.items()}}

    task = asyncio.create_task(exchange())
    try:
        await stage.while_owed(lambda: False, HTTP_CONN)
        await asyncio.sleep(0)
        return task.result() if task.done() else None
    finally:
        task.cancel()


async def fetch(client: httpx.AsyncClient, method: str, url: str, **arguments: Any) -> dict[str, Any]:
    """Reads no more than the longest frame, however much is sent."""
    content = bytearray()
    async with client.stream(method, url, **arguments) as response:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_FRAME_BYTES:
                break
    answer = {"status": response.status_code, "headers": dict(response.headers), **_fingerprint(content)}
    with suppress(ValueError, RecursionError):
        answer["text"] = content.decode()
        answer["body"] = parse_json(answer["text"])
    return answer


def _fingerprint(data: bytes | bytearray) -> dict[str, Any]:
    return {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def for_the_trace(contract: Contract, answer: dict[str, Any]) -> dict[str, Any]:
    """Only the declared headers are kept: the others may hold cookies."""
    body = contract.responses.get(answer["status"])
    declared = {header.name for header in body.headers} if body else set()
    kept = {
        "status": answer["status"],
        "headers": {k: v for k, v in answer["headers"].items() if k in declared},
    }
    if "body" in answer:
        return kept | {"body": answer["body"]}
    return kept | ({"text": answer["text"][:_SHOWN]} if "text" in answer else {"size": answer["size"]})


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
    return str(file["text"]).encode("utf-8", "replace") if "text" in file else b"x" * int(file.get("size", 0))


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
    assert isinstance(form, Record)
    parts: dict[str, tuple[Any, ...]] = {}
    for name, value in body.items():
        field_shape = survey.spec.resolve(item.shape) if (item := form.field(name)) else None
        if isinstance(field_shape, Scalar) and field_shape.kind == "bytes":
            files[name] = _content(value)
            parts[name] = (value.get("name", "file.txt"), files[name], value.get("type", "text/plain"))
        else:
            parts[name] = (None, _text(value))
    return body | files, {"files": parts or {"unused": (None, "")}}
