"""Chooses which entries of a long trace to show."""

import json
import re
from collections import defaultdict
from itertools import groupby
from typing import Any

from sessionwire_conformance.trace import Entry

_SHORT_TRACE = 24
_MOST_SHOWN = 40
_QUOTED = re.compile(r'"((?:[^"\\…]|\\.){3,}?)["…]|"(?:[^"\\]|\\.)*"')
_MOST_QUOTES = 6


def name_of(entry: Entry) -> str:
    data: Any = entry.data if isinstance(entry.data, dict) else {}
    if entry.kind == "http":
        return str(data.get("contract") or "HTTP")[:40]
    if entry.kind != "frame":
        return entry.kind
    return next((tag[:40] for tag in map(data.get, ("type", "method")) if isinstance(tag, str)), "other")


def evidence(trace: list[Entry], message: str) -> set[int]:
    """Where the frame at fault is, the last one sent, and the first and last with a value that is quoted."""
    said = [index for index, entry in enumerate(trace) if entry.kind != "note"]
    found = {*said[-1:], *[index for index in said if trace[index].dir == "send"][-1:]}
    if quotes := list(dict.fromkeys(filter(None, _QUOTED.findall(message))))[:_MOST_QUOTES]:
        texts = {
            index: "".join(
                json.dumps(trace[index].data, ensure_ascii=each, default=repr) for each in (True, False)
            )
            for index in said
        }
        for quote in quotes:
            holders = [index for index in said if f'"{quote}' in texts[index]]
            found.update(holders[:1], holders[-1:])
    return found


def shown(trace: list[Entry], kept: set[int]) -> set[int]:
    """The entries that are not folded away. Those in `kept` never are."""
    visible = set(range(len(trace))) - _inside_bursts(trace)
    if len(visible) > _SHORT_TRACE:
        visible -= _repeated(trace, sorted(visible))
    if len(visible) > _MOST_SHOWN:
        visible -= set(sorted(visible)[_MOST_SHOWN // 4 : -_MOST_SHOWN * 3 // 4])
    visible |= kept
    return visible | {index + 1 for index in visible if index + 2 in visible}  # A fold of one saves nothing.


def _inside_bursts(trace: list[Entry]) -> set[int]:
    """Of each run of frames from the server, all but the first and the last few."""
    hidden: set[int] = set()
    for is_burst, run in groupby(
        range(len(trace)), lambda i: (trace[i].dir, trace[i].kind) == ("recv", "frame")
    ):
        indexes = list(run)
        hidden.update(indexes[2 : -3 if indexes[-1] == len(trace) - 1 else -1] if is_burst else ())
    return hidden


def _repeated(trace: list[Entry], indexes: list[int]) -> set[int]:
    """Of each kind of entry, all but the first and the last two. What follows a shown command stays."""
    kinds = defaultdict(list)
    for index in indexes:
        kinds[trace[index].dir, name_of(trace[index])].append(index)
    hidden = {index for same in kinds.values() for index in same[1:-2]}
    sent = (index for index in indexes if trace[index].dir == "send" and index not in hidden)
    return hidden - {index + 1 for index in sent if index + 1 in hidden and trace[index + 1].dir == "recv"}
