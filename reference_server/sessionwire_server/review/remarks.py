"""Comments on messages and annotations on the artifact: who may change one, and its discussion."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.journal import new_id
from sessionwire_server.review import anchors, limits
from sessionwire_server.review.limits import ReviewRefusal
from sessionwire_server.review.record import Record
from sessionwire_server.review.view import View
from sessionwire_server.text import shorten

AGENT = "embedded-agent"

Remark = wire.ReviewComment | wire.ReviewAnnotation
R = TypeVar("R", wire.ReviewComment, wire.ReviewAnnotation)


async def comment(view: View, given: wire.ReviewComment) -> None:
    record = view.record
    text = await message_text(view, given.message_id)
    await check_anchor(given.anchor, text)
    beside = [each for each in _with_typed(record) if each.message_id == given.message_id]
    check_reply(given, beside)
    check_mutable(record, given, beside)
    if limits.size(given) > limits.MAX_COMMENT_BYTES:
        raise ReviewRefusal("comment_too_large", f"a comment has at most {limits.MAX_COMMENT_BYTES} bytes")
    put(record.work.comments, given.model_copy(update={"sent": False}))
    view.check_size()


def uncomment(record: Record, comment_id: str) -> None:
    comments = record.work.comments
    found = _find(comments, comment_id)
    if found is None:
        raise ReviewRefusal("not_found", f"unknown comment: {shorten(comment_id)}")
    if found.sent:
        raise ReviewRefusal("immutable", "a comment that was sent cannot be removed")
    gone = _with_replies(comment_id, comments)
    record.work.comments = [each for each in comments if each.id not in gone]


async def annotate(record: Record, given: wire.ReviewAnnotation, content: str) -> None:
    annotations = record.thread.annotations
    limits.check_input(given.body, given.anchor.quote)
    if given.reply_to is MISSING:
        await check_anchor(given.anchor, content)
    check_reply(given, annotations)
    check_mutable(record, given, annotations)
    put(annotations, given)


def reply(record: Record, remark_id: str, body: str) -> None:
    """The agent's reply, to a remark that it has been given or has made."""
    body = body[: limits.MAX_BODY_CHARACTERS]
    own = {"id": new_id(), "body": body, "author": AGENT}
    comments, annotations = _with_typed(record), record.thread.annotations
    if (said := _find(comments, remark_id)) and said.sent:
        root = discussion(said, comments)[0]
        put(record.work.comments, root.model_copy(update={**own, "sent": True, "reply_to": root.id}))
    elif (noted := _find(annotations, remark_id)) and _is_fixed(record, noted):
        first = discussion(noted, annotations)[0]
        put(annotations, first.model_copy(update={**own, "kind": "comment", "reply_to": first.id}))
    else:
        raise ReviewRefusal("not_found", f"the agent has been sent no comment {shorten(remark_id)}")


def comment_discussion(record: Record, said: wire.ReviewComment) -> list[wire.ReviewComment]:
    return discussion(said, _with_typed(record))


def discussion(remark: R, remarks: Sequence[R]) -> list[R]:
    """The remark that began it, and then all that follow from that one."""
    root = _ancestry(remark, remarks)[-1]
    ids = _with_replies(root, remarks)
    return sorted((each for each in remarks if each.id in ids), key=lambda each: each.id != root)


def was_submitted(record: Record, remark_id: str) -> bool:
    return any(remark_id in (each.shown.id, each.shown.comment_id) for each in record.work.submissions)


async def message_text(view: View, message_id: str) -> str:
    text = await view.transcript.complete_text(message_id)
    if text is None and (queued := view.record.submission(message_id)):
        text = queued.shown.prompt
    if text is None:
        raise ReviewRefusal("message_incomplete", f"the thread has no complete message {shorten(message_id)}")
    return text


async def check_anchor(anchor: wire.ReviewAnchor, text: str) -> None:
    if anchor.quote not in text and not await asyncio.to_thread(anchors.resolves, anchor.quote, text):
        raise ReviewRefusal("anchor_unresolved", f"the text does not have “{shorten(anchor.quote, 80)}”")


def check_reply(given: R, beside: Sequence[R]) -> None:
    if given.reply_to is not MISSING:
        parent = _find(beside, given.reply_to)
        if parent is None or given.id in _ancestry(parent, beside):
            raise ReviewRefusal("bad_reply", "`replyTo` must name another remark on the same text")


def check_mutable(record: Record, given: R, beside: Sequence[R]) -> None:
    everywhere: list[Remark] = [*record.work.comments, *record.thread.annotations]
    previous = _find(beside, given.id)
    if was_submitted(record, given.id) or (previous and _is_fixed(record, previous)):
        raise ReviewRefusal("immutable", f"{shorten(given.id)} was sent or is the agent's, and cannot change")
    if previous is None and any(each.id == given.id for each in everywhere):
        raise ReviewRefusal("immutable", f"{shorten(given.id)} is the id of a remark on something else")
    if given.author == AGENT:
        raise ReviewRefusal("immutable", f"only the thread's agent writes as {AGENT}")


def put(remarks: list[R], given: R) -> None:
    for index, each in enumerate(remarks):
        if each.id == given.id:
            remarks[index] = given
            return
    if len(remarks) >= limits.MAX_REMARKS:
        raise ReviewRefusal("comment_limit", f"a thread has at most {limits.MAX_REMARKS} of these")
    remarks.append(given)


def _is_fixed(record: Record, remark: Remark) -> bool:
    return remark.author == AGENT or was_submitted(record, remark.id)


def _find(remarks: Sequence[R], id: str) -> R | None:
    return next((each for each in remarks if each.id == id), None)


def _ancestry(remark: R, remarks: Sequence[R]) -> list[str]:
    """Its id, and those of what it replies to, up to the first. `check_reply` keeps out cycles."""
    parents = {each.id: each.reply_to for each in remarks}
    ids, parent = [remark.id], remark.reply_to
    while parent is not MISSING:
        ids.append(parent)
        parent = parents.get(parent, MISSING)
    return ids


def _with_replies(remark_id: str, remarks: Sequence[R]) -> set[str]:
    """This id, and those of the replies to it at any depth."""
    replies: defaultdict[object, list[str]] = defaultdict(list)
    for each in remarks:
        replies[each.reply_to].append(each.id)
    found = [remark_id]
    for each_id in found:  # which grows meanwhile
        found += replies[each_id]
    return set(found)


def _with_typed(record: Record) -> list[wire.ReviewComment]:
    """The comments, and each typed submission as a comment on itself, so that it can be replied to."""
    typed = []
    for shown in (each.shown for each in record.work.submissions if each.shown.comment_id == each.shown.id):
        quote = shown.prompt.partition("\n")[0][:1024]
        anchor = wire.ReviewAnchor(quote=quote, prefix="", suffix="", block_index=0, start=0, end=len(quote))
        body = shown.prompt[: limits.MAX_BODY_CHARACTERS]
        typed.append(
            wire.ReviewComment(id=shown.id, message_id=shown.id, anchor=anchor, body=body, sent=True)
        )
    return [*typed, *record.work.comments]
