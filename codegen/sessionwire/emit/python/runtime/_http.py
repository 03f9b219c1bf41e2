"""The part of an HTTP client that is the same for every spec."""

import asyncio
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, NamedTuple, Self, TypeVar
from urllib.parse import quote, urlencode, urlsplit

from pydantic import MISSING, TypeAdapter

from ._base import plain
from ._channel import MAX_INCOMING_BYTES
from ._errors import DROPPED, ClientError, ConnectionLost, StatusError

Status = TypeVar("Status", bound=int, covariant=True)
Body = TypeVar("Body", covariant=True)
Result = TypeVar("Result")

_MEDIA_TYPES = {"json": "application/json", "text": "text/plain; charset=utf-8"}


@dataclass(frozen=True)
class Response(Generic[Status, Body]):
    """One of a contract's responses. Compare `status` to narrow `body`."""

    status: Status
    body: Body
    headers: Mapping[str, str]


class File(NamedTuple):
    name: str
    content: bytes
    media_type: str = "application/octet-stream"


@dataclass(frozen=True)
class Content:
    media: str
    kind: Any = Any

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.kind)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    params: Content | None = None
    body: Content | None = None
    responses: Mapping[int, Content | None] = field(default_factory=dict)


class BaseHttpClient:
    def __init__(self, url: str, *, headers: Mapping[str, str] | None = None, timeout: float = 30) -> None:
        """`url` is what the contracts' paths are added to. `ws` and `wss` stand for `http` and `https`."""
        import httpx

        parts = urlsplit(re.sub("^ws", "http", url))
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise ValueError("the address must be a URL that starts with http, https, ws or wss")
        self._base = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
        self._timeout = timeout
        self._http = httpx.AsyncClient(headers=headers, timeout=None)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _request(self, route: Route, params: Any, body: Any, timeout: float | None) -> Result:
        import httpx

        url, content = self._base + _target(route, plain(params)), bytearray()
        arguments = _arguments(route.body, body) if route.body else {}
        seconds = self._timeout if timeout is None else timeout
        try:
            async with (
                asyncio.timeout(None if math.isinf(seconds) else seconds),
                self._http.stream(route.method, url, **arguments) as response,
            ):
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > MAX_INCOMING_BYTES:
                        raise ClientError(f"the server sent a body of over {MAX_INCOMING_BYTES} bytes")
        except TimeoutError:
            raise TimeoutError(f"`{route.method} {route.path}` took over {seconds:.3g} seconds") from None
        except httpx.RequestError as error:
            sent = not isinstance(error, httpx.ConnectError)
            raise ConnectionLost(DROPPED, f"`{route.method} {route.path}` failed: {error!r}", sent) from error
        status = response.status_code
        if status not in route.responses:
            raise StatusError(status, content.decode(errors="replace"))
        value = _read(route.responses[status], bytes(content), status, response.encoding or "utf-8")
        answer: Any = Response(status, value, response.headers)
        result: Result = answer
        return result


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _target(route: Route, params: dict[str, Any]) -> str:
    def segment(found: re.Match[str]) -> str:
        if (text := _text(params[found[1]])) in ("", ".", ".."):
            raise ValueError(f"`{found[1]}` is part of a path, so it cannot be {text!r}")
        return quote(text, safe="")

    if route.params:
        route.params.adapter.validate_python(params)
    query = [
        (name, _text(item))
        for name, value in params.items()
        if f"{{{name}}}" not in route.path
        for item in (value if isinstance(value, list) else [value])
    ]
    path = re.sub(r"\{([^{}/]+)\}", segment, route.path)
    return f"{path}?{urlencode(query, quote_via=quote)}" if query else path


def _arguments(content: Content, body: Any) -> dict[str, Any]:
    if content.media == "multipart":
        given = {name: value for name, value in body.items() if value is not MISSING}
        bare = {name: value.content if isinstance(value, File) else value for name, value in given.items()}
        content.adapter.validate_python(plain(bare))
        return {"files": [(name, _part(name, value)) for name, value in given.items()]}
    content.adapter.validate_python(body := plain(body))
    return {
        "content": json.dumps(body, allow_nan=False) if content.media == "json" else body,
        "headers": {"content-type": _MEDIA_TYPES.get(content.media, "application/octet-stream")},
    }


def _part(name: str, value: Any) -> tuple[Any, ...]:
    value = File(name, value) if isinstance(value, bytes) else value
    return tuple(value) if isinstance(value, File) else (None, _text(plain(value)))


def _read(content: Content | None, data: bytes, status: int, encoding: str) -> Any:
    if content is None:
        return None
    if content.media == "bytes":
        return data
    text = data.decode(encoding, errors="replace")
    try:
        value = json.loads(text) if content.media == "json" else text
    except (ValueError, RecursionError):
        raise StatusError(status, text) from None
    return content.adapter.validate_python(value)
