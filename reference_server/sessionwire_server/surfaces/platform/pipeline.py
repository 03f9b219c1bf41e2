"""What every request goes through, in the order that the spec gives, on the way to its operation."""

import hmac
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response

from sessionwire_protocol.contracts import Contract
from sessionwire_server.access import RateLimit, bearer_token
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.database import Sql
from sessionwire_server.platform import (
    TOPIC,
    ApiError,
    Area,
    Call,
    Context,
    Page,
    Waiting,
    calls,
    idempotency,
    inputs,
)
from sessionwire_server.platform.admission import admit, identify, unauthenticated
from sessionwire_server.platform.calls import Operation
from sessionwire_server.surfaces.platform import replies
from sessionwire_server.surfaces.platform.routing import BASE

MAX_BODY_BYTES = 256 * 1024
_HOLDERS_COUNTED = 10_000


class Pipeline:
    def __init__(self, context: Context, areas: Sequence[Area]) -> None:
        self._context = context
        self._operations = {name: each for area in areas for name, each in area.operations.items()}
        self._waits = {name: each for area in areas for name, each in area.waits.items()}
        self._rate_of = lru_cache(_HOLDERS_COUNTED)(lambda holder: RateLimit(context.settings.api_rate))

    async def answer(self, request: Request, contract: Contract) -> Response:
        visit = _Visit(self._context, request, contract, self._secret(request))
        await self._admit(visit)
        visit.read_params()
        if wait := self._waits.get(contract.name) or self._waits.get(contract.family):
            result = await wait(Waiting(self._context, request, visit.params, visit.read))
            if isinstance(result, Response):
                return result
            return replies.success(contract, replies.encoded(contract, result))
        operation = self._operations.get(contract.name) or self._operations.get(contract.family)
        if operation is None:
            raise ApiError(501, f"this server does not implement {contract.name}")
        return await (visit.get(operation) if contract.method == "GET" else visit.write(operation))

    def _secret(self, request: Request) -> str | None:
        """None for the server's owner."""
        own, given = self._context.settings.token, bearer_token(request)
        if own is None and "authorization" not in request.headers:
            return None
        if not given:
            raise unauthenticated("send a token as `Authorization: Bearer <token>`")
        return None if own and hmac.compare_digest(given, own.get_secret_value().encode()) else given.decode()

    async def _admit(self, visit: "_Visit") -> None:
        read = self._context.database.read
        caller = await read(lambda sql: identify(sql, visit.secret, calls.now()))
        if not self._rate_of(caller.account.id).admits():
            reason = f"{caller.name} may make {self._context.settings.api_rate} requests a second"
            raise ApiError(429, reason, headers={"retry-after": "1"})
        await read(lambda sql: admit(sql, caller, visit.contract, visit.request.path_params))


class _Visit:
    """One request. Its caller is admitted again with the operation, so no write follows a revocation."""

    def __init__(self, context: Context, request: Request, contract: Contract, secret: str | None) -> None:
        self._context, self.request, self.contract, self.secret = context, request, contract, secret
        self.params: Mapping[str, Any] = {}
        self._headers: Mapping[str, Any] = {}

    def read_params(self) -> None:
        request, contract = self.request, self.contract
        query = request.query_params.multi_items()
        self.params = inputs.storable(inputs.valid(lambda: contract.read_params(request.path_params, query)))
        self._headers = inputs.storable(inputs.valid(lambda: contract.read_headers(request.headers)))

    async def read(self, work: Callable[[Call[None]], Any]) -> Any:
        return await self._context.database.read(lambda sql: work(self._call(sql, None)))

    async def get(self, operation: Operation) -> Response:
        text, page = await self.read(lambda call: (self._run(operation, call), call.page))
        headers = replies.links(self.request.url, page, "cursor" in self.params)
        return replies.success(self.contract, text, headers)

    async def write(self, operation: Operation) -> Response:
        raw = await self._body()
        sent = inputs.parse(raw) if self.contract.body else None
        body = inputs.read_body(self.contract, sent)
        if operation.prepare:
            await operation.prepare(self._context, body)

        def transact(sql: Sql) -> tuple[str, bool]:
            call = self._call(sql, body)
            if (key := self._headers.get("idempotency-key")) is None:
                return self._run(operation, call), False
            return idempotency.once(call, key, sent, operation.secret, lambda: self._run(operation, call))

        text, replayed = await self._context.database.write(transact, TOPIC, EVENTS)
        return replies.success(self.contract, text, {"idempotency-replayed": "true"} if replayed else None)

    async def _body(self) -> bytes:
        too_large = ApiError(413, f"a body has at most {MAX_BODY_BYTES} bytes")
        declared = self.request.headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > MAX_BODY_BYTES:
            raise too_large
        body = bytearray()
        async for chunk in self.request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise too_large
        return bytes(body)

    def _run(self, operation: Operation, call: Call[Any]) -> str:
        return replies.encoded(self.contract, operation.work(call))

    def _call(self, sql: Sql, body: Any) -> Call[Any]:
        now, root = calls.now(), quote(self.request.scope.get("root_path", ""))
        caller = identify(sql, self.secret, now)
        account, repository = admit(sql, caller, self.contract, self.request.path_params)
        return Call(
            contract=self.contract.name,
            sql=sql,
            caller=caller,
            params=self.params,
            body=body,
            account=account,
            repository=repository,
            page=self._page(),
            now=now,
            base_url=str(self.request.base_url.replace(path=root + BASE)),
            settings=self._context.settings,
        )

    def _page(self) -> Page:
        if "paged" not in self.contract.traits:
            return Page()
        size, number = self.params["per_page"], self.params["page"]
        return Page(size, int(self.params.get("cursor", (number - 1) * size)))
