"""Finding a request's contract. Every path under `/api/` is answered here, and in the API's own form."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.datastructures import URLPath
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Match, NoMatchFound, compile_path
from starlette.types import Receive, Scope, Send

from sessionwire_protocol.contracts import CONTRACTS, Contract
from sessionwire_server.access.control import route_path
from sessionwire_server.errors import Draining, Refusal, StoreError
from sessionwire_server.platform import ApiError, NotFound
from sessionwire_server.surfaces.platform.replies import refusal
from sessionwire_server.text import shorten

PREFIX = "/api/"
BASE = "/api/v1"

logger = logging.getLogger("sessionwire")


class ApiRoute(BaseRoute):
    def __init__(self, answer: Callable[[Request, Contract], Awaitable[Response]]) -> None:
        self._answer = answer
        ours = [contract for contract in CONTRACTS.values() if contract.capability == "platform"]
        ours.sort(key=lambda contract: contract.path.count("{"))  # a fixed segment before a parameter
        self._patterns = [(compile_path(contract.path)[0], contract) for contract in ours]

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        ours = scope["type"] == "http" and route_path(scope).startswith(PREFIX)
        return Match.FULL if ours else Match.NONE, {}

    def url_path_for(self, name: str, /, **path_params: Any) -> URLPath:
        raise NoMatchFound(name, path_params)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            contract, scope["path_params"] = self._find(scope["method"], route_path(scope))
            response = await self._answer(Request(scope, receive), contract)
        except ClientDisconnect:
            return
        except ApiError as error:
            response = refusal(error)
        except Refusal as error:
            response = refusal(ApiError(503 if isinstance(error, StoreError | Draining) else 422, str(error)))
        except Exception:
            logger.exception("request failed", extra={"path": shorten(scope["path"])})
            response = refusal(ApiError(500, "the server failed, and its log says why"))
        await response(scope, receive, send)

    def _find(self, method: str, path: str) -> tuple[Contract, dict[str, str]]:
        methods = []
        for pattern, contract in self._patterns:
            if found := pattern.fullmatch(path):
                if contract.method == method:
                    return contract, found.groupdict()
                methods.append(contract.method)
        hint = f"; it takes {', '.join(sorted(methods))}" if methods else ""
        raise NotFound(f"there is no route {method} {shorten(path)}{hint}")
