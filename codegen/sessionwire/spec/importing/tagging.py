"""Finds the field that tells messages apart, and names each message by its value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sessionwire.spec.importing.draft import Draft, DraftMessage, pascal
from sessionwire.spec.model import JSONRPC_RESPONSE
from sessionwire.spec.read.intersection import ANY, bare, constants, is_anything, options
from sessionwire.spec.shapes import Field, Map, Record, Ref, Shape, Union

_USUAL_KEYS = ("type", "event", "kind", "op", "action", "method", "command")


def values_of(draft: Draft, shape: Shape, key: str) -> list[Any]:
    """The values that a field may have across a shape's records; none unless each record lists them."""
    found: dict[str, Any] = {}
    for one in options(shape, draft.lookup):
        field = one.field(key) if isinstance(one, Record) else None
        if not (listed := field and constants(field.shape, draft.lookup)):
            return []
        found |= {repr(value): value for value in listed}
    return list(found.values())


def _tags(draft: Draft, shape: Shape, key: str) -> list[str]:
    values = values_of(draft, shape, key)
    return values if all(isinstance(value, str) for value in values) else []


def _records(draft: Draft, shape: Shape) -> list[Record]:
    return [one for one in options(shape, draft.lookup) if isinstance(one, Record)]


def find_discriminator(draft: Draft, shapes: Sequence[Shape]) -> str | None:
    """The field that is one constant text in the most records, with the most different values."""
    seen: dict[str, list[str]] = {}
    records = [record for shape in shapes for record in _records(draft, shape)]
    for record in records:
        for field in record.fields:
            tags = _tags(draft, record, field.name)
            if len(tags) == 1 or (tags and field.required and field.name in _USUAL_KEYS):
                seen.setdefault(field.name, []).append(tags[0])

    def merit(key: str) -> tuple[int, int, bool]:
        return len(seen[key]) * (len(set(seen[key])) > 1), len(seen[key]), key in _USUAL_KEYS

    likely = [key for key, tags in seen.items() if len(set(tags)) > 1 or 2 * len(tags) > len(records)]
    return max(likely or [key for key in seen if key in _USUAL_KEYS], key=merit, default=None)


def add_messages(draft: Draft, found: Sequence[DraftMessage]) -> dict[int, list[str]]:
    """Add whole frames to the draft under their tags. Returns the tags of each, by its index."""
    shapes = [message.shape for message in found]
    if draft.transport.get("envelope") or (found and all(_is_jsonrpc(draft, shape) for shape in shapes)):
        draft.transport = {key: value for key, value in draft.transport.items() if key != "discriminator"}
        draft.transport["envelope"] = "jsonrpc"
        draft.messages += _merged(call for message in found for call in _calls(draft, message))
        return {}
    key = draft.transport.get("discriminator")
    if not isinstance(key, str):
        key = draft.transport["discriminator"] = find_discriminator(draft, shapes) or _unused(draft, shapes)
    tagged = [list(_tagged(draft, message, key)) for message in found]
    draft.messages += _merged(message for group in tagged for message in group)
    return {index: [message.name for message in group] for index, group in enumerate(tagged)}


def _unused(draft: Draft, shapes: Sequence[Shape]) -> str:
    """For frames that have no tag: a field that none of them uses for something else."""
    used = {field.name for shape in shapes for record in _records(draft, shape) for field in record.fields}
    return next((key for key in _USUAL_KEYS if key not in used), "messageType")


def _pieces(draft: Draft, shape: Shape, key: str) -> Iterator[Shape]:
    """A union is taken apart for as long as its members have different tags."""
    union = draft.resolve(shape)
    tags = {tuple(_tags(draft, one, key)) for one in options(shape, draft.lookup)}
    if isinstance(union, Union) and len(tags) > 1:
        for member in union.members:
            yield from _pieces(draft, replace(member, checks=member.checks + union.checks), key)
    else:
        yield shape


