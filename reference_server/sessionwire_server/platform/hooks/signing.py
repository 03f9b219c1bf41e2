"""The body and headers of a delivery."""

import hmac
from urllib.parse import quote, urlencode

from sessionwire_server.platform.feed.store import Happening

_MEDIA = {"json": "application/json", "form": "application/x-www-form-urlencoded"}


def body_of(happening: Happening, content_type: str) -> str:
    return (
        urlencode({"payload": happening.payload_json}) if content_type == "form" else happening.payload_json
    )


def headers_of(
    happening: Happening, content_type: str, guid: str, key: bytes, body: bytes, seconds: int
) -> dict[str, str]:
    signature = "sha256=" + hmac.digest(key, b"%d.%b" % (seconds, body), "sha256").hex()
    headers = {
        "content-type": _MEDIA[content_type],
        "user-agent": "sessionwire",
        "x-gild-event": happening.event,
        "x-gild-delivery": guid,
        "x-gild-timestamp": str(seconds),
        "x-gild-signature-256": signature,
        "x-hub-signature-256": signature,
        "x-sessionwire-cursor": str(happening.sequence),
    }
    if happening.repository:
        headers["x-sessionwire-repository"] = quote(happening.repository)
    return headers
