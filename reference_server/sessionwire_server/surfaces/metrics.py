"""The surface `metrics`: what the server counts, for Prometheus."""

from prometheus_client import ProcessCollector
from prometheus_client.exposition import choose_encoder
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sessionwire_server.surfaces.base import Host, Surface
from sessionwire_server.surfaces.core.reload import RUNNING_VERSION


def build(host: Host) -> Surface:
    sessions, metrics = host.sessions, host.sessions.metrics
    metrics.gauge("build_info", "The version that is running.", "version").labels(RUNNING_VERSION).set(1)
    metrics.gauge("turns_running", "Turns in progress.").set_function(lambda: len(sessions.busy()))
    metrics.gauge("draining", "1 while the server shuts down.").set_function(lambda: sessions.draining)
    agents = metrics.gauge("agent_processes", "Processes of the --agent that are running.")
    agents.set_function(lambda: getattr(sessions.agent, "processes", 0))
    ProcessCollector(registry=metrics.registry)

    async def scrape(request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(metrics.registry), headers={"content-type": media_type})

    return Surface(routes=[Route("/metrics", scrape)])