def _tagged(draft: Draft, message: DraftMessage, key: str) -> Iterator[DraftMessage]:
    pieces = list(_pieces(draft, message.shape, key))
    for piece in pieces:
        tags = _tags(draft, piece, key)
        if not tags:
            yield from _untagged(draft, replace(message, shape=piece), key)
        elif not all(
            field.required for one in _records(draft, piece) for field in one.fields if field.name == key
        ):
            note = f"`{key}` is optional in `{message.name}`, but as the tag it is now required"
            draft.notes.add(message.at, "tag-required", note)
        for tag in tags:
            examples = [
                one for one in message.examples if not isinstance(one, dict) or one.get(key, tag) == tag
            ]
            description = (len(pieces) > 1 and piece.description) or message.description
            yield replace(message, name=tag, shape=piece, description=description, examples=tuple(examples))


def _untagged(draft: Draft, message: DraftMessage, key: str) -> Iterator[DraftMessage]:
    choices = options(message.shape, draft.lookup)
    if choices and all(isinstance(one, Record) for one in choices):
        shape = message.shape
    elif choices and all(is_anything(one.values if isinstance(one, Map) else one) for one in choices):
        shape = Record(fields=(), at=message.at)
    else:
        note = f"`{message.name}` is not an object with fields, so it is kept as a type and not as a message"
        draft.notes.add(message.at, "not-a-message", note)
        return
    note = f"`{message.name}` has no constant `{key}`; the spec adds one, which real frames may lack"
    draft.notes.add(message.at, "tag-added", note)
    yield replace(message, shape=shape)


def _is_jsonrpc(draft: Draft, shape: Shape) -> bool:
    return values_of(draft, shape, "jsonrpc") == ["2.0"]


def _calls(draft: Draft, message: DraftMessage) -> Iterator[DraftMessage]:
    """The requests and notifications among a message's frames. Responses are built into the envelope."""
    for record in _records(draft, message.shape):
        methods, params, request_id = (
            _tags(draft, record, "method"),
            record.field("params"),
            record.field("id"),
        )
        if not methods and record.field("method"):
            draft.notes.add(
                message.at, "not-a-message", f"`{message.name}` does not say which `method` it is"
            )
        shape = _params(draft, params, message) if params else Record(fields=(), at=message.at)
        examples = (one["params"] for one in message.examples if isinstance(one, dict) and "params" in one)
        call = replace(
            message,
            shape=replace(shape, deprecated=record.deprecated),
            description=message.description or record.description,
            result=(message.result or ANY) if request_id else None,
            examples=tuple(examples),
        )
        yield from (replace(call, name=method) for method in methods if method != JSONRPC_RESPONSE)


def _params(draft: Draft, params: Field, message: DraftMessage) -> Shape:
    """In a spec, `params` may be absent just when its fields are written in place and none is required."""
    shape = draft.resolve(params.shape)
    if bare(shape) == Map(values=ANY) and not params.required:
        return Record(fields=(), keywords=shape.keywords, checks=shape.checks, at=shape.at)
    may_omit = isinstance(shape, Record) and not any(field.required for field in shape.fields)
    if not may_omit:
        if not params.required:
            draft.notes.add(shape.at, "params-required", "`params` is optional here, but is now required")
        return params.shape
    if not params.required:
        return shape
    ref = params.shape
    if not isinstance(ref, Ref):
        ref = Ref(name=draft.importer.fresh_name(f"{pascal(message.name)}Params"), at=shape.at)
        draft.types[ref.name] = shape
    draft.kept.add(ref.name)
    return ref


def _merged(messages: Iterator[DraftMessage]) -> list[DraftMessage]:
    """Messages of one side that share a tag become one, which is any of them."""
    groups: dict[tuple[str, str], list[DraftMessage]] = {}
    for message in messages:
        group = groups.setdefault((message.sender, message.name), [])
        if all(message.shape != one.shape for one in group):
            group.append(message)
    return [group[0] if len(group) == 1 else _either(group) for group in groups.values()]


def _either(group: list[DraftMessage]) -> DraftMessage:
    members = tuple(replace(one.shape, description=one.description or one.shape.description) for one in group)
    examples = tuple(example for one in group for example in one.examples)
    return replace(group[0], shape=Union(members=members, at=group[0].at), description="", examples=examples)
