"""HTTP responses made from the protocol's models."""

from collections.abc import Mapping

from starlette.responses import Response

from sessionwire_protocol import WireModel, encode


def json_response(body: WireModel, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encode(body), status, headers, "application/json")
