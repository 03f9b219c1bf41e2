"""Makes the HTTP requests of one plan, and records them and whatever comes back."""

import asyncio
import hashlib
import itertools
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

import httpx

from sessionwire.spec.expressions import EvaluationError
from sessionwire.spec.model import Contract
from sessionwire_conformance.drive.inbox import Inbox, Overlong, server_sent_events
from sessionwire_conformance.drive.receiver import Receiver
from sessionwire_conformance.drive.request import Ask, Encoded, Unsendable, encode, fits_a_header
from sessionwire_conformance.drive.stage import Stage
from sessionwire_conformance.monitor.http import HTTP_CONN, is_event_stream
from sessionwire_conformance.plan.scope import Scope
from sessionwire_conformance.secrets import minted_in
from sessionwire_conformance.transport.channel import MAX_FRAME_BYTES, Unreachable, parse_json

Answer = dict[str, Any]
"""As scenarios see it in `reply`."""

_SHOWN = 200
_SAMPLED_EVENTS = 100
_SAMPLING = 0.25
"""How many events are judged of a stream that no step reads, and how many seconds a plan waits for them."""
_BROKEN = (httpx.HTTPError, httpx.InvalidURL, UnicodeError, OSError, Unreachable)
"""httpx lets TLS errors through, and those of reading a `Location`."""


class Caller:
    def __init__(self, stage: Stage, scope: Scope) -> None:
        self._stage = stage
        self._scope = scope
        self._spec = scope.survey.spec
        self._numbers = itertools.count(1)

    async def call(self, ask: Ask) -> Answer | None:
        """None if no answer came."""
        answers, events = self.begin(ask)
        answer = await self.answer(answers)
        await self.sample(answer, events)
        return answer

    async def sample(self, answer: Answer | None, events: Inbox) -> None:
        """Give the events of a stream that no step reads a moment to come and be judged."""
        if answer and is_event_stream(answer["headers"]):
            await self._stage.until(lambda: events.ended, _SAMPLING)

    async def answer(self, answers: Inbox) -> Answer | None:
        await self._stage.while_owed(lambda: answers.items or answers.ended, HTTP_CONN)
        return answers.items[0] if answers.items else None

    def begin(self, ask: Ask) -> tuple[Inbox, Inbox]:
        """Send a request. Its answer comes to the first inbox, and any server-sent events to the second."""
        stage, encoded = self._stage, encode(self._scope.survey, ask)
        node = stage.rota.for_request()
        request = self._build(ask, encoded, node)
        may_stream = any(body.stream for body in ask.contract.responses.values())
        lasting = {"call": next(self._numbers)} if may_stream or not ask.wait else {}
        self._note(encoded.record | lasting | ({} if ask.wait else {"held": True}), node, sent=True)
        answers, events = Inbox(), Inbox()

        async def send(to: int) -> httpx.Response:
            nonlocal node, request
            if to != node:
                node, request = to, self._build(ask, encoded, to)
            # A user and password in the URL would otherwise replace the token.
            auth = (
                httpx.Auth() if ask.lacks or "authorization" in request.headers else httpx.USE_CLIENT_DEFAULT
            )
            try:
                return await stage.venue.nodes[to].http.send(request, stream=True, auth=auth)
            except httpx.ConnectError as error:  # Nothing was sent, so another node may be tried.
                raise Unreachable(str(error) or type(error).__name__) from None

        async def follow(response: httpx.Response) -> None:
            restarts = stage.restarts
            with suppress(*_BROKEN if stage.rota.failover is None else ()):
                async for event in server_sent_events(response.aiter_bytes()):
                    events.put(_with_body(event, event["text"]))
                    self._note({"event": _shown(event)} | lasting, node)
                    if not ask.stream and len(events.items) >= _SAMPLED_EVENTS:
                        return
                    await asyncio.sleep(0)  # A flood must not starve the clock.
            excused = stage.restarts > restarts or stage.monitor.disrupted or stage.rota.failover is not None
            events.cut = not (excused or events.full)

        async def exchange() -> None:
            try:
                _, response = await stage.rota.reach(node, send)
                try:
                    answer = await _read(response)
                    answers.put(answer | {"sent": {n: _fingerprint(d) for n, d in encoded.files.items()}})
                    self._note(for_the_trace(ask.contract, answer) | lasting, node)
                    if may_stream and is_event_stream(answer["headers"]):
                        await follow(response)
                finally:
                    await response.aclose()
            except Overlong:
                rule = self._spec.behaviour.contract_rules.get(ask.contract.name, "")
                stage.monitor.ledger.unjudged[rule, "a server-sent event was too long to read"] += 1
            except _BROKEN as error:
                stage.rota.losses["dropped"] += not (ask.lacks or "invalid" in encoded.record)
                if not answers.items:
                    self._note({"error": str(error) or type(error).__name__} | lasting, node)
            finally:
                answers.ended = events.ended = True
                stage.wake()

        stage.keep(asyncio.create_task(exchange()))
        return answers, events

    def _build(self, ask: Ask, encoded: Encoded, node: int) -> httpx.Request:
        target = self._stage.venue.nodes[node]
        try:
            url = f"{target.http_base}{encoded.record['path']}"
            request = target.http.build_request(ask.contract.method, url, **encoded.arguments)
        except httpx.InvalidURL:
            raise Unsendable from None
        own = encoded.arguments["headers"]
        token = ask.token if ask.token is not None or ask.lacks else self._default_token(ask.contract)
        if ask.lacks or token is not None:
            for name in {"authorization", "cookie"} - own.keys():
                request.headers.pop(name, None)
        if token is not None:
            if not (token and fits_a_header(token)):
                raise Unsendable
            self._stage.secrets.add(token)
            request.headers.setdefault("authorization", f"Bearer {token}")
        self._stage.secrets.update(own.get("authorization", "").split()[-1:])
        return request

    def _default_token(self, contract: Contract) -> str | None:
        credentials = (
            self._spec.behaviour.credentials.get(contract.security.name) if contract.security else None
        )
        if credentials and credentials.default:
            with suppress(EvaluationError):
                token = credentials.default.fill(self._stage.monitor.scope(None))
                return str(token) if token else None
        return None

    def _note(self, data: dict[str, Any], node: int | None = None, sent: bool = False) -> None:
        self._stage.secrets.update(minted_in(self._spec, data))
        self._stage.note(HTTP_CONN, "http", data, "send" if sent else "recv", node)

    async def receiver(self, address: str) -> Receiver:
        receiver = Receiver(self._delivered)
        self._stage.on_close(receiver.close)
        await receiver.start(address)
        return receiver

    def _delivered(self, delivery: dict[str, Any]) -> None:
        text, headers, webhooks = delivery["text"], delivery["headers"], self._spec.webhooks.values()
        if headers.get("content-type", "").lower().startswith("application/x-www-form-urlencoded"):
            form = parse_qs(text)
            text = next((form[each.form_field][0] for each in webhooks if each.form_field in form), text)
        declared = {header.name for each in webhooks for header in each.headers}
        kept = {name: value for name, value in headers.items() if name in declared}
        self._note({"delivery": _shown(_with_body(delivery, text)) | {"headers": kept}})


