"""Reads a trace file, a line at a time, and judges it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from cbor2 import CBORError

from sessionwire.spec import Spec
from sessionwire.spec.model import Transport
from sessionwire.spec.text import open_text
from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.monitor.numbers import Numbers
from sessionwire_conformance.monitor.observed import brief
from sessionwire_conformance.observe.observer import Observer
from sessionwire_conformance.options import Options
from sessionwire_conformance.results import Report
from sessionwire_conformance.trace import KINDS, Entry
from sessionwire_conformance.transport.channel import MAX_FRAME_BYTES, decode, encode, parse_json

_LONGEST_LINE = 2 * MAX_FRAME_BYTES
_MOST_GROWTH = 6
"""No character of a line takes more bytes than this on the wire: `1e15` is written out in full."""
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
    with observer.redact.errors():
        _feed(observer, spec, trace, options.endpoint)
        return observer.report(str(trace))


def _feed(observer: Observer, spec: Spec, trace: Path | str, default_endpoint: str | None) -> None:
    conns = _Connections(default_endpoint)
    for number, length, entry in read_trace(Path(trace)):
        endpoint = conns.endpoint_of(entry)
        if endpoint and endpoint not in spec.parts:
            raise CannotRun(f"{trace}:{number}: {spec.name} has no endpoint {brief(endpoint, 60)}")
        if entry.kind == "frame" and entry.dir == "recv":
            entry.endpoint = endpoint
        else:
            entry = _as_sent(entry, length, (spec.parts[endpoint] if endpoint else spec).transport)
            entry.endpoint = None if entry.kind == "http" else endpoint
            if entry.kind == "close":
                conns.close(entry.conn)
            elif entry.dir == "send" and entry.data != "end" and conns.reopen(entry.conn):
                # A recorder that numbers no connections, or uses a number again, has reconnected.
                observer.feed(replace(entry, kind="note", data="open"), number)
        observer.feed(entry, number)


class _Connections:
    """Which endpoint each connection of a recording is on, and which have closed."""

    def __init__(self, default: str | None) -> None:
        self._default = default
        self._open: dict[int, str | None] = {}
        self._closed: dict[str | None, Numbers] = defaultdict(Numbers)

    def endpoint_of(self, entry: Entry) -> str | None:
        conn = entry.conn
        if not entry.endpoint and conn in self._open:
            return self._open[conn]
        for endpoint, closed in self._closed.items():
            if conn in closed:
                if entry.endpoint:
                    closed.discard(conn)
                    self._closed[entry.endpoint].add(conn)
                return entry.endpoint or endpoint
        self._open[conn] = entry.endpoint or self._default
        return self._open[conn]

    def close(self, conn: int) -> None:
        if conn in self._open:
            self._closed[self._open.pop(conn)].add(conn)

    def reopen(self, conn: int) -> bool:
        """False if it was not closed."""
        for endpoint, closed in self._closed.items():
            if conn in closed:
                closed.discard(conn)
                self._open[conn] = endpoint
                return True
        return False


def _as_sent(entry: Entry, length: int, transport: Transport) -> Entry:
    """The entry as the other side would have read it. `length` is that of its line."""
    if entry.kind == "raw" and not entry.binary and entry.size is None:
        return decode(transport, entry.data, entry.t, entry.conn, entry.dir)
    if entry.kind == "frame" and (limit := transport.max_frame_bytes) and length * _MOST_GROWTH > limit:
        with suppress(ValueError, CBORError):  # At its most compact, it may still be over the limit.
            return decode(transport, encode(transport, entry.data), entry.t, entry.conn, "send")
    return entry


def read_trace(path: Path) -> Iterator[tuple[int, int, Entry]]:
    """Each entry after its line's number and length. Times count from the first, so any clock will do."""
    from pydantic_core import from_json  # Thrice as fast as `json`, and of no use to `check`.

    number, origin = 0, None
    try:
        with open_text(path) as file:
            for number, text in enumerate(iter(partial(file.readline, _LONGEST_LINE), ""), 1):
                if (length := len(text)) == _LONGEST_LINE:
                    raise ValueError(f"a line may hold at most {_LONGEST_LINE // 2**20} Mi characters")
                try:
                    line = from_json(text, allow_inf_nan=False)
                except (ValueError, TypeError):  # The slower parser says why, and takes lone surrogates.
                    if not (text := text.strip().lstrip("\ufeff")):
                        continue
                    line = parse_json(text)
                entry = _entry(line)
                origin = entry.t if origin is None else origin
                entry.t -= origin
                yield number, length, entry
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
    if not (type(t) is float or type(t) is int) or not -(2.0**63) < t < 2.0**63:
        raise ValueError("`t` must be a number of seconds")
    if type(conn) is not int:
        raise ValueError("`conn` must be a whole number")
    if direction not in ("send", "recv"):
        raise ValueError("`dir` must be `send` or `recv`, as the client sees it")
    if "frame" in line and len(line) == 3 + ("conn" in line):
        return Entry(t, conn, direction, "frame", line["frame"])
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
        t,
        conn,
        direction,
        kind,
        data,
        line.get("binary") is True,
        size if type(size) is int else None,
        endpoint,
    )
