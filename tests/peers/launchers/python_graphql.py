"""Serves the test schema with `strawberry` or `ariadne` on a free port, and prints the URL."""

import asyncio
import socket
import sys
from collections.abc import AsyncGenerator
from datetime import timedelta

import uvicorn
from starlette.applications import Starlette
from starlette.routing import WebSocketRoute

INIT_WAIT = timedelta(seconds=2)
SCHEMA = "type Query { hello: String, slow: String } type Subscription { count(to: Int!): Int, forever: Int }"


async def slow() -> str:
    await asyncio.sleep(1)
    return "late"


async def count(to: int) -> AsyncGenerator[int, None]:
    for number in range(1, to + 1):
        yield number


async def forever() -> AsyncGenerator[int, None]:
    while True:
        await asyncio.sleep(0.05)
        yield 1


def strawberry_app():
    import strawberry
    from strawberry.asgi import GraphQL
    from strawberry.tools import create_type

    @strawberry.field
    def hello() -> str:
        return "world"

    schema = strawberry.Schema(
        create_type("Query", [hello, strawberry.field(slow)]),
        subscription=create_type("Subscription", [strawberry.subscription(f) for f in (count, forever)]),
    )
    return GraphQL(
        schema, subscription_protocols=["graphql-transport-ws"], connection_init_wait_timeout=INIT_WAIT
    )


def ariadne_app():
    from ariadne import QueryType, SubscriptionType, make_executable_schema
    from ariadne.asgi import GraphQL
    from ariadne.asgi.handlers import GraphQLTransportWSHandler

    query, subscription = QueryType(), SubscriptionType()
    query.set_field("hello", lambda *_: "world")
    query.set_field("slow", lambda *_: slow())
    subscription.set_source("count", lambda *_, to: count(to))
    subscription.set_source("forever", lambda *_: forever())
    for name in ("count", "forever"):
        subscription.set_field(name, lambda value, *_, **__: value)
    handler = GraphQLTransportWSHandler(connection_init_wait_timeout=INIT_WAIT)
    return GraphQL(make_executable_schema(SCHEMA, query, subscription), websocket_handler=handler)


if __name__ == "__main__":
    app = {"strawberry": strawberry_app, "ariadne": ariadne_app}[sys.argv[1]]()
    server = uvicorn.Server(
        uvicorn.Config(Starlette(routes=[WebSocketRoute("/graphql", app)]), log_level="critical")
    )
    server.config.load()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"ws://127.0.0.1:{listener.getsockname()[1]}/graphql", flush=True)
        server.run([listener])
