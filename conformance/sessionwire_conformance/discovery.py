"""Finds a server's HTTP side, and what the server says about itself."""

import asyncio
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx

from sessionwire.spec import Spec
from sessionwire_conformance.drive.http import fetch
from sessionwire_conformance.transport.target import Target

_SECONDS = 5


@dataclass(frozen=True)
class Discovered:
    http_base: str | None
    found: bool = False
    capabilities: list[str] = field(default_factory=list)
    endpoints: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    free_turns: bool = False
    loopback_webhooks: bool = False


async def discover(spec: Spec, target: Target, http: str | None) -> Discovered:
    """`spec` is that of the endpoint that the target is taken to be."""
    bases = [http.rstrip("/")] if http else _bases(spec, target)
    for base in bases if spec.discovery else ():
        try:
            async with asyncio.timeout(_SECONDS):
                answer = await fetch(target.http, "GET", f"{base}{spec.discovery}")
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
            continue
        document = answer.get("body")
        if (
            answer["status"] == 200
            and isinstance(document, dict)
            and isinstance(document.get("capabilities"), list)
        ):
            parameters, endpoints = document.get("parameters"), document.get("endpoints")
            endpoints = endpoints if isinstance(endpoints, dict) else {}
            return Discovered(
                base,
                found=True,
                capabilities=[name for name in document["capabilities"] if isinstance(name, str)],
                endpoints={name: each for name, each in endpoints.items() if isinstance(each, str)},
                parameters=parameters if isinstance(parameters, dict) else {},
                free_turns=document.get("freeTurns") is True,
                loopback_webhooks=document.get("loopbackWebhooks") is True,
            )
    return Discovered(bases[-1] if bases else None)


def _bases(spec: Spec, target: Target) -> list[str]:
    """Where the contracts may be, the default last. An app that is mounted has them under its prefix."""
    if target.kind != "websocket":
        return []
    parts = urlsplit(target.url or "")
    origin = f"{'https' if parts.scheme == 'wss' else 'http'}://{parts.netloc}"
    path, own = parts.path.rstrip("/"), spec.transport.path.rstrip("/")
    if spec.endpoint and path.endswith(own):  # The whole server may be mounted under the endpoint's name.
        return list(dict.fromkeys([origin + path, origin + path.removesuffix(own)]))
    if own:
        return [origin + path.removesuffix(own) if path.endswith(own) else origin]
    return list(dict.fromkeys([origin + path, origin]))
