"""Hypothesis strategies for valid but awkward values, built from the spec's shapes."""

import math
import re
from collections.abc import Mapping
from typing import Any

from hypothesis import strategies as st

from sessionwire.spec.examples import NoExampleError
from sessionwire.spec.shapes import Array, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire_conformance.plan.survey import Survey

AWKWARD = (
    *("é", "😀", '"\\', "\n", "\n\n", "  \t", "\r\n", "e\u0301", "日本語", "مرحبا", "İẞǅ", "ﬁＡ", "\u2028"),
    *("\x00", "\x1b[0m", "\ud83d", "<b>&%s", "$& $1 {0}", "%2F+../", "👩\u200d👩\u200d👧", "\u00a0\ufeff"),
    *("." * 130, "é" * 70, "." * 300, "😀" * 300, "." * 3000, "語" * 3000, "." * 70_000),
)
"""The only text, besides a tag, that is ever added to a prompt."""
UNKNOWN_FIELD = "x_sessionwire_extra"

_SAFE_INTEGER = 2**53 - 1
_MAX_DEPTH = 4
_LONG = 70_000
"""Past the 64 KiB at which line readers tend to give up."""

# Given a codec, Hypothesis would first try it on every character there is, which takes seconds.
_ASCII = st.characters(max_codepoint=127)
_UNICODE = st.characters(exclude_categories=["Cs"])

Strategy = st.SearchStrategy[Any]


class Values:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._spec = survey.spec
        json_encoded = self._spec.transport.encoding == "json"
        self.awkward = [text for text in AWKWARD if json_encoded or text != "\ud83d"]
        self.all_awkward = "".join(text for text in self.awkward if len(text) < 100) + "." * 3000
        text = st.text(_UNICODE, max_size=8)
        leaves = st.none() | st.booleans() | st.integers(-9, 9) | st.just(1.5) | text
        self._anything: Strategy = st.recursive(
            leaves,
            lambda inner: st.lists(inner, max_size=2) | st.dictionaries(text, inner, max_size=2),
            max_leaves=4,
        )

    def edges(self, shape: Shape) -> list[Any]:
        """The valid values at the limits of a scalar, which every run tries."""
        resolved = self._spec.resolve(shape)
        limits = {**resolved.keywords, **shape.keywords}
        kind = resolved.kind if isinstance(resolved, Scalar) else None
        candidates: list[Any] = [None, True, False, *limits.get("enum", ())]
        if kind == "string" and "format" not in limits:
            least, most = _lengths(limits)
            candidates += ["a" * least, self.all_awkward, "a" * most]
            candidates += ["😀" * most] if most < _LONG // 4 else []  # Lengths are not in bytes.
        elif kind in ("integer", "number"):
            low, high = _bounds(limits)
            candidates += [low, min(max(low, 0), high) + 1, high]
        valid = (value for value in candidates if self._survey.judge.value(shape, value) is None)
        return list({repr(value): value for value in valid}.values())

    def of(self, shape: Shape, depth: int = 0) -> Strategy:
        """Valid values. What the strategy cannot get right by construction falls back on an example."""
        judge = self._survey.judge
        try:
            example = self._survey.examples.of(shape)
        except NoExampleError:
            return self._built(shape, {}, depth).filter(lambda value: judge.value(shape, value) is None)
        if depth > _MAX_DEPTH:
            return st.just(example)
        drawn = self._built(shape, {}, depth)
        return drawn.map(lambda value: value if judge.value(shape, value) is None else example)

    def _built(self, shape: Shape, outer: Mapping[str, Any], depth: int) -> Strategy:
        limits = {**shape.keywords, **outer}
        if "const" in limits:
            return st.just(limits["const"])
        if "enum" in limits:
            return st.sampled_from(list(limits["enum"]))
        if depth > 2 * _MAX_DEPTH:
            return st.nothing()

        def inner(part: Shape) -> Strategy:
            return st.deferred(lambda: self.of(part, depth + 1))

        match shape:
            case Ref():
                return self._built(self._spec.named(shape.name).shape, limits, depth)
            case Union():
                return st.one_of([self._built(member, limits, depth + 1) for member in shape.members])
            case Array():
                least = limits.get("minItems", 0)
                return st.lists(inner(shape.items), min_size=min(least, 50), max_size=min(least, 50) + 2)
            case Tuple():
                return st.tuples(*map(inner, shape.items)).map(list)
            case Map():
                return st.dictionaries(
                    st.sampled_from(["k", "", "__proto__", "é"]), inner(shape.values), max_size=3
                )
            case Record():
                return st.fixed_dictionaries(
                    {item.name: inner(item.shape) for item in shape.fields if item.required},
                    optional={item.name: inner(item.shape) for item in shape.fields if not item.required},
                )
            case Scalar():
                return self._scalar(shape.kind, limits)
        raise TypeError(shape)

    def _scalar(self, kind: str, limits: Mapping[str, Any]) -> Strategy:
        if kind == "string":
            return self._strings(limits)
        if kind in ("integer", "number"):
            return _numbers(limits, whole=kind == "integer")
        if kind == "bytes":
            return st.builds(
                lambda size: {"size": size}, st.integers(0, min(limits.get("maxBytes", 4096), 4096))
            )
        return {"boolean": st.booleans(), "null": st.none()}.get(kind, self._anything)

    def _strings(self, limits: Mapping[str, Any]) -> Strategy:
        if "pattern" in limits:
            try:
                return st.from_regex(re.compile(limits["pattern"], re.ASCII), alphabet=_ASCII)
            except re.error:
                return st.just("")
        if "format" in limits:
            return st.just(None)  # Not a string, so the example stands in: it respects the format.
        least, most = _lengths(limits)
        edges = ["a" * least, "", *self.awkward[:-1], "a" * most, "😀" * min(most, 100)]
        return st.text(_UNICODE, max_size=12) | st.sampled_from(edges)


def _lengths(limits: Mapping[str, Any]) -> tuple[int, int]:
    least = min(max(limits.get("minLength", 0), limits.get("minBytes", 0)), _LONG)
    return least, min(limits.get("maxLength", _LONG), limits.get("maxBytes", _LONG), _LONG)


def _bounds(limits: Mapping[str, Any]) -> tuple[int, int]:
    low = math.ceil(limits.get("minimum", -_SAFE_INTEGER))
    high = math.floor(limits.get("maximum", _SAFE_INTEGER))
    if "exclusiveMinimum" in limits:
        low = max(low, math.floor(limits["exclusiveMinimum"]) + 1)
    if "exclusiveMaximum" in limits:
        high = min(high, math.ceil(limits["exclusiveMaximum"]) - 1)
    return low, high


def _numbers(limits: Mapping[str, Any], whole: bool) -> Strategy:
    low, high = _bounds(limits)
    edges = [limits[key] for key in ("minimum", "maximum", "multipleOf") if key in limits]
    near = min(max(0, low), high)
    small = st.integers(near, max(near, min(near + 3, high)))
    middling = [each for each in (9, 10, 50, 51, 100, 1000, 2**31) if low <= each <= high]
    strategy: Strategy = small | st.sampled_from([low, high, *edges, *middling])
    return strategy if whole else strategy | st.just(near + 0.5)
