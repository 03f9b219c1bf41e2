"""Plays the HTTP steps of one scenario."""

import math
from dataclasses import replace
from typing import Any

from sessionwire.spec import steps
from sessionwire.spec.shapes import Record
from sessionwire_conformance.drive.client import Client
from sessionwire_conformance.drive.fill import Filler
from sessionwire_conformance.drive.inbox import Inbox
from sessionwire_conformance.drive.receiver import Receiver
from sessionwire_conformance.drive.request import Ask
from sessionwire_conformance.drive.requester import Requester
from sessionwire_conformance.drive.verdicts import Failed, GaveUp, Probed
from sessionwire_conformance.monitor.http import HTTP_CONN
from sessionwire_conformance.monitor.observed import brief
from sessionwire_conformance.plan.scope import path_params

Variables = dict[str, Any]


class HttpSteps:
    """Each method returns the values that its step names."""

    def __init__(self, client: Client, requester: Requester, rule: str) -> None:
        self._client = client
        self._stage = client.stage
        self._ledger = client.monitor.ledger
        self._requester = requester
        self._rule = rule
        self._inboxes: dict[str, Inbox] = {}
        self._receivers: dict[str, Receiver] = {}

    async def call(self, step: steps.Call, variables: Variables) -> Variables:
        if self._stage.venue.target.http_base is None:
            raise GaveUp("there is no HTTP server; see --http")
        ask, requester = self._ask(step, variables), self._requester
        if requester.probes and not step.method and min(step.statuses, default=0) < 400:
            await requester.probe(ask)
            if not requester.probes:
                raise Probed
        answers, events = requester.caller.begin(ask)
        if step.bind and (step.stream or not step.wait):
            self._inboxes[step.bind] = events if step.stream else answers
        if not step.wait:
            return _named(step.bind, None)
        if step.method:
            await self._await_unjudged(step, answers)
        if (answer := await requester.caller.answer(answers)) is None:
            raise GaveUp(f"`{step.contract}` was not answered")
        if not step.stream:
            await requester.caller.sample(answer, events)
        if step.statuses and answer["status"] not in step.statuses:
            due = " or ".join(map(str, step.statuses))
            message = f"{_described(step)} got {answer['status']}, not {due}"
            message += f": {brief(answer['body'])}" if "body" in answer else ""
            if step.demands:
                raise Failed(HTTP_CONN, message, cause=f"got {answer['status']}")
            raise GaveUp(message)
        return _named(step.bind, answer)

    async def _await_unjudged(self, step: steps.Call, answers: Inbox) -> None:
        """No contract demands this answer, so the step does."""
        seconds = self._ledger.allowance(self._rule)
        await self._stage.until(lambda: answers.items or answers.ended, seconds)
        if step.demands and not answers.items and (answers.ended or not math.isinf(seconds)):
            self._stage.note(0, "note", "end")
            raise Failed(HTTP_CONN, f"{_described(step)} got no answer", not answers.ended, "no answer")

    def _ask(self, step: steps.Call, variables: Variables) -> Ask:
        survey = self._client.survey
        contract = survey.spec.contracts[step.contract]
        given = step.values.fill(variables) | ({"body": None} if step.raw else {})
        sent = replace(contract, name="", method=step.method, body=None) if step.method else contract
        if not self._client.scope.may_guess(sent):  # An example could name somebody's record.
            if step.method and not path_params(contract):
                raise GaveUp(
                    f"{_described(step)} names no record of the suite's, so it needs --allow disrupts"
                )
            for param in path_params(contract)[:1]:
                if param.name not in given and not survey.link(contract.name, (param.name,)):
                    raise GaveUp(
                        f"`{contract.name}` changes a record, so its `{param.name}` cannot be made up"
                    )
                Filler(survey, contract.name, variables, improvise=False).record(
                    Record(fields=(param,)), given
                )
        token = step.token.fill(variables) if step.token else None
        headers = step.headers.fill(variables) if step.headers else {}
        if token is None and step.token and step.token.holes:
            raise GaveUp(f"`{step.token}` is null")
        tokenless = step.token and token is None and "authorization" not in map(str.lower, headers or {})
        return Ask(
            contract=sent,
            values=Filler(survey, contract.name, variables, improvise=True).record(
                survey.inputs(contract), given
            ),
            headers=headers or {},
            raw=str(step.raw.fill(variables)) if step.raw else None,
            token=None if token is None else str(token),
            lacks="token" if tokenless else None,
            stream=step.stream,
            wait=step.wait,
        )

    async def receiver(self, step: steps.Receiver) -> Variables:
        if step.name not in self._receivers:
            address = self._client.scope.circumstances.receiver
            assert address  # Or else the rule is skipped.
            try:
                self._receivers[step.name] = await self._requester.caller.receiver(address)
            except OSError as error:
                raise GaveUp(f"cannot receive webhooks at {address}: {error.strerror}") from None
        receiver = self._receivers[step.name]
        self._inboxes[step.name], receiver.answers = receiver.inbox, step.answers or (200,)
        return {step.name: {"url": receiver.url}}

    async def next(self, step: steps.Next, variables: Variables) -> Variables:
        inbox = self._inboxes[step.source]
        position, found = inbox.read, None

        def decided() -> bool:
            nonlocal position, found
            while found is None and position < len(inbox.items):
                item = inbox.items[position]
                position += 1
                if step.where is None or step.where.holds(variables | {"reply": item}):
                    found = item
            return found is not None or inbox.ended

        what = f"on `{step.source}`" + (f" where `{step.where}`" if step.where else "")
        if step.mode == "none":
            await self._stage.until(decided, self._ledger.seconds(step.within) if step.within else 0)
            if found is not None:
                raise Failed(HTTP_CONN, f"nothing must come {what}, but {brief(found.get('body'))} did")
            if inbox.full:
                raise GaveUp(f"more came on `{step.source}` than is kept")
            return {}
        seconds = self._ledger.allowance(self._rule, step.within)
        await self._stage.until(decided, seconds)
        if found is not None:
            inbox.read = position
            return _named(step.bind, found)
        if inbox.cut:
            raise Failed(HTTP_CONN, f"the stream ended, and nothing had come {what}", cause="stream ended")
        if inbox.ended or math.isinf(seconds):
            raise GaveUp(f"nothing came {what}")
        self._stage.note(0, "note", "end")
        raise Failed(
            HTTP_CONN, f"nothing came {what} within {seconds:.3g} s", timed=True, cause="nothing came"
        )


def _described(step: steps.Call) -> str:
    return f"{step.method} on `{step.contract}`" if step.method else f"`{step.contract}`"


def _named(name: str | None, reply: Any) -> Variables:
    return {"reply": reply} | ({name: reply} if name else {})
