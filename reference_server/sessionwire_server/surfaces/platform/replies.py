"""The API's responses: a contract's success, the links between pages, and a refusal."""

import json
from collections.abc import Mapping

from starlette.datastructures import URL
from starlette.responses import Response

from sessionwire_protocol import PlatformError, PlatformProblem
from sessionwire_protocol.contracts import Contract
from sessionwire_server.platform import ApiError, Page
from sessionwire_server.surfaces.responses import json_response
from sessionwire_server.text import clean

DOCUMENTATION = "docs/platform.md#errors"
LAST_PAGE = 10_000


def _success(contract: Contract) -> int:
    return min(contract.responses)


def encoded(contract: Contract, result: object) -> str:
    """Raises if it breaks the contract, which in a transaction also undoes the operation."""
    content = contract.responses[_success(contract)]
    return "" if content is None else json.dumps(content.dump(result), separators=(",", ":"))


def success(contract: Contract, text: str, headers: Mapping[str, str] | None = None) -> Response:
    headers = {"cache-control": "no-store", **(headers or {})}
    return Response(text, _success(contract), headers, "application/json" if text else None)


def links(url: URL, page: Page, by_cursor: bool) -> dict[str, str]:
    offsets = {"next": page.offset + page.size} if page.more else {}
    if page.offset and page.more is not None:
        offsets |= {"prev": max(0, page.offset - page.size), "first": 0}
    plain = url.remove_query_params(["page", "cursor"])

    def link(offset: int) -> URL:
        if by_cursor or (number := offset // page.size + 1) > LAST_PAGE:
            return plain.include_query_params(cursor=offset)
        return plain.include_query_params(page=number)

    value = ", ".join(f'<{link(offset)}>; rel="{name}"' for name, offset in offsets.items())
    return {"link": value} if value else {}


def refusal(error: ApiError) -> Response:
    body = PlatformError(message=clean(str(error)), documentation_url=DOCUMENTATION)
    if error.problems:
        body.errors = [PlatformProblem(**problem._asdict()) for problem in error.problems]
    return json_response(body, error.status, error.headers)
