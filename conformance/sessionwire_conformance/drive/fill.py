"""Turns the sparse, symbolic values of a step into a whole frame or request."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sessionwire.spec.behaviour import Link
from sessionwire.spec.examples import NoExampleError
from sessionwire.spec.expressions import EvaluationError, Scope, Template
from sessionwire.spec.shapes import Record, Scalar, Shape
from sessionwire_conformance.plan.steps import LINK
from sessionwire_conformance.plan.survey import Path, Survey

_URL = re.compile(r"\s*([A-Za-z][A-Za-z0-9+.-]*)://")


class Unfillable(Exception):
    """A required field has no valid value yet."""

    def __init__(self, link: Link | None) -> None:
        self.link = link


def templates(link: Link) -> tuple[Template, ...]:
    return (*link.choices, *([link.one_of] if link.one_of else []))


def offered_by(link: Link, template: Template, scope: Scope) -> list[Any]:
    """The values that one of a link's choices has now."""
    with suppress(EvaluationError):
        value = template.fill(scope)
        if template is link.one_of:
            return value if isinstance(value, list) else []
        if value is not None or not template.holes:
            return [value]
    return []


def picks(
    survey: Survey, owner: str, given: dict[str, Any], path: Path = ()
) -> Iterator[tuple[Link, Template]]:
    """The choices that some fields ask for."""
    for name, value in given.items():
        if isinstance(value, dict) and LINK not in value:
            yield from picks(survey, owner, value, (*path, name))
        elif (
            isinstance(value, dict)
            and (link := survey.link(owner, (*path, name)))
            and (ways := templates(link))
        ):
            yield link, ways[value[LINK] % len(ways)]


def without_urls(value: Any) -> Any:
    """A server may connect to a URL that it is given, so one that the suite made up must lead nowhere."""
    if isinstance(value, dict):
        return {key: without_urls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_urls(item) for item in value]
    found = _URL.match(value) if isinstance(value, str) else None
    return f"{found[1]}://sessionwire.invalid/" if found else value


class Filler:
    def __init__(self, survey: Survey, owner: str, scope: Scope, improvise: bool) -> None:
        """With `improvise`, a link that waits for a remembered value gives way to an example."""
        self._survey = survey
        self._owner = owner
        self._scope = scope
        self._improvise = improvise

    def record(self, record: Record, given: dict[str, Any], path: Path = ()) -> dict[str, Any]:
        value = {}
        for item in record.fields:
            here, shape = (*path, item.name), self._survey.spec.resolve(item.shape)
            link = self._survey.link(self._owner, here)
            offered = given.get(item.name)
            picked = isinstance(offered, dict) and LINK in offered
            if item.name in given and not picked:
                nested = isinstance(shape, Record) and isinstance(offered, dict)
                value[item.name] = self.record(shape, offered, here) if nested else offered  # type: ignore[arg-type]
            elif link and (item.required or picked or link.always):
                if chosen := self._pick(link, given[item.name][LINK] if picked else 0):
                    value[item.name] = chosen[0]
                elif item.required:
                    value[item.name] = self._stand_in(link, item.shape)
            elif item.required:
                value[item.name] = (
                    self.record(shape, {}, here) if isinstance(shape, Record) else self._plain(item.shape)
                )
        return value | {name: item for name, item in given.items() if not record.field(name)}

    def _pick(self, link: Link, pick: int) -> list[Any]:
        """The value, if there is one. A choice that has none yet gives way to the next."""
        ways = templates(link)
        rounds, first = divmod(pick, len(ways) or 1)
        for template in (*ways[first:], *ways[:first]):
            if values := offered_by(link, template, self._scope):
                return [values[rounds % len(values)]]
        return []

    def _stand_in(self, link: Link, shape: Shape) -> Any:
        needs_parameter = any("params" in hole.variables for each in templates(link) for hole in each.holes)
        if needs_parameter or not self._improvise:
            raise Unfillable(link)
        return self._plain(shape)

    def _plain(self, shape: Shape) -> Any:
        resolved = self._survey.spec.resolve(shape)
        if isinstance(resolved, Scalar) and resolved.kind == "bytes":
            return {"size": max(resolved.keywords.get("minBytes", 0), 1)}
        try:
            example = self._survey.examples.of(shape)
        except NoExampleError:
            raise Unfillable(None) from None
        return without_urls(example) if self._owner in self._survey.spec.contracts else example
