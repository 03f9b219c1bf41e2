"""HTTP contracts and webhooks.

A request is `{"contract", "method", "path", "params"?, "body"?, "invalid"?: why, "lacks"?: what}`. Its answer
is `{"status", "headers", "body" | "text" | "size" | "stream"}`, or `{"error"}` if none came. A request that
overlaps others has a `call` number, as have its answer and each `{"event"}` of its stream; a `held` one has
no deadline. A webhook is `{"delivery"}`.
"""

import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from sessionwire.spec import Spec
from sessionwire.spec.judge import Judge
from sessionwire.spec.model import Body, Contract, Stream, Webhook
from sessionwire.spec.shapes import Field, Shape
from sessionwire_conformance.monitor.ledger import Duty, Ledger
from sessionwire_conformance.monitor.observed import brief
from sessionwire_conformance.trace import Entry
from sessionwire_conformance.transport.channel import parse_json

HTTP_CONN = 0
_BUSY = (429, 503)
"""A server may give these before it looks at a request."""

Data = dict[str, Any]


def is_event_stream(headers: Mapping[str, str]) -> bool:
    return headers.get("content-type", "").lower().startswith("text/event-stream")


def fault_as_text(judge: Judge, shape: Shape, text: Any) -> str | None:
    """Why a header or a parameter does not fit, whether it is read as text, as JSON or as a list."""
    readings = [text]
    with suppress(ValueError, RecursionError, TypeError):
        readings.append(parse_json(text))
    readings += [*([each] for each in readings), [part.strip() for part in str(text).split(",")]]
    return None if any(judge.value(shape, each) is None for each in readings) else judge.value(shape, text)


