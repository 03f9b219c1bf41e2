"""Reads AsyncAPI 2 and 3. The application that the document describes is taken to be the server."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from sessionwire.spec.importing.draft import Draft, DraftMessage, pascal
from sessionwire.spec.importing.objects import Object, Objects
from sessionwire.spec.importing.tagging import add_messages
from sessionwire.spec.importing.transport import read_transport
from sessionwire.spec.importing.usage import drop_unused
from sessionwire.spec.read.intersection import ANY, options
from sessionwire.spec.read.json_schema import require_json_format
from sessionwire.spec.read.schema_documents import Target, keys_of
from sessionwire.spec.shapes import Record, Ref, Shape, Union
from sessionwire.spec.terms import Side, other

_SENDERS: dict[str, Side] = {
    "publish": "client",
    "subscribe": "server",
    "receive": "client",
    "send": "server",
}
_CORRELATION = re.compile(r"\$message\.payload#/([^/]+)")


@dataclass
class _Operation:
    name: str
    source: Object
    sender: Side
    messages: list[Object]
    answers: list[Object] = field(default_factory=list)


def read_asyncapi(root: Target, draft: Draft) -> None:
    version = keys_of(root.node)["asyncapi"]
    if not re.match(r"[23](\.|$)", version.written):
        raise version.error("unknown-format", "only AsyncAPI 2 and 3 can be imported")
    _Reader(root, draft, is_2=version.written.startswith("2")).read()


class _Reader:
    def __init__(self, root: Target, draft: Draft, *, is_2: bool) -> None:
        self._draft = draft
        self._is_2 = is_2
        self._objects = Objects(draft, traits_win=is_2)
        self._root = self._objects.open(root)
        self._found: list[DraftMessage] = []
        self._indexes: dict[tuple[Any, ...], int] = {}

    def read(self) -> None:
        draft, root = self._draft, self._root
        info = root.object("info")
        draft.identify(info.text("title"), info.text("version"), info.text("description"), root.target.file)
        schemas = root.object("components").object("schemas")
        draft.order = [draft.importer.declare(target).name for target in schemas.keys.values()]
        operations = list(self._operations_2() if self._is_2 else self._operations_3())
        for operation in operations:
            self._gather(operation, operation.sender, operation.messages)
        for operation in operations:
            self._gather(operation, other(operation.sender), operation.answers)
        self._gather_idle()
        draft.collect_types()
        read_transport(root, draft)
        for operation in operations:
            self._take_result(operation)
        tags = add_messages(draft, self._found)
        if not draft.transport.get("envelope"):
            self._add_replies(operations, tags)
        self._drop_payloads()
        self._extensions(operations)

    def _operations_2(self) -> Iterator[_Operation]:
        """In 2.x, `publish` is what others may publish to the application."""
        for name, channel in self._root.object("channels").objects().items():
            for action in ("publish", "subscribe"):
                if action in channel.keys:
                    operation = channel.object(action)
                    label = operation.text("operationId") or f"{name} {action}"
                    messages = list(self._choices(operation.object("message"), 0))
                    yield _Operation(label, operation, _SENDERS[action], messages)

    def _choices(self, message: Object, depth: int) -> Iterator[Object]:
        if "oneOf" in message.keys and depth < 3:
            for choice in message.listed("oneOf"):
                yield from self._choices(choice, depth + 1)
        elif message.keys:
            yield message

    def _operations_3(self) -> Iterator[_Operation]:
        for name, operation in self._root.object("operations").objects().items():
            if operation.text("action") not in ("send", "receive"):
                self._note(
                    operation, "bad-value", f"`{name}` is left out: `action` is not `send` or `receive`"
                )
                continue
            sender = _SENDERS[operation.text("action")]
            yield _Operation(
                name, operation, sender, _carried(operation), _carried(operation.object("reply"))
            )

    def _gather(self, operation: _Operation, sender: Side, messages: list[Object]) -> None:
        for message in messages:
            if (key := (sender, *message.identity)) not in self._indexes:
                self._indexes[key] = len(self._found)
                self._found.append(self._message(message, sender, operation))

    def _gather_idle(self) -> None:
        """Nothing says who sends a message that no operation uses."""
        channels = self._root.object("channels").objects().values()
        used = {key[1:] for key in self._indexes}
        for owner in (self._root.object("components"), *channels):
            for name, message in owner.object("messages").objects().items():
                if message.identity not in used and "payload" in message.keys:
                    used.add(message.identity)
                    self._payload(message, name)
                    self._note(
                        message, "not-a-message", f"no operation uses `{name}`, so it is kept as a type"
                    )

    def _message(self, message: Object, sender: Side, operation: _Operation) -> DraftMessage:
        steps = message.target.steps
        is_keyed = bool(steps) and steps[-1] != "message" and not steps[-1].isdigit()
        name = (
            message.text("name") or message.text("messageId") or (steps[-1] if is_keyed else operation.name)
        )
        if "headers" in message.keys:
            note = f"a frame has no headers, so those of `{name}` are left out"
            self._draft.notes.add(message.keys["headers"].node.at, "left-out", note)
        content_type = message.text("contentType") or self._root.text("defaultContentType")
        if content_type and not re.search("json|cbor", content_type):
            self._note(message, "content-type", f"`{name}` is `{content_type}`, but is described as JSON")
        result = message.object("x-result").keys.get("schema")
        own = message.prose() or (operation.source.prose() if operation.messages == [message] else "")
        return DraftMessage(
            name=name,
            sender=sender,
            shape=self._payload(message, name),
            at=message.target.node.at,
            description=own,
            result=self._draft.importer.convert(result.node) if result else None,
            examples=tuple(
                one.data("payload") for one in message.listed("examples") if "payload" in one.keys
            ),
            settings={
                key: message.text(f"x-{key}") for key in ("effect", "unpack") if message.text(f"x-{key}")
            },
        )

    def _payload(self, message: Object, name: str) -> Shape:
        importer = self._draft.importer
        with self._draft.notes.collect():
            if "schemaFormat" in message.keys:
                require_json_format(message.keys["schemaFormat"].node)
            if payload := message.keys.get("payload"):
                if "$ref" in keys_of(payload.node):
                    return importer.convert(payload.node)
                return importer.declare(payload, pascal(name) or "Payload")
        return ANY

    def _take_result(self, operation: _Operation) -> None:
        """Under JSON-RPC, a request's result is the `result` of its reply."""
        answers = [
            self._found[self._indexes[other(operation.sender), *one.identity]] for one in operation.answers
        ]
        records = [one for answer in answers for one in options(answer.shape, self._draft.lookup)]
        fields = [record.field("result") for record in records if isinstance(record, Record)]
        if results := tuple(field.shape for field in fields if field):
            for message in operation.messages:
                index = self._indexes[operation.sender, *message.identity]
                result = self._found[index].result or (
                    results[0] if len(results) == 1 else Union(members=results)
                )
                self._found[index] = replace(self._found[index], result=result)

    def _drop_payloads(self) -> None:
        """A payload that was taken apart into messages is not needed as a type too."""
        kept = {note.at for note in self._draft.notes.found if note.code == "not-a-message"}
        shapes = (message.shape for message in self._found if message.at not in kept)
        drop_unused(self._draft, {shape.name for shape in shapes if isinstance(shape, Ref)})

    def _add_replies(self, operations: list[_Operation], tags: dict[int, list[str]]) -> None:
        groups: dict[tuple[Side, tuple[str, ...], str], list[str]] = {}
        for operation in (one for one in operations if one.answers):
            asked, answered = (
                [tag for one in messages for tag in tags[self._indexes[sender, *one.identity]]]
                for sender, messages in (
                    (operation.sender, operation.messages),
                    (other(operation.sender), operation.answers),
                )
            )
            places = {
                one.object("correlationId").text("location") for one in operation.messages + operation.answers
            }
            match = _CORRELATION.fullmatch(places.pop()) if len(places) == 1 else None
            if match and asked and answered:
                name = match[1].replace("~1", "/").replace("~0", "~")
                groups.setdefault((operation.sender, tuple(dict.fromkeys(answered)), name), []).extend(asked)
            else:
                note = f"the reply to `{operation.name}` is left out: it needs one `correlationId` field"
                self._note(operation.source, "left-out", note)
        replies = self._draft.sections.setdefault("replies", {})
        for (sender, by, name), to in groups.items():
            key = re.sub(r"\W+", "_", by[0], flags=re.ASCII).strip("_") or "reply"
            replies[f"{key}_{len(replies) + 1}" if key in replies else key] = {
                "to": _pattern(sender, to),
                "by": _pattern(other(sender), list(by)),
                "match": name,
                "unasked": "allowed",
            }

    def _extensions(self, operations: list[_Operation]) -> None:
        root = self._root
        if "x-close-codes" in root.keys:
            codes = root.object("x-close-codes").keys
            self._draft.sections["close_codes"] = {
                int(code) if re.fullmatch("[0-9]{4}", code) else code: one.node.plain()
                for code, one in codes.items()
            }
        if "x-rules" in root.keys:
            note = "`x-rules` holds only the rules' wording, so they are left out"
            self._draft.notes.add(root.keys["x-rules"].node.at, "left-out", note)
        for source in (*root.object("servers").objects().values(), *(one.source for one in operations)):
            for key in ("security", "bindings"):
                if key in source.keys:
                    self._draft.notes.add(source.keys[key].node.at, "left-out", f"a spec has no `{key}`")

    def _note(self, place: Object, code: str, message: str) -> None:
        self._draft.notes.add(place.target.node.at, code, message)


def _carried(owner: Object) -> list[Object]:
    """The messages of an operation or a reply: those that it lists, or else all of its channel's."""
    if "messages" in owner.keys:
        return [message for message in owner.listed("messages") if message.keys]
    return [
        message for message in owner.object("channel").object("messages").objects().values() if message.keys
    ]


def _pattern(sender: Side, names: list[str]) -> str:
    words = ("any", "client", "close", "except", "malformed", "server", "to", "where")
    plain = (name if re.fullmatch(r"[\w./-]+", name) and name not in words else f"'{name}'" for name in names)
    return f"{sender} {' | '.join(dict.fromkeys(plain))}"
