"""Loads the spec that was written, and loosens whatever the loader refuses until it loads."""

import json
import tempfile
from pathlib import Path
from typing import Any

from sessionwire.spec.importing.dump import dump, has_surrogate
from sessionwire.spec.importing.shapes import Written
from sessionwire.spec.model import Spec
from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import Location, Problem, Problems, SpecError, mistake
from sessionwire.spec.read.documents import parse_document
from sessionwire.spec.read.keywords import KEYWORDS
from sessionwire.spec.read.loading import load

MAX_ROUNDS = 40

_DISPENSABLE = {*KEYWORDS, "checks", "examples", "effect", "unpack"} - {"const", "enum"}
_SHAPES = ("types", "commands", "events")
_GONE = object()


def loadable(data: dict[str, Any], notes: Problems, whole: Location) -> tuple[str, Spec]:
    if has_surrogate(json.dumps(data, ensure_ascii=False)):
        notes.add(Location(whole.file), "bad-encoding", "half a surrogate pair is written as U+FFFD")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spec.yaml")
        for _ in range(MAX_ROUNDS):
            text = dump(data)
            path.write_text(text, encoding="utf-8")
            try:
                return text, load(path)
            except SpecError as error:
                problems = error.problems
            try:
                root = parse_document(text, str(path), Problems())
            except SpecError:
                break
            if not all(problem.at.line for problem in problems):
                break
            places = [(problem, _place(data, root, problem.at)) for problem in problems]
            for problem, place in places:
                _loosen(place, problem, notes, whole)
            _sweep(data)
    reason = problems[0]
    raise mistake(Location(whole.file), reason.code, f"this cannot be written as a spec: {reason.message}")


def _place(data: Any, node: Node, at: Location) -> list[tuple[Any, Any]]:
    """The containers that lead to a position in the text, each with the key that leads on."""
    path = []
    while isinstance(node.value, dict | list) and isinstance(data, dict | list):
        if isinstance(node.value, dict):
            inside = [(entry.key.at, entry.value) for entry in node.entries()]
        else:
            inside = [(item.at, item) for item in node.items()]
        if not (before := [index for index, (start, _) in enumerate(inside) if start <= at]):
            break
        key = list(data)[before[-1]] if isinstance(data, dict) else before[-1]
        path.append((data, key))
        data, node = data[key], inside[before[-1]][1]
    return path


def _loosen(place: list[tuple[Any, Any]], problem: Problem, notes: Problems, whole: Location) -> None:
    """Drop the keyword at fault if there is one, and otherwise give up the smallest shape round it."""
    owners = [index for index, (container, _) in enumerate(place) if isinstance(container, Written)]
    at = place[owners[-1]][0].at if owners else whole
    section = place[0][1]
    if owners and (key := place[owners[-1]][1]) in _DISPENSABLE:
        is_item = key in ("examples", "checks") and len(place) > owners[-1] + 1
        container, step = place[owners[-1] + is_item]
        container[step], outcome = _GONE, "it is left out"
    elif section == "types" and len(place) > 1:
        container, step = place[_smallest_shape(place)]
        container[step], outcome = "any", f"`{step}` is now `any`"
    elif section in _SHAPES and (index := _smallest_shape(place)) > 1:
        container, step = place[index]
        container[step], outcome = "any", f"`{step}` is now `any`"
    else:
        container, step = place[min(1, len(place) - 1)]
        kept = container[step] if isinstance(container[step], Written) else {}
        loose = Written({key: kept[key] for key in ("description", "result") if key in kept}, at)
        is_looser = section in _SHAPES and len(loose) < len(kept)
        container[step] = loose if is_looser else _GONE
        outcome = f"`{step}` now has any fields" if is_looser else f"`{step}` is left out"
    notes.add(at if at.file else whole, problem.code, f"{problem.message}; {outcome}")


def _smallest_shape(place: list[tuple[Any, Any]]) -> int:
    """The innermost field or result on the way that can still be loosened, or else the whole entry."""
    for index in range(len(place) - 1, 1, -1):
        (container, key), (parent, parent_key) = place[index], place[index - 1]
        is_field = isinstance(parent, Written) and parent_key == "fields"
        if (is_field or (index == 2 and key == "result")) and container[key] != "any":
            return index
    return 1


def _sweep(data: Any) -> None:
    """Remove what was marked, now that no path into the data is needed any more."""
    if isinstance(data, list):
        data[:] = [item for item in data if item is not _GONE]
    for item in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        _sweep(item)
    if isinstance(data, dict):
        emptied = [key for key in ("examples", "checks") if isinstance(data, Written) and data.get(key) == []]
        for key in [*emptied, *(key for key, item in data.items() if item is _GONE)]:
            del data[key]
