"""What the server says about itself, whichever surfaces it has."""

from ipaddress import ip_address, ip_network

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from sessionwire_protocol import MISSING, Discovery, Health, HttpError
from sessionwire_server.access import HEALTH_PATHS
from sessionwire_server.daemon.surfaces import Surfaces
from sessionwire_server.sessions import Sessions
from sessionwire_server.surfaces.core import PROTOCOL_VERSION
from sessionwire_server.surfaces.core.reload import RUNNING_VERSION
from sessionwire_server.surfaces.responses import json_response

_LOOPBACK = ip_address("127.0.0.1")


def routes(sessions: Sessions, surfaces: Surfaces) -> list[BaseRoute]:
    async def health(request: Request) -> Response:
        if sessions.draining:
            return json_response(HttpError(error="the server is shutting down"), 503)
        if all(slot.error for slot in surfaces.slots):
            return json_response(HttpError(error="every surface has failed"), 503)
        return json_response(Health(ok=True, protocol_version=PROTOCOL_VERSION))

    async def discovery(request: Request) -> Response:
        mounted_at, info = request.scope.get("root_path", ""), sessions.agent.info
        loopback = any(_LOOPBACK in ip_network(each) for each in sessions.settings.allow_webhook)
        endpoints: dict[str, str] = {}
        parameters: dict[str, object] = {}
        for surface in reversed(surfaces.running.values()):  # core first
            for capability, where in surface.endpoints.items():
                endpoints[capability] = mounted_at + where if where.startswith("/") else where
            parameters.update(surface.parameters)
        return json_response(
            Discovery(
                format=1,
                capabilities=list(endpoints),
                endpoints=endpoints,
                free_turns=info.free_turns,
                loopback_webhooks=loopback or MISSING,
                parameters={**parameters, **info.parameters},
            )
        )

    async def status(request: Request) -> Response:
        return JSONResponse(
            {
                "version": RUNNING_VERSION,
                "draining": sessions.draining,
                "turns": len(sessions.busy()),
                **({"cluster": sessions.node.summary()} if sessions.node else {}),
                "surfaces": {
                    slot.name: {"state": slot.state, "error": slot.error} for slot in surfaces.slots
                },
            }
        )

    return [
        *(Route(path, health) for path in HEALTH_PATHS),
        Route("/.well-known/sessionwire", discovery),
        Route("/status", status),
    ]
