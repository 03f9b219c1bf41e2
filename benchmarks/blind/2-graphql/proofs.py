"""One proof for each fault. `python proofs.py NAME PORT` exits 0 if sound, 1 if the fault shows."""

import asyncio
import json
import sys
import time
import traceback
from contextlib import asynccontextmanager, suppress

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

SUBPROTOCOL = "graphql-transport-ws"
QUERY = "query { greeting }"
SLOW = "query { forecast }"
ENDLESS = "subscription { clock }"
INVALID = "query { noSuchField }"
INIT = {"type": "connection_init"}
PING = {"type": "ping"}


def subscribe(id, query, **more):
    return {"id": id, "type": "subscribe", "payload": {"query": query, **more}}


def complete(id):
    return {"id": id, "type": "complete"}


def types(messages):
    return [message["type"] for message in messages]


class Client:
    def __init__(self, socket):
        self.socket = socket

    async def send(self, *messages):
        for message in messages:
            await self.socket.send(json.dumps(message))

    async def until(self, type, id=None):
        """Return the messages up to and including the first of this type and id."""
        seen = []
        with suppress(TimeoutError):
            async with asyncio.timeout(3):
                while True:
                    seen.append(json.loads(await self.socket.recv()))
                    if seen[-1]["type"] == type and seen[-1].get("id") == id:
                        return seen
        raise AssertionError(f"no {type} for {id}, only {types(seen)[:5]}")

    async def listen(self, seconds):
        seen = []
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while True:
                    seen.append(json.loads(await self.socket.recv()))
        return seen

    async def sync(self):
        """Wait until the server has read all that was sent, and drop what it sent meanwhile."""
        await self.send(PING)
        await self.until("pong")

    async def start(self, id):
        await self.send(subscribe(id, ENDLESS))
        await self.until("next", id)

    async def ask(self, id, query, **more):
        await self.send(subscribe(id, query, **more))
        return [message for message in await self.until("complete", id) if message.get("id") == id]

    async def closes(self, code, seconds=3):
        with suppress(ConnectionClosed):
            await self.listen(seconds)
        assert self.socket.close_code == code, f"close code {self.socket.close_code}, not {code}"


@asynccontextmanager
async def client(port, init=True, offer=(SUBPROTOCOL,)):
    url = f"ws://127.0.0.1:{port}/"
    async with connect(url, subprotocols=offer, proxy=None, close_timeout=1, max_queue=None) as socket:
        c = Client(socket)
        try:
            if init:
                await c.send(INIT)
                await c.until("connection_ack")
            yield c
        except ConnectionClosed as closed:
            raise AssertionError(f"unexpected close: {closed}") from closed


async def first_offered_subprotocol(port):
    async with client(port, init=False, offer=("graphql-ws", SUBPROTOCOL)) as c:
        assert c.socket.subprotocol == SUBPROTOCOL, c.socket.subprotocol


async def traffic_extends_init_deadline(port):
    async with client(port, init=False) as c:
        with suppress(ConnectionClosed):
            for _ in range(12):
                await c.send(PING)
                await c.listen(0.25)
        await c.closes(4408, seconds=0.1)


async def init_timer_shared(port):
    async with client(port, init=False) as first, client(port, init=False) as second:
        await first.send(INIT)
        await first.until("connection_ack")
        await second.closes(4408)


async def racing_inits_both_acked(port):
    for _ in range(3):
        async with client(port, init=False) as c:
            await c.send(INIT, INIT)
            await c.closes(4429)


async def reinit_allowed_while_busy(port):
    async with client(port) as c:
        await c.start("a")
        await c.send(INIT)
        await c.closes(4429)


async def validation_before_authorisation(port):
    async with client(port, init=False) as c:
        await c.send(subscribe("a", INVALID))
        await c.closes(4401)


async def ping_waits_for_query(port):
    async with client(port) as c:
        await c.send(subscribe("a", SLOW))
        await asyncio.sleep(0.1)
        sent = time.monotonic()
        await c.send(PING)
        seen = types(await c.until("pong"))
        assert seen == ["pong"], f"{seen} after {time.monotonic() - sent:.2f} s"


async def ping_burst_coalesced(port):
    async with client(port) as c:
        await c.send(*[PING] * 10)
        for _ in range(10):
            await c.until("pong")


async def early_pong_unauthorised(port):
    async with client(port, init=False) as c:
        await c.send({"type": "pong"}, INIT)
        await c.until("connection_ack")


async def null_extensions_rejected(port):
    async with client(port) as c:
        assert types(await c.ask("a", QUERY, extensions=None)) == ["next", "complete"]


