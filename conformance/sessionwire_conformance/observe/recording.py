"""Reads a trace file, a line at a time, and judges it."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from cbor2 import CBORError

from sessionwire.spec import Spec
from sessionwire.spec.text import open_text
from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.monitor.observed import brief
from sessionwire_conformance.observe.observer import Observer
from sessionwire_conformance.options import Options
from sessionwire_conformance.results import Report
from sessionwire_conformance.trace import KINDS, Entry
from sessionwire_conformance.transport.channel import MAX_FRAME_BYTES, decode, encode, parse_json

_LONGEST_LINE = 2 * MAX_FRAME_BYTES
_HTTP_FIELDS = {
    "contract": str,
    "status": int,
    "headers": dict,
    "params": dict,
    "call": int,
    "lacks": str,
    "event": dict,
    "delivery": dict,
}


def verify(spec: Spec, trace: Path | str, options: Options | None = None) -> Report:
    """Judge both sides of a recorded conversation. Raises `CannotRun` if the file cannot be read."""
    options = options or Options()
    observer = Observer(spec, options)
    endpoints: dict[int, str | None] = {}
    closed: set[int] = set()
    for place, entry in read_trace(Path(trace)):
        endpoint = endpoints[entry.conn] = entry.endpoint or endpoints.get(entry.conn, options.endpoint)
        if endpoint and endpoint not in spec.parts:
            number = place.removeprefix("line ")
            raise CannotRun(f"{trace}:{number}: {spec.name} has no endpoint {brief(endpoint, 60)}")
        transport = (spec.parts[endpoint] if endpoint else spec).transport
        if entry.kind == "raw" and not entry.binary and entry.size is None:
            entry = decode(transport, entry.data, entry.t, entry.conn, entry.dir)
        elif entry.kind == "frame" and entry.dir == "send" and transport.max_frame_bytes:
            with suppress(ValueError, CBORError):  # At its most compact, it may still be over the limit.
                entry = decode(transport, encode(transport, entry.data), entry.t, entry.conn, "send")
        entry.endpoint = None if entry.kind == "http" else endpoint
        if entry.kind == "close":
            closed.add(entry.conn)
        elif entry.conn in closed and entry.dir == "send" and entry.data != "end":
            # A recorder that numbers no connections, or uses a number again, has reconnected.
            closed.remove(entry.conn)
            observer.feed(replace(entry, kind="note", data="open"), place)
        observer.feed(entry, place)
    return observer.report(str(trace))


def read_trace(path: Path) -> Iterator[tuple[str, Entry]]:
    """Each entry with its place. Times count from the first entry, so they may be any clock's seconds."""
    number, origin = 0, None
    try:
        with open_text(path) as file:
            for number, text in enumerate(iter(partial(file.readline, _LONGEST_LINE), ""), 1):
                if len(text) == _LONGEST_LINE:
                    raise ValueError(f"a line may hold at most {_LONGEST_LINE // 2**20} Mi characters")
                if text := text.strip().lstrip("\ufeff"):
                    entry = _entry(parse_json(text))
                    origin = entry.t if origin is None else origin
                    entry.t -= origin
                    yield f"line {number}", entry
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise CannotRun(
            f"{path}:{_first_undecodable_line(path)}: this is not UTF-8; save the file as UTF-8"
        ) from None
    except json.JSONDecodeError as error:
        message = f"this is not JSON ({error.msg}); a trace has one whole object on each line"
        raise CannotRun(f"{path}:{number}:{error.colno}: {message}") from None
    except RecursionError:
        raise CannotRun(f"{path}:{number}: this line nests too deeply") from None
    except ValueError as error:
        raise CannotRun(f"{path}:{number}: {error}") from None
    if origin is None:
        raise CannotRun(f"{path} holds no trace: it is empty")


def _first_undecodable_line(path: Path) -> int:
    with open_text(path) as file:
        file.reconfigure(errors="replace")
        return next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)


def _entry(line: Any) -> Entry:
    if not isinstance(line, dict):
        raise ValueError("expected an object with `t`, `dir` and `frame`; a trace has one on each line")
    t, conn, direction = line.get("t"), line.get("conn", 1), line.get("dir")
    if type(t) not in (int, float) or not abs(t or 0) < 2**63 or math.isnan(t or 0):
        raise ValueError("`t` must be a number of seconds")
    if type(conn) is not int:
        raise ValueError("`conn` must be a whole number")
    if direction not in ("send", "recv"):
        raise ValueError("`dir` must be `send` or `recv`, as the client sees it")
    kinds = [kind for kind in KINDS if kind in line]
    if len(kinds) != 1:
        raise ValueError("expected exactly one of `frame`, `raw` and `close`")
    kind, data = kinds[0], line[kinds[0]]
    if kind in ("raw", "note") and not isinstance(data, str):
        raise ValueError(f"`{kind}` must be text")
    if kind == "close" and not (isinstance(data, dict) and type(data.get("code")) in (int, type(None))):
        raise ValueError('`close` must be like {"code": 1000, "reason": ""}')
    if kind == "http" and not (
        isinstance(data, dict)
        and all(isinstance(data[key], each) for key, each in _HTTP_FIELDS.items() if key in data)
    ):
        raise ValueError("`http` must be a request or an answer, as `watch` records them")
    size, endpoint = line.get("size"), line.get("endpoint")
    if not isinstance(endpoint, str | None):
        raise ValueError("`endpoint` must be the name of a capability")
    return Entry(
        t or 0,
        conn,
        direction,
        kind,
        data,
        line.get("binary") is True,
        size if type(size) is int else None,
        endpoint,
    )
