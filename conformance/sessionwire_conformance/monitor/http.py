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
from sessionwire_conformance.monitor.wording import Fault, cause_of, difference, misfit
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
                self._open[key] = (
                    data,
                    self._ledger.owe(rule, entry.conn, what, seconds, lazy=held, cause="no answer"),
                )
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

    def _verdict(self, rule: str, conn: int, fault: Fault | None) -> None:
        if fault:
            self._ledger.failed(rule, conn, fault.message, cause=fault.cause)
        else:
            self._ledger.passed(rule)

    def _answer(self, key: tuple[int, Any], rule: str, request: Data, answer: Data) -> bool:
        contract, status = self._spec.contracts[request["contract"]], answer.get("status", 0)
        if fault := self._fault(contract, request, answer):
            self._verdict(rule, key[0], fault)
            return False
        stream = contract.responses[status].stream if answer.get("stream") else None
        if stream:  # Each event is a check.
            self._streams[key] = rule, stream
            self._ledger.gaps[rule] = "it answered with an event stream, but no event came"
        elif status < 400 or min(contract.responses) >= 400:
            self._ledger.passed(rule)
        elif not (request.get("invalid") or request.get("lacks")):
            self._ledger.gaps[rule] = f"it never answered with a success; {request.get('path')} got {status}"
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
            fault = Fault(
                f"`{contract.name}` with {sent} got {status}, not {due}",
                f"{contract.name} with {sent.replace('`', '')}: {status}",
            )
            self._verdict(rule, conn, None if status == due else fault)

    def _fault(self, contract: Contract, request: Data, answer: Data) -> Fault | None:
        if "error" in answer:
            return Fault(f"the request got no answer: {answer['error']}", "dropped")
        status, invalid = answer.get("status", 0), request.get("invalid")
        outcome = f"{_wrong_with(str(invalid))}: {status}" if invalid else f"status {status}"
        if invalid and status < 400:
            return Fault(f"the request was accepted with {status}, although {invalid}", outcome)
        if not (body := contract.responses.get(status)):
            return Fault(f"status {status} is not one of {', '.join(map(str, contract.responses))}", outcome)
        if invalid and status == 500:
            return Fault(f"the request got 500, not a refusal, although {invalid}", outcome)
        if answer.get("stream") and body.media == "json" and body.shape and not body.stream:
            return Fault(f"the {status} answer is an event stream, not JSON", f"{status} is a stream")
        if body.stream and not body.shape and not answer.get("stream"):
            return Fault(f"the {status} answer is not an event stream", f"{status} is not a stream")
        fault = self._message_fault(f"the {status} answer", body.headers, body, answer)
        return fault and Fault(fault.message, f"{status} {fault.cause}")

    def _message_fault(self, what: str, declared: Iterable[Field], body: Body, message: Data) -> Fault | None:
        headers = message["headers"] if isinstance(message.get("headers"), dict) else {}
        for header in declared:
            name = header.name
            if header.required and name not in headers:
                return Fault(f"{what} has no `{name}` header", f"header {name} missing")
            if name in headers and (reason := fault_as_text(self._judge, header.shape, headers[name])):
                reason, cause = misfit(self._spec, header.shape, headers[name], reason)
                return Fault(f"header `{name}`: {reason}", f"header {name} {cause}")
        if body.shape is None or body.media != "json" or message.get("stream"):
            return None
        return self._body_fault(f"the body of {what}", "body", body.shape, message)

    def _body_fault(self, what: str, label: str, shape: Shape, message: Data) -> Fault | None:
        if "body" not in message:
            return Fault(f"{what} is not JSON", f"{label} not JSON")
        if reason := self._judge.value(shape, message["body"]):
            reason, cause = misfit(self._spec, shape, message["body"], reason)
            return Fault(f"{what} is wrong: {reason}", f"{label} {cause}")
        return None

    def _event_fault(self, stream: Stream, event: Data) -> Fault | None:
        if fault := self._body_fault("the data of a server-sent event", "event", stream.shape, event):
            return fault
        for line, name in (("id", stream.id), ("event", stream.event)):
            value = event["body"].get(name) if name and isinstance(event["body"], dict) else None
            if value is not None and (text := event.get(line)) != (
                value if isinstance(value, str) else json.dumps(value)
            ):
                message = f"the `{line}` line is {brief(text)}, but `{name}` is {brief(value)}"
                return Fault(message + difference(text, value), f"{line} line differs")
        return None

    def _delivery(self, conn: int, delivery: Data) -> None:
        """It is any of the webhooks that it fits. If it fits none, one whose headers it has is blamed."""

        def fault(webhook: Webhook, body: Body) -> Fault | None:
            if delivery.get("method") != "POST":
                return Fault(f"the delivery is a {delivery.get('method')}, not a POST", "not a POST")
            return self._message_fault("the delivery", webhook.headers, body, delivery)

        webhooks, rules = self._spec.webhooks, self._spec.behaviour.webhook_rules
        faults = {name: fault(webhook, webhook.body) for name, webhook in webhooks.items()}
        nearest = sorted(webhooks, key=lambda name: bool(fault(webhooks[name], Body(shape=None))))
        for name in [name for name in faults if not faults[name]] or nearest[:1]:
            self._verdict(rules[name], conn, faults[name])


def _wrong_with(invalid: str) -> str:
    """The cause in a request's `invalid`."""
    if invalid.startswith("in its body "):
        place, reason = "body", invalid.removeprefix("in its body ")
    elif "`: " in invalid:
        place, reason = invalid.split("`: ", 1)
    else:
        place, reason = "", invalid
    return f"{place} {cause_of(reason)}".replace("`", "").strip()
