"""The browser console. Its source is in console/, and `nox -s console` builds it into static/."""

import gzip
import hashlib
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

__all__ = ["routes"]

_STATIC = Path(__file__).parent / "static"
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".woff2": "font/woff2",
}
# The page runs its own script and talks to its own server. No string can become markup in it.
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "cache-control": "private, no-cache",
    "content-security-policy": "; ".join(_POLICY),
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "vary": "accept-encoding",
    "x-content-type-options": "nosniff",
}


def routes() -> list[BaseRoute]:
    """The page at `/`, and what it loads under `/console/`. It names them by relative addresses."""
    files = [path for path in sorted(_STATIC.iterdir()) if path.suffix in _MEDIA_TYPES]
    return [_route("/" if path.name == "index.html" else f"/console/{path.name}", path) for path in files]


def _route(address: str, file: Path) -> Route:
    """The file is read now, so an upgrade on disk does not change the page under a running server."""
    content, media_type = file.read_bytes(), _MEDIA_TYPES[file.suffix]
    compressed = gzip.compress(content, 6)
    etag = f'W/"{hashlib.sha256(content).hexdigest()[:32]}"'
    headers = {**_HEADERS, "etag": etag}

    async def serve(request: Request) -> Response:
        if etag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(compressed, 200, {**headers, "content-encoding": "gzip"}, media_type)
        return Response(content, 200, headers, media_type)

    return Route(address, serve)
