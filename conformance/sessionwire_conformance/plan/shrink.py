"""Makes a failing plan smaller, one removal or simplification at a time.

Each attempt is a conversation with a real server, so there is time for dozens, not thousands: whole steps
go first, then their details. Plans from the agenda and saved plans shrink the same way as drawn ones.
"""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from typing import Any

from sessionwire_conformance.plan.steps import LINK, Filled, Plan, Play, Silence, Step
from sessionwire_conformance.plan.values import AWKWARD

_PLAINEST: dict[str, Any] = {
    "state": None,
    "fields": {},
    "awkward": "",
    "wait": True,
    "reuse_id": False,
    "abruptly": False,
    "stream": 0,
    "cursor": 0,
    "frames": 1,
}


async def shrink(plan: Plan, still_fails: Callable[[Plan], Awaitable[bool]]) -> Plan:
    tried = {repr(plan)}

    async def accepts(candidate: Plan) -> bool:
        if not candidate or repr(candidate) in tried:
            return False
        tried.add(repr(candidate))
        return await still_fails(candidate)

    while True:
        for candidate in _smaller(plan):
            if await accepts(candidate):
                plan = candidate
                break
        else:
            return plan


def _smaller(plan: Plan) -> Iterator[Plan]:
    size = len(plan) // 2
    while size:
        for start in range(len(plan) - size, -size, -size):
            yield (*plan[: max(start, 0)], *plan[start + size :])
        size //= 2
    for index, step in enumerate(plan):
        for simpler in _simpler(step):
            yield (*plan[:index], simpler, *plan[index + 1 :])


def _simpler(step: Step) -> Iterator[Step]:
    for name, plainest in _PLAINEST.items():
        if getattr(step, name, plainest) != plainest and not isinstance(step, Silence):
            yield replace(step, **{name: plainest})
    if isinstance(step, Filled | Play) and step.awkward not in AWKWARD:
        yield from (replace(step, awkward=text) for text in AWKWARD if text and text in step.awkward)
    if isinstance(step, Filled):
        yield from (replace(step, fields=fields) for fields in _fewer(step.fields))


def _fewer(fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, value in fields.items():
        yield {key: item for key, item in fields.items() if key != name}
        if isinstance(value, dict) and LINK not in value:
            yield from ({**fields, name: inner} for inner in _fewer(value))
        elif isinstance(value, str | list) and len(value) > 1:
            half = len(value) // 2
            yield from ({**fields, name: part} for part in (value[:half], value[half:]))
