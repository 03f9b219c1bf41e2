"""HTTP contracts.

A request is `{"contract", "method", "path", "invalid"?: why}`. Its answer is `{"status", "headers",
"body" | "text" | "size"}`, or `{"error"}` if none came.
"""

from typing import Any

from sessionwire.spec import Spec
from sessionwire.spec.judge import Judge
from sessionwire.spec.model import Contract
from sessionwire.spec.shapes import Scalar
from sessionwire_conformance.monitor.ledger import Duty, Ledger
from sessionwire_conformance.trace import Entry


class Contracts:
    def __init__(self, spec: Spec, judge: Judge, ledger: Ledger) -> None:
        self._spec = spec
        self._judge = judge
        self._ledger = ledger
        self._open: dict[int, tuple[dict[str, Any], Duty]] = {}

    def see(self, entry: Entry) -> None:
        if entry.dir == "send":
            if rule := self._spec.behaviour.contract_rules.get(entry.data.get("contract")):
                what = f"{entry.data.get('method')} {entry.data.get('path')} got no answer"
                duty = self._ledger.owe(rule, entry.conn, what, self._ledger.allowance(rule))
                self._open[entry.conn] = (entry.data, duty)
        elif entry.conn in self._open:
            request, duty = self._open.pop(entry.conn)
            # A server may hang up on a bad request before it has read all of it.
            if not self._ledger.release(duty) or ("error" in entry.data and request.get("invalid")):
                return
            if reason := self._fault(self._spec.contracts[request["contract"]], request, entry.data):
                self._ledger.failed(duty.rule, entry.conn, reason)
            else:
                self._ledger.passed(duty.rule)

    def _fault(self, contract: Contract, request: dict[str, Any], answer: dict[str, Any]) -> str | None:
        if "error" in answer:
            return f"the request got no answer: {answer['error']}"
        status = answer.get("status", 0)
        if request.get("invalid") and status < 400:
            return f"the request was accepted with {status}, although {request['invalid']}"
        if not (body := contract.responses.get(status)):
            return f"status {status} is not one of {', '.join(map(str, contract.responses))}"
        headers = answer.get("headers", {})
        for header in body.headers:
            shape = self._spec.resolve(header.shape)
            if header.required and header.name not in headers:
                return f"the {status} answer has no `{header.name}` header"
            is_text = header.name in headers and isinstance(shape, Scalar) and shape.kind == "string"
            if is_text and (reason := self._judge.value(header.shape, headers[header.name])):
                return f"header `{header.name}`: {reason}"
        if body.shape is None or body.media != "json":
            return None
        if "body" not in answer:
            return f"the body of the {status} answer is not JSON"
        reason = self._judge.value(body.shape, answer["body"])
        return f"the body of the {status} answer is wrong: {reason}" if reason else None
