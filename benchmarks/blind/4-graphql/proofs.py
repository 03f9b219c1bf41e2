"""One proof for each fault: `python proofs.py NAME PORT` exits 0 if sound, 1 if the fault shows."""

import asyncio
import contextlib
import json
import sys
import traceback

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

SUBPROTOCOL = "graphql-transport-ws"
QUERY = "{ greeting }"
SLOW = "{ forecast }"
FINITE = "subscription { countdown }"
RESULTS = [{"countdown": left} for left in (4, 3, 2, 1)]
ENDLESS = "subscription { tick }"
INIT = {"type": "connection_init"}
PING = {"type": "ping"}
PROOFS = {}


def proof(function):
    PROOFS[function.__name__] = function
    return function


def subscribe(id, query, **rest):
    return {"id": id, "type": "subscribe", "payload": {"query": query, **rest}}


def complete(id):
    return {"id": id, "type": "complete"}


class Client:
    """A socket whose closure is read as a message of type "closed", and silence as one of type "silence"."""

    def __init__(self, socket):
        self.socket = socket

    async def send(self, *messages):
        with contextlib.suppress(ConnectionClosed):
            for message in messages:
                await self.socket.send(json.dumps(message))

    async def read(self, seconds=3):
        try:
            return json.loads(await asyncio.wait_for(self.socket.recv(), seconds))
        except TimeoutError:
            return {"type": "silence"}
        except ConnectionClosed as closed:
            return {"type": "closed", "code": closed.rcvd.code if closed.rcvd else 1006}

    async def collect(self, seconds, until=None):
        """Return what arrives in the time, stopping early at a closure or a message of type `until`."""
        now = asyncio.get_running_loop().time
        end = now() + seconds
        messages = []
        while (left := end - now()) > 0:
            message = await self.read(left)
            if message["type"] == "silence":
                break
            messages.append(message)
            if message["type"] in ("closed", until):
                break
        return messages

    async def expect(self, type):
        message = await self.read()
        assert message["type"] == type, f"expected {type}, got {message}"
        return message

    async def expect_close(self, code, seconds=3):
        last = (await self.collect(seconds))[-1:]
        assert last == [{"type": "closed", "code": code}], f"expected close {code}, got {last}"

    async def settle(self):
        """Read past everything sent before the server saw our last message."""
        await self.send(PING)
        last = (await self.collect(3, until="pong"))[-1:]
        assert last == [{"type": "pong"}], f"expected pong, got {last}"

    async def results(self, id):
        found = []
        while (message := await self.read()) != complete(id):
            assert message["type"] == "next", f"expected next, got {message}"
            found.append(message["payload"]["data"])
        return found

    async def run(self, id, query, **rest):
        await self.send(subscribe(id, query, **rest))
        return await self.results(id)


@contextlib.asynccontextmanager
async def opened(port, *, init=True, offer=(SUBPROTOCOL,)):
    async with connect(
        f"ws://127.0.0.1:{port}/", subprotocols=offer, proxy=None, close_timeout=1, max_queue=None
    ) as socket:
        client = Client(socket)
        if init:
            await client.send(INIT)
            await client.expect("connection_ack")
        yield client


@proof
async def first_offered_subprotocol(port):
    async with opened(port, init=False, offer=("graphql-ws", SUBPROTOCOL)) as client:
        assert client.socket.subprotocol == SUBPROTOCOL, client.socket.subprotocol


@proof
async def ping_restarts_init_timer(port):
    async with opened(port, init=False) as client:
        for _ in range(8):
            await client.send(PING)
            if {"type": "closed", "code": 4408} in await client.collect(0.5):
                return
        raise AssertionError("no 4408 after twice the waiting time")


@proof
async def init_timer_shared(port):
    async with opened(port, init=False) as older, opened(port, init=False) as silent:
        await older.send(INIT)
        await older.expect("connection_ack")
        await silent.expect_close(4408, 4)


@proof
async def double_init_race(port):
    async with opened(port, init=False) as client:
        await client.send(INIT, INIT)
        await client.expect_close(4429)


@proof
async def recycled_state_stays_acknowledged(port):
    async with opened(port) as dropped:
        dropped.socket.transport.abort()
    await asyncio.sleep(0.3)
    async with opened(port, init=False) as client:
        await client.send(subscribe("a", QUERY))
        await client.expect_close(4401)


@proof
async def early_pong_unauthorized(port):
    async with opened(port, init=False) as client:
        await client.send({"type": "pong"}, INIT)
        await client.expect("connection_ack")


@proof
async def pings_coalesced(port):
    async with opened(port) as client:
        await client.send(*[PING] * 10)
        for _ in range(10):
            await client.expect("pong")


@proof
async def pong_waits_for_query(port):
    async with opened(port) as client:
        await client.send(subscribe("a", SLOW), PING)
        message = await client.read(0.7)
        assert message["type"] == "pong", message


@proof
async def ids_separate_by_kind(port):
    async with opened(port) as client:
        await client.send(subscribe("a", ENDLESS))
        await client.expect("next")
        await client.send(subscribe("a", QUERY))
        await client.expect_close(4409)


@proof
async def close_reason_cut_by_characters(port):
    async with opened(port) as client:
        message = subscribe("\u00e9" * 80, ENDLESS)
        await client.send(message, message)
        await client.expect_close(4409)