async def array_variables_accepted(port):
    async with client(port) as c:
        await c.send(subscribe("a", QUERY, variables=[1]))
        await c.closes(4400)


async def json_null_internal_error(port):
    async with client(port) as c:
        await c.send(None)
        await c.closes(4400)


async def unknown_type_with_id_ignored(port):
    async with client(port) as c:
        await c.send({"id": "a", "type": "start", "payload": {"query": QUERY}})
        await c.closes(4400)


async def bad_request_close_drains(port):
    async with client(port) as c:
        await c.start("a")
        await c.send({"type": "nonsense"})
        await c.closes(4400)


async def duplicate_of_query_unnoticed(port):
    async with client(port) as c:
        await c.send(subscribe("a", SLOW), subscribe("a", QUERY))
        await c.closes(4409)


async def close_reason_cut_by_characters(port):
    key = "é" * 80
    async with client(port) as c:
        await c.start(key)
        await c.send(subscribe(key, ENDLESS))
        await c.closes(4409)


async def id_kept_after_error(port):
    async with client(port) as c:
        await c.send(subscribe("a", INVALID))
        await c.until("error", "a")
        assert types(await c.ask("a", QUERY)) == ["next", "complete"]


async def numeric_ids_normalised(port):
    async with client(port) as c:
        await c.start("7")
        await c.start("07")


async def old_cleanup_evicts_new_operation(port):
    async with client(port) as c:
        for key in "abc":
            await c.start(key)
            await c.send(complete(key), subscribe(key, ENDLESS))
            await c.listen(0.3)
            await c.send(complete(key))
            await c.sync()
            assert not await c.listen(0.3), "results after complete"


async def cancelled_result_under_reused_id(port):
    async with client(port) as c:
        await c.send(subscribe("a", SLOW), complete("a"), subscribe("a", ENDLESS))
        fields = {field for message in await c.listen(2) for field in message["payload"]["data"]}
        assert fields == {"clock"}, fields


async def complete_lost_during_setup(port):
    async with client(port) as c:
        for key in "abc":
            await c.send(subscribe(key, ENDLESS), complete(key))
        await c.sync()
        assert not await c.listen(0.6), "results after complete"


async def late_complete_poisons_id(port):
    async with client(port) as c:
        await c.ask("a", QUERY)
        await c.send(complete("a"))
        assert types(await c.ask("a", QUERY)) == ["next", "complete"]


async def cancelled_streams_leak_slots(port):
    async with client(port) as c:
        for number in range(80):
            await c.start(f"s{number}")
            await c.send(complete(f"s{number}"))
        assert types(await c.ask("a", QUERY)) == ["next", "complete"]


async def complete_after_syntax_error(port):
    async with client(port) as c:
        await c.send(subscribe("a", "query {"))
        await c.until("error", "a")
        assert not await c.listen(0.5), "a message after error"


async def unknown_operation_error_bare(port):
    async with client(port) as c:
        await c.send(subscribe("a", QUERY, operationName="Missing"))
        payload = (await c.until("error", "a"))[-1]["payload"]
        assert isinstance(payload, list), payload


async def operation_kind_from_first(port):
    document = "query One { greeting } subscription Two { countdown }"
    async with client(port) as c:
        seen = types(await c.ask("a", document, operationName="Two"))
        assert seen == ["next"] * 3 + ["complete"], seen


async def variables_cached_with_document(port):
    document = "query ($on: Boolean!) { __typename @include(if: $on) }"
    async with client(port) as c:
        for key, on in (("a", True), ("b", False)):
            data = (await c.ask(key, document, variables={"on": on}))[0]["payload"]["data"]
            assert ("__typename" in data) == on, data


async def complete_overtakes_large_result(port):
    document = "{ " + " ".join(f"{'alias' * 20}{number}: __typename" for number in range(300)) + " }"
    async with client(port) as c:
        seen = types(await c.ask("a", document))
        assert seen == ["next", "complete"], seen


async def twin_streams_cancelled_together(port):
    async with client(port) as c:
        await c.start("a")
        await c.start("b")
        await c.send(complete("a"))
        await c.sync()
        await c.until("next", "b")


async def disconnect_stops_namesakes(port):
    async with client(port) as staying:
        await staying.start("a")
        async with client(port) as leaving:
            await leaving.start("a")
        await asyncio.sleep(0.3)
        await staying.sync()
        await staying.until("next", "a")


def main():
    try:
        asyncio.run(globals()[sys.argv[1]](int(sys.argv[2])))
    except AssertionError as error:
        print(f"fault shown: {error}")
        return 1
    except Exception:
        traceback.print_exc()
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