class Contracts:
    def __init__(self, spec: Spec, judge: Judge, ledger: Ledger) -> None:
        self._spec = spec
        self._judge = judge
        self._ledger = ledger
        self._open: dict[tuple[int, Any], tuple[Data, Duty]] = {}
        self._streams: dict[tuple[int, Any], tuple[str, Stream]] = {}

    def see(self, entry: Entry) -> Data | None:
        """Returns the request, if this is an answer to it that keeps the contract."""
        data, key = entry.data, (entry.conn, entry.data.get("call"))
        if entry.dir == "send":
            if rule := self._spec.behaviour.contract_rules.get(data.get("contract")):
                what, held = f"{data.get('method')} {data.get('path')} got no answer", bool(data.get("held"))
                seconds = math.inf if held else self._ledger.allowance(rule)
                self._open[key] = (data, self._ledger.owe(rule, entry.conn, what, seconds, lazy=held))
        elif "delivery" in data:
            self._delivery(entry.conn, data["delivery"])
        elif "event" in data and key in self._streams:
            rule, stream = self._streams[key]
            self._verdict(rule, entry.conn, self._event_fault(stream, data["event"]))
        elif key in self._open:
            request, duty = self._open.pop(key)
            # A server may hang up on a bad request before it has read all of it.
            excused = "error" in data and (request.get("invalid") or request.get("lacks"))
            if self._ledger.release(duty) and not excused and self._answer(key, duty.rule, request, data):
                return request
        return None

    def _verdict(self, rule: str, conn: int, fault: str | None) -> None:
        if fault:
            self._ledger.failed(rule, conn, fault)
        else:
            self._ledger.passed(rule)

    def _answer(self, key: tuple[int, Any], rule: str, request: Data, answer: Data) -> bool:
        contract, status = self._spec.contracts[request["contract"]], answer.get("status", 0)
        if fault := self._fault(contract, request, answer):
            self._ledger.failed(rule, key[0], fault)
            return False
        if status < 400 or min(contract.responses) >= 400:
            self._ledger.passed(rule)
        elif not (request.get("invalid") or request.get("lacks")):
            self._ledger.gaps[rule] = f"it never answered with a success; {request.get('path')} got {status}"
        if answer.get("stream") and (stream := contract.responses[status].stream) and key[1] is not None:
            self._streams[key] = rule, stream
        self._guard(key[0], contract, request, status)
        return True

    def _guard(self, conn: int, contract: Contract, request: Data, status: int) -> None:
        security, lacks = contract.security, request.get("lacks")
        if not (security and lacks) or status in _BUSY or (lacks == "token" and security.optional):
            return
        aspect = "forbidden" if lacks == "scope" else "unauthenticated"
        due = security.forbidden if lacks == "scope" else security.unauthenticated
        # Nothing says which of two faults is reported, nor that a weak token may know that a record exists.
        if status != due and status >= 400 and (request.get("invalid") or (lacks, status) == ("scope", 404)):
            return
        sent = {"token": "no token", "scope": f"a token without `{contract.scope}`"}.get(
            lacks, "an unknown token"
        )
        if rule := self._spec.behaviour.security_rules.get((contract.name, aspect)):
            self._verdict(
                rule,
                conn,
                None if status == due else f"`{contract.name}` with {sent} got {status}, not {due}",
            )

    def _fault(self, contract: Contract, request: Data, answer: Data) -> str | None:
        if "error" in answer:
            return f"the request got no answer: {answer['error']}"
        status = answer.get("status", 0)
        if request.get("invalid") and status < 400:
            return f"the request was accepted with {status}, although {request['invalid']}"
        if not (body := contract.responses.get(status)):
            return f"status {status} is not one of {', '.join(map(str, contract.responses))}"
        if request.get("invalid") and status == 500:
            return f"the request got 500, not a refusal, although {request['invalid']}"
        if answer.get("stream") and body.media == "json" and body.shape and not body.stream:
            return f"the {status} answer is an event stream, not JSON"
        if body.stream and not body.shape and not answer.get("stream"):
            return f"the {status} answer is not an event stream"
        return self._message_fault(f"the {status} answer", body.headers, body, answer)

    def _message_fault(self, what: str, declared: Iterable[Field], body: Body, message: Data) -> str | None:
        headers = message.get("headers", {})
        for header in declared:
            if header.required and header.name not in headers:
                return f"{what} has no `{header.name}` header"
            if header.name in headers and (
                reason := fault_as_text(self._judge, header.shape, headers[header.name])
            ):
                return f"header `{header.name}`: {reason}"
        if body.shape is None or body.media != "json" or message.get("stream"):
            return None
        if "body" not in message:
            return f"the body of {what} is not JSON"
        reason = self._judge.value(body.shape, message["body"])
        return f"the body of {what} is wrong: {reason}" if reason else None

    def _event_fault(self, stream: Stream, event: Data) -> str | None:
        if "body" not in event:
            return "the data of a server-sent event is not JSON"
        if reason := self._judge.value(stream.shape, body := event["body"]):
            return f"a server-sent event is wrong: {reason}"
        for line, name in (("id", stream.id), ("event", stream.event)):
            value = body.get(name) if name and isinstance(body, dict) else None
            if value is not None and event.get(line) != (
                value if isinstance(value, str) else json.dumps(value)
            ):
                return f"the `{line}` line is {brief(event.get(line))}, but `{name}` is {brief(value)}"
        return None

    def _delivery(self, conn: int, delivery: Data) -> None:
        """It is any of the webhooks that it fits. If it fits none, one whose headers it has is blamed."""

        def fault(webhook: Webhook, body: Body) -> str | None:
            if delivery.get("method") != "POST":
                return f"the delivery is a {delivery.get('method')}, not a POST"
            return self._message_fault("the delivery", webhook.headers, body, delivery)

        webhooks, rules = self._spec.webhooks, self._spec.behaviour.webhook_rules
        faults = {name: fault(webhook, webhook.body) for name, webhook in webhooks.items()}
        nearest = sorted(webhooks, key=lambda name: bool(fault(webhooks[name], Body(shape=None))))
        for name in [name for name in faults if not faults[name]] or nearest[:1]:
            self._verdict(rules[name], conn, faults[name])