@proof
async def id_held_after_validation_error(port):
    async with opened(port) as client:
        await client.send(subscribe("a", "{ noSuchField }"))
        await client.expect("error")
        assert len(await client.run("a", QUERY)) == 1


@proof
async def stale_cleanup_forgets_successor(port):
    async with opened(port) as client:
        await client.send(subscribe("a", SLOW), complete("a"), subscribe("a", ENDLESS))
        await client.collect(1.6)
        await client.send(complete("a"))
        await client.settle()
        late = await client.collect(0.5)
        assert not late, late


@proof
async def cancelled_result_reaches_successor(port):
    async with opened(port) as client:
        await client.send(subscribe("a", SLOW), complete("a"), subscribe("a", ENDLESS))
        for message in await client.collect(1.8):
            assert "tick" in message.get("payload", {}).get("data", {}), message


@proof
async def late_complete_poisons_id(port):
    async with opened(port) as client:
        first = await client.run("a", QUERY)
        await client.send(complete("a"))
        assert await client.run("a", QUERY) == first


@proof
async def complete_matches_id_prefix(port):
    async with opened(port) as client:
        await client.send(subscribe("1", ENDLESS), subscribe("10", ENDLESS))
        await client.expect("next")
        await client.send(complete("1"))
        await client.settle()
        assert (await client.expect("next"))["id"] == "10"


@proof
async def operation_name_cached(port):
    document = "query A { a: __typename } query B { b: __typename }"
    async with opened(port) as client:
        assert await client.run("1", document, operationName="A") == [{"a": "Query"}]
        second = await client.run("2", document, operationName="B")
        assert second == [{"b": "Query"}], second


@proof
async def variables_carry_over(port):
    document = "query ($show: Boolean = true) { a: __typename b: __typename @include(if: $show) }"
    async with opened(port) as client:
        assert await client.run("1", document, variables={"show": False}) == [{"a": "Query"}]
        second = await client.run("2", document)
        assert second == [{"a": "Query", "b": "Query"}], second


@proof
async def null_extensions_rejected(port):
    async with opened(port) as client:
        assert len(await client.run("a", QUERY, extensions=None)) == 1


@proof
async def array_variables_accepted(port):
    async with opened(port) as client:
        await client.send(subscribe("a", QUERY, variables=[1]))
        await client.expect_close(4400)


@proof
async def json_null_is_internal_error(port):
    async with opened(port) as client:
        await client.send(None)
        await client.expect_close(4400)


@proof
async def complete_after_variable_error(port):
    async with opened(port) as client:
        await client.send(subscribe("a", "query ($on: Boolean!) { __typename @include(if: $on) }"))
        await client.expect("error")
        late = await client.collect(0.5)
        assert not late, late


@proof
async def disconnect_stops_same_id_elsewhere(port):
    async with opened(port) as leaving, opened(port) as staying:
        for client in (leaving, staying):
            await client.send(subscribe("a", ENDLESS))
            await client.expect("next")
        await leaving.socket.close()
        await asyncio.sleep(0.3)
        await staying.settle()
        await staying.expect("next")


@proof
async def cancelled_operations_leak_slots(port):
    async with opened(port) as client:
        for number in range(100):
            await client.send(subscribe(str(number), ENDLESS), complete(str(number)))
        await client.settle()
        assert len(await client.run("last", QUERY)) == 1


@proof
async def complete_overtakes_large_result(port):
    fields = " ".join(f"a_rather_long_alias_number_{number}: __typename" for number in range(600))
    async with opened(port) as client:
        assert len(await client.run("a", f"{{ {fields} }}")) == 1, "complete came before the result"


@proof
async def immediate_complete_lost(port):
    async with opened(port) as client:
        await client.send(subscribe("a", ENDLESS), complete("a"))
        await client.settle()
        late = await client.collect(0.5)
        assert not late, late


@proof
async def stream_position_shared(port):
    async with opened(port) as one, opened(port) as other:
        both = await asyncio.gather(one.run("a", FINITE), other.run("b", FINITE))
        assert both == [RESULTS, RESULTS], both


@proof
async def invalid_close_waits_for_operations(port):
    async with opened(port) as client:
        await client.send(subscribe("a", ENDLESS))
        await client.expect("next")
        await client.send({"type": "nonsense"})
        await client.expect_close(4400)


@proof
async def deadline_completes_subscriptions(port):
    async with opened(port) as client:
        await client.send(subscribe("a", ENDLESS))
        types = {message["type"] for message in await client.collect(11.5, until="complete")}
        assert types == {"next"}, types


@proof
async def syntax_error_payload_not_list(port):
    async with opened(port) as client:
        await client.send(subscribe("a", "{"))
        message = await client.expect("error")
        assert isinstance(message["payload"], list), message


@proof
async def id_released_late_after_stream(port):
    async with opened(port) as client:
        for _ in range(3):
            assert await client.run("a", FINITE) == RESULTS


def main():
    name, port = sys.argv[1:]
    try:
        asyncio.run(PROOFS[name](int(port)))
    except AssertionError as error:
        print(f"{name}: {error}")
        return 1
    except Exception:
        traceback.print_exc()
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
