"""Makes a failing plan smaller, one removal or simplification at a time.

Each attempt is a conversation with a real server, so there is time for dozens, not thousands: whole steps
go first, then their details. Plans from the agenda and saved plans shrink the same way as drawn ones.
"""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from typing import Any

from sessionwire_conformance.plan.steps import LINK, Filled, Group, Plan, Play, Repeat, Silence, Step
from sessionwire_conformance.plan.values import AWKWARD

_PLAINEST: dict[str, Any] = {
    "state": None,
    "fields": {},
    "awkward": "",
    "wait": True,
    "reuse_id": False,
    "odd_id": 0,
    "abruptly": False,
    "stream": 0,
    "cursor": 0,
    "frames": 1,
}

StillFails = Callable[[Plan], Awaitable[bool]]


async def shrink(plan: Plan, still_fails: StillFails) -> Plan:
    tried = {repr(plan)}

    async def accepts(candidate: Plan) -> bool:
        if not candidate or repr(candidate) in tried:
            return False
        tried.add(repr(candidate))
        return await still_fails(candidate)

    while True:
        before = plan
        for shrinker in (_fewer_steps, _fewer_rounds, _simpler_steps):
            plan = await shrinker(plan, accepts)
        if plan is before:
            return plan


async def _fewer_steps(plan: Plan, accepts: StillFails) -> Plan:
    size = len(plan) // 2
    while size:
        end = len(plan)
        while end > 0:
            start = max(end - size, 0)
            if await accepts(candidate := (*plan[:start], *plan[end:])):
                plan = candidate
            end = start
        size = min(size // 2, len(plan) // 2)
    return plan


async def _fewer_rounds(plan: Plan, accepts: StillFails) -> Plan:
    """Few rounds are quick to play, so the search for the least number starts from below."""
    for index, step in enumerate(plan):
        if isinstance(step, Repeat):
            too_few, enough = 0, step.times
            while too_few + 1 < enough:
                times = min(2 * too_few + 1, (too_few + enough) // 2)
                candidate = (*plan[:index], replace(step, times=times), *plan[index + 1 :])
                if await accepts(candidate):
                    plan, enough = candidate, times
                else:
                    too_few = times
    return plan


async def _simpler_steps(plan: Plan, accepts: StillFails) -> Plan:
    index = 0
    while index < len(plan):
        for simpler in _simpler(plan[index]):
            if await accepts(candidate := (*plan[:index], *simpler, *plan[index + 1 :])):
                plan = candidate
                break
        else:
            index += 1
    return plan


def _simpler(step: Step) -> Iterator[Plan]:
    """What could stand in a step's place."""
    if isinstance(step, Group):
        inner = step.steps
        if not isinstance(step, Repeat) or step.times == 1:
            yield inner
        for index, each in enumerate(inner):
            for simpler in ([()] if len(inner) > 1 else []) + list(_simpler(each)):
                yield (replace(step, steps=(*inner[:index], *simpler, *inner[index + 1 :])),)
    for name, plainest in _PLAINEST.items():
        if getattr(step, name, plainest) != plainest and not isinstance(step, Silence):
            yield (replace(step, **{name: plainest}),)
    if isinstance(step, Filled | Play) and step.awkward:
        parts = [text for text in AWKWARD if text and text != step.awkward and text in step.awkward]
        half = [step.awkward[: len(step.awkward) // 2]] if len(step.awkward) > 8 else []
        yield from ((replace(step, awkward=text),) for text in (*sorted(parts, key=len), *half))
    if isinstance(step, Filled):
        yield from ((replace(step, fields=fields),) for fields in _fewer(step.fields))


def _fewer(fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, value in fields.items():
        yield {key: item for key, item in fields.items() if key != name}
        if isinstance(value, dict) and LINK not in value:
            yield from ({**fields, name: inner} for inner in _fewer(value))
        elif isinstance(value, str | list) and len(value) > 1:
            half = len(value) // 2
            yield from ({**fields, name: part} for part in (value[:half], value[half:]))
