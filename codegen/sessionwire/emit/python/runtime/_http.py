"""The part of an HTTP client that is the same for every spec."""

import asyncio
import json
import math
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar
from urllib.parse import quote, urlencode, urlsplit

from pydantic import MISSING

from ._base import plain
from ._channel import MAX_INCOMING_BYTES
from ._contracts import Content, Contract, as_text, validator
from ._errors import DROPPED, ClientError, ConnectionLost, StatusError
from ._sse import EventReader

if TYPE_CHECKING:
    import httpx

Status = TypeVar("Status", bound=int, covariant=True)
Body = TypeVar("Body", covariant=True)
Result = TypeVar("Result")

_EVENTS = "text/event-stream"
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


class BaseHttpClient:
    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> None:
        """`url` is what the contracts' paths are added to. `ws` and `wss` stand for `http` and `https`."""
        import httpx

        parts = urlsplit(re.sub("^ws", "http", url))
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise ValueError("the address must be a URL that starts with http, https, ws or wss")
        self._base = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
        self._timeout = timeout
        bearer = {} if token is None else {"authorization": _header("token", f"Bearer {token}")}
        self._http = httpx.AsyncClient(headers=headers, timeout=None)
        self._http.headers.update(bearer)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _request(
        self, contract: Contract, params: Any, headers: Any, body: Any, timeout: float | None
    ) -> Result:
        request = self._build(contract, params, headers, body)
        async with (
            self._limited(contract, timeout),
            aclosing(await self._http.send(request, stream=True)) as response,
        ):
            content = await _whole(response)
        status = response.status_code
        if status not in contract.responses:
            raise StatusError(status, content.decode(errors="replace"))
        value = _read(contract.responses[status], content, status, response.encoding or "utf-8")
        answer: Any = Response(status, value, response.headers)
        result: Result = answer
        return result

    async def _stream(
        self, contract: Contract, params: Any, headers: Any, body: Any, timeout: float | None
    ) -> AsyncGenerator[Any, None]:
        """The timeout is for the stream to open. It then lasts until either side closes it."""
        request, reader = self._build(contract, params, headers, body), EventReader()
        request.headers["accept"] = _EVENTS
        async with AsyncExitStack() as stack:
            async with self._limited(contract, timeout):
                response = await self._http.send(request, stream=True)
                stack.push_async_callback(response.aclose)
                status, media = response.status_code, response.headers.get("content-type", "")
                if status not in contract.streams or not media.lower().startswith(_EVENTS):
                    raise StatusError(status, (await _whole(response)).decode(errors="replace"))
            chunks = response.aiter_bytes()
            while True:
                async with self._limited(contract, math.inf):
                    if (chunk := await anext(chunks, None)) is None:
                        return
                for data in reader.feed(chunk):
                    yield _read(contract.streams[status].content, data.encode(), status, "utf-8")

    def _build(self, contract: Contract, params: Any, headers: Any, body: Any) -> "httpx.Request":
        url, given = self._base + _target(contract, plain(params)), plain(headers)
        if contract.headers:
            validator(contract.headers).validate_python(given)
        arguments = _arguments(contract.body, body) if contract.body else {}
        own = {name: _header(name, value) for name, value in given.items()}
        arguments["headers"] = arguments.get("headers", {}) | own
        return self._http.build_request(contract.method, url, **arguments)

    @asynccontextmanager
    async def _limited(self, contract: Contract, timeout: float | None) -> AsyncIterator[None]:
        import httpx

        seconds, what = self._timeout if timeout is None else timeout, f"`{contract.method} {contract.path}`"
        try:
            async with asyncio.timeout(None if math.isinf(seconds) else seconds):
                yield
        except TimeoutError:
            raise TimeoutError(f"{what} took over {seconds:.3g} seconds") from None
        except httpx.RequestError as error:
            sent = not isinstance(error, httpx.ConnectError)
            raise ConnectionLost(DROPPED, f"{what} failed: {error!r}", sent) from error


async def _whole(response: "httpx.Response") -> bytes:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_INCOMING_BYTES:
            raise ClientError(f"the server sent a body of over {MAX_INCOMING_BYTES} bytes")
    return bytes(content)


def _header(name: str, value: Any) -> str:
    text = ",".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
    if not (text.isascii() and text.isprintable() and text == text.strip()):
        raise ValueError(f"`{name}` goes in a header, so it must be printable ASCII with no space around it")
    return text


def _target(contract: Contract, params: dict[str, Any]) -> str:
    def segment(found: re.Match[str]) -> str:
        if (text := as_text(params[found[1]])) in ("", ".", ".."):
            raise ValueError(f"`{found[1]}` is part of a path, so it cannot be {text!r}")
        return quote(text, safe="")

    if contract.params:
        validator(contract.params).validate_python(params)
    query = [
        (name, as_text(item))
        for name, value in params.items()
        if f"{{{name}}}" not in contract.path
        for item in (value if isinstance(value, list) else [value])
    ]
    path = re.sub(r"\{([^{}/]+)\}", segment, contract.path)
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
    return tuple(value) if isinstance(value, File) else (None, as_text(plain(value)))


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
