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
from sessionwire_conformance.drive.inbox import Inbox, server_sent_events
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


class Caller:
    def __init__(self, stage: Stage, scope: Scope) -> None:
        self._stage = stage
        self._scope = scope
        self._spec = scope.survey.spec
        self._numbers = itertools.count(1)

    async def call(self, ask: Ask) -> Answer | None:
        """None if no answer came."""
        return await self.answer(self.begin(ask)[0])

    async def answer(self, answers: Inbox) -> Answer | None:
        await self._stage.while_owed(lambda: answers.items or answers.ended, HTTP_CONN)
        return answers.items[0] if answers.items else None

    def begin(self, ask: Ask) -> tuple[Inbox, Inbox]:
        """Send a request. Its answer comes to the first inbox, and any server-sent events to the second."""
        stage, encoded = self._stage, encode(self._scope.survey, ask)
        node = stage.rota.for_request()
        request = self._build(ask, encoded, node)
        lasting = {"call": next(self._numbers)} if ask.stream or not ask.wait else {}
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

        async def exchange() -> None:
            try:
                _, response = await stage.rota.reach(node, send)
                try:
                    answer = await _read(response)
                    answers.put(answer | {"sent": {n: _fingerprint(d) for n, d in encoded.files.items()}})
                    self._note(for_the_trace(ask.contract, answer) | lasting, node)
                    if ask.stream and is_event_stream(answer["headers"]):
                        async for event in server_sent_events(response.aiter_bytes()):
                            events.put(_with_body(event, event["text"]))
                            self._note({"event": _shown(event)} | lasting, node)
                            await asyncio.sleep(0)  # A flood must not starve the clock.
                finally:
                    await response.aclose()
            except (httpx.HTTPError, Unreachable) as error:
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
    async with client.stream(method, url) as response:
        return await _read(response)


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
