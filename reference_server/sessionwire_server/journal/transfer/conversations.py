"""Making sessions of pizza's conversations. Its events stay as they are, and cause copies in our form."""

import json
import uuid
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from sessionwire_server.journal import Entry, Event
from sessionwire_server.journal.transfer.envelope import Record
from sessionwire_server.text import clean, shorten

TYPES = ("USER_MESSAGE", "AGENT_MESSAGE_END", "TOOL_EXECUTION_END")
_NAMESPACE = uuid.UUID("6f1d5a52-3c0b-4e55-9d3e-7a1c2b8e4f60")
_SHOWN_CHARACTERS = 20_000
_MODEL = "imported/unknown"


def copies(source: str, talk: Iterable[Entry], cwd: str) -> Iterator[Record]:
    """Ids follow from the originals', so a second import makes the same events."""
    for key, entries in groupby(talk, lambda entry: (entry.event.workspace_id, entry.event.thread_id)):
        for event in _Transcript(_id(*key)).events((entry.event for entry in entries), cwd):
            yield Record(source, None, event, {})


class _Transcript:
    def __init__(self, session_id: str) -> None:
        self._id = session_id
        self._open: dict[str, tuple[Event, dict[str, Any]]] = {}

    def events(self, originals: Iterable[Event], cwd: str) -> Iterator[Event]:
        for index, original in enumerate(originals):
            if index == 0:
                settings = {"session_id": self._id, "cwd": cwd, "model": _MODEL, "thinking": "off"}
                yield self._copy(original, "SESSION_CREATED", "", **settings, created_by="user_explicit")
            payload = _object(original.payload)
            if original.type == "TOOL_EXECUTION_END":
                if (call_id := str(payload.get("tool_call_id"))) in self._open:
                    said = _words(payload.get("result"), "text")
                    yield self._result(original, call_id, said, failed=payload.get("is_error") is True)
                continue
            yield from self._unanswered()
            if original.type == "USER_MESSAGE":
                text = _words(payload.get("content"), "text")
                yield self._copy(original, original.type, "", content=text, attachments=[])
            else:
                yield self._answer(original, payload)
        yield from self._unanswered()

    def _answer(self, original: Event, payload: dict[str, Any]) -> Event:
        content = payload.get("content")
        blocks: list[dict[str, Any]] = [
            {"type": "thinking", "thinking": _words(content, "thinking")},
            {"type": "text", "text": _words(content, "text")},
        ]
        for block in _blocks(content, "tool_call"):
            name, arguments = clean(str(block.get("name"))), _object(block.get("arguments"))
            view = {"label": name, "title": [{"kind": "text", "text": shorten(json.dumps(arguments))}]}
            call_id = f"call_{_id(original.event_id, block.get('id'))}"  # models use theirs again
            call = {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments, "view": view}
            self._open[str(block.get("id"))] = original, call
        usage, model = _object(payload.get("usage")), _object(payload.get("model"))
        counted = ("input", "output", "cache_read", "cache_write", "total", "cost")
        error = payload.get("error_message")
        reason = payload.get("stop_reason")
        return self._copy(
            original,
            original.type,
            "",
            content=[*blocks, *(call for _, call in self._open.values())],
            model={name: str(model.get(name, "unknown")) for name in ("provider", "model_id")},
            usage={name: usage[name] if type(usage.get(name)) in (int, float) else 0 for name in counted},
            stop_reason=reason if reason in ("tool_use", "length", "error", "aborted") else "stop",
            **({"error_message": clean(error)} if isinstance(error, str) else {}),
        )

    def _unanswered(self) -> Iterator[Event]:
        for call_id, (message, _) in list(self._open.items()):
            yield self._result(message, call_id, "No result was recorded.", failed=True)

    def _result(self, cause: Event, call_id: str, said: str, *, failed: bool) -> Event:
        _, call = self._open.pop(call_id)
        body = [{"kind": "text", "text": shorten(said, _SHOWN_CHARACTERS)}]
        return self._copy(
            cause,
            "TOOL_EXECUTION_END",
            call["id"],
            tool_call_id=call["id"],
            tool_name=call["name"],
            result=[{"type": "text", "text": said}],
            details={"view": {**call["view"], "body": body}},
            is_error=failed,
            duration_ms=0,
        )

    def _copy(self, original: Event, type: str, key: str, /, **payload: Any) -> Event:
        return Event(
            type=type,
            payload={**payload, "copy_of": original.event_id},
            actor_id=original.actor_id,
            thread_id=self._id,
            caused_by=original.event_id,
            event_id=_id(type, key or original.event_id),
            timestamp=original.timestamp,
        )


def _id(*parts: object) -> str:
    return str(uuid.uuid5(_NAMESPACE, json.dumps(parts)))


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _blocks(content: object, type: str) -> list[dict[str, Any]]:
    return (
        [block for block in content if _object(block).get("type") == type]
        if isinstance(content, list)
        else []
    )


def _words(content: object, type: str) -> str:
    if isinstance(content, str):
        return clean(content) if type == "text" else ""
    return clean("\n".join(str(block.get(type, "")) for block in _blocks(content, type)))
