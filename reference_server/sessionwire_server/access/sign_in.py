"""A browser's way in: a page that trades the token for a cookie."""

import hashlib
import re
from base64 import b64encode
from pathlib import Path
from urllib.parse import quote

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, Response

from sessionwire_server.access.credentials import COOKIE_SECONDS, Credentials
from sessionwire_server.access.sites import is_under_tls

SIGN_IN, SIGN_OUT = "/sign-in", "/sign-out"
CHALLENGE = {"www-authenticate": "Bearer", "cache-control": "no-store"}

_PAGE = Path(__file__).with_name("sign_in.html").read_text("utf-8")


def _inline(tag: str) -> str:
    """The directive that allows the page's one element of this kind, and no other."""
    (content,) = re.findall(f"<{tag}>(.*)</{tag}>", _PAGE, re.DOTALL)
    return f"{tag}-src 'sha256-{b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"


_HEADERS = {
    **CHALLENGE,
    "content-security-policy": f"default-src 'none'; {_inline('script')}; {_inline('style')}; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def page() -> Response:
    return HTMLResponse(_PAGE, 401, _HEADERS)


def answer(request: HTTPConnection, credentials: Credentials | None, *, signed_in: bool) -> Response:
    """Give the cookie or take it back. A server with no token has none to give."""
    response = Response(status_code=204, headers={"cache-control": "no-store"})
    if credentials:
        response.set_cookie(
            credentials.cookie_name,
            credentials.new_cookie() if signed_in else "",
            max_age=COOKIE_SECONDS if signed_in else 0,
            path=quote(request.scope.get("root_path", "")) + "/",
            secure=is_under_tls(request),
            httponly=True,
            samesite="strict",
        )
    return response
