"""Makes the requests that no scenario spells out: those of plans, and the wrong ones beside a right one."""

import secrets
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sessionwire.spec.behaviour import Link
from sessionwire.spec.expressions import EvaluationError
from sessionwire.spec.model import Contract
from sessionwire.spec.shapes import Record
from sessionwire_conformance.drive.client import Client
from sessionwire_conformance.drive.fill import Filler, Unfillable, without_urls
from sessionwire_conformance.drive.http import Caller
from sessionwire_conformance.drive.request import Ask, Unsendable, encode
from sessionwire_conformance.plan import damage, steps

_LONGEST_CHAIN = 6
_LONGEST_HEADER = 4096
"""A longer one may be refused by a proxy, with a status of its own."""


class Requester:
    def __init__(self, client: Client) -> None:
        self.caller = Caller(client.stage, client.scope)
        self.probes: list[steps.Probe] = []
        """Those that wait for a right request to be copied from."""
        self._client = client
        self._survey = client.survey
        self._spec = client.survey.spec
        self._weak_tokens: dict[tuple[str, str], str | None] = {}

    async def request(self, step: steps.Request, making: tuple[str, ...] = ()) -> None:
        """`making` are the contracts that wait for a value from this one."""
        contract, scope = self._spec.contracts[step.contract], self._client.scope
        if not scope.may_request(contract):
            return
        record, given = self._survey.inputs(contract), without_urls(step.fields)

        def fill(improvise: bool) -> dict[str, Any]:
            variables = self._client.variables(self._client.current(step.conn), step.awkward)
            return Filler(self._survey, contract.name, variables, improvise).record(record, given)

        tried: list[Link] = []
        while True:
            try:
                values = fill(improvise=False)
                break
            except Unfillable as lack:
                if lack.link and lack.link not in tried and len(making) < _LONGEST_CHAIN:
                    tried.append(lack.link)
                    await self._fetch_value_for(lack.link, (*making, contract.name))
                elif scope.may_guess(contract):
                    values = fill(improvise=True)
                    break
                else:
                    raise
        ask = Ask(contract=contract, values=values)
        await self.probe(ask)
        if step.damage:
            ask = replace(ask, values=damage.damaged(self._spec, record, values, step.damage, step.damaged))
        await self.caller.call(ask)

    async def _fetch_value_for(self, link: Link, making: tuple[str, ...]) -> None:
        for source in [name for name in self._survey.sources(link) if name not in making][:1]:
            with suppress(Unfillable, Unsendable):
                await self.request(steps.Request(contract=source), making)

    async def probe(self, right: Ask) -> None:
        """Send the wrong copies that are waiting for a request to this contract."""
        due = [probe for probe in self.probes if probe.contract == right.contract.name]
        if not due or right.lacks or right.raw is not None or "invalid" in encode(self._survey, right).record:
            return
        self.probes = [probe for probe in self.probes if probe not in due]
        # Optional headers are left out: with the same idempotency key, a copy could stand for the original.
        needed = {header.name for header in right.contract.request_headers if header.required}
        headers = {name: value for name, value in right.headers.items() if name.lower() in needed}
        for probe in due:
            with suppress(Unsendable):
                if wrong := await self._spoilt(
                    replace(right, headers=headers, stream=False, wait=True), probe
                ):
                    await self.caller.call(wrong)

    async def _spoilt(self, ask: Ask, probe: steps.Probe) -> Ask | None:
        if probe.lacks == "scope":
            token = await self._weak_token(ask.contract)
            return replace(ask, token=token, lacks="scope") if token else None
        if probe.lacks:
            token = None if probe.lacks == "token" else f"sessionwire-{secrets.token_hex(12)}"
            return replace(ask, token=token, lacks=probe.lacks)
        if probe.damage and probe.header:
            name, record = probe.damaged[0], Record(fields=ask.contract.request_headers)
            value = damage.damaged(self._spec, record, {}, probe.damage, probe.damaged).get(name)
            if len(value or "") > _LONGEST_HEADER:
                return None
            ask = replace(ask, headers=ask.headers | {name: value})
        elif probe.damage:
            record = self._survey.inputs(ask.contract)
            ask = replace(
                ask, values=damage.damaged(self._spec, record, ask.values, probe.damage, probe.damaged)
            )
        else:
            ask = replace(ask, raw=damage.UNDECODABLE["truncated"])
        return ask if "invalid" in encode(self._survey, ask).record else None

    async def _weak_token(self, contract: Contract) -> str | None:
        """One with every scope but the contract's, and those that include it."""
        security, scope = contract.security, contract.scope
        credentials = self._spec.behaviour.credentials.get(security.name) if security else None
        if not (security and scope and credentials and credentials.mint and credentials.minted):
            return None
        key, mint = (security.name, scope), self._spec.contracts[credentials.mint.contract]
        if key not in self._weak_tokens and mint.effect in (None, *self._client.scope.circumstances.allowed):
            self._weak_tokens[key] = None
            strong = {scope}
            for _ in credentials.implies:
                strong |= {name for name, included in credentials.implies.items() if included & strong}
            variables = self._client.variables(None) | {
                "scopes": [s for s in security.scopes if s not in strong]
            }
            with suppress(EvaluationError, Unfillable):
                filler = Filler(self._survey, mint.name, variables, improvise=True)
                values = filler.record(self._survey.inputs(mint), credentials.mint.values.fill(variables))
                answer = await self.caller.call(Ask(contract=mint, values=values))
                if answer and answer["status"] < 300:
                    self._weak_tokens[key] = str(credentials.minted.fill(variables | {"reply": answer}))
        return self._weak_tokens.get(key)