async def fetch(client: httpx.AsyncClient, method: str, url: str) -> Answer:
    """Whatever goes wrong with the answer is an `httpx.HTTPError`."""
    try:
        async with client.stream(method, url) as response:
            return await _read(response)
    except (httpx.InvalidURL, UnicodeError, OSError) as error:
        raise httpx.TransportError(str(error)) from None


async def _read(response: httpx.Response) -> Answer:
    """Reads no more than the longest frame, however much is sent, and nothing of an event stream."""
    content, headers = bytearray(), dict(response.headers)
    if not is_event_stream(headers):
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_FRAME_BYTES:
                break
    answer = {"status": response.status_code, "headers": headers, **_fingerprint(content)}
    with suppress(ValueError):
        answer["text"] = content.decode()
        _with_body(answer, answer["text"])
    return answer


def _with_body(arrival: dict[str, Any], text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        arrival["body"] = parse_json(text)
    return arrival


def _shown(arrival: dict[str, Any]) -> dict[str, Any]:
    rest = {key: value for key, value in arrival.items() if key != "text"}
    return rest if "body" in rest else rest | {"text": arrival["text"][:_SHOWN]}


def _fingerprint(data: bytes | bytearray) -> dict[str, Any]:
    return {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def for_the_trace(contract: Contract, answer: Answer) -> dict[str, Any]:
    """Only the declared headers are kept: the others may hold cookies."""
    body = contract.responses.get(answer["status"])
    declared = {header.name for header in body.headers} if body else set()
    kept = {
        "status": answer["status"],
        "headers": {k: v for k, v in answer["headers"].items() if k in declared},
    }
    if is_event_stream(answer["headers"]):
        return kept | {"stream": True}
    if "body" in answer:
        return kept | {"body": answer["body"]}
    return kept | ({"text": answer["text"][:_SHOWN]} if "text" in answer else {"size": answer["size"]})
