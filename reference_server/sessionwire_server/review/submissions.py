"""What a prompt queues, and how a submission is put to the agent."""

import json
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Any

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.agents import Prompt
from sessionwire_server.journal import new_id
from sessionwire_server.review import limits, remarks
from sessionwire_server.review.limits import ReviewRefusal
from sessionwire_server.review.record import Record
from sessionwire_server.review.view import View
from sessionwire_server.text import shorten, trim

_HOW_TO_REPLY = (
    "The user's message is one comment in a review. Answer it by itself. To put a short reply beside the "
    "comment, include it in your answer as a fenced code block whose info string is `reply`. For an earlier "
    "comment, the info string is `reply`, a space, and that comment's id."
)


def queue(view: View, asked: wire.AgentPromptCommandParams) -> None:
    record = view.record
    messages = view.own_messages()
    count = len(messages) + len(record.having("queued", "running"))
    text_bytes = sum(limits.size(message.text) for message in messages)
    added = 0
    for submission in _inputs(record, asked):
        check_room(count, text_bytes := text_bytes + limits.size(submission.prompt))
        # Each carries its whole discussion, so stop before many of those are built.
        limits.check_state_size(added := added + limits.size(submission))
        record.submit(submission, view.transcript.after)
        count += 2  # its message, and the answer that it is owed
    if added:
        view.check_size()


def retry(record: Record, submission_id: str) -> None:
    queued = record.submission(submission_id)
    if queued is None or queued.shown.status != "failed":
        raise ReviewRefusal("not_retryable", f"{shorten(submission_id)} is not a submission that has failed")
    record.retry(queued)


def check_room(count: int, text_bytes: int) -> None:
    if count + 2 > limits.MAX_MESSAGES:
        raise ReviewRefusal("message_limit", f"a thread has at most {limits.MAX_MESSAGES} messages")
    if text_bytes > limits.MAX_TRANSCRIPT_BYTES:
        raise ReviewRefusal("transcript_full", "the messages of a thread have at most 2 MiB of text")


def prompt_for(submission: wire.ReviewSubmission, artifact: str, revision: int) -> Prompt:
    """The text comes first, as a slash command is one only at the very start."""
    text = submission.prompt
    if submission.quote is not MISSING and submission.quote:
        text += f"\n\n{indent(submission.quote, '> ', lambda _: True)}"
    parts = []
    if artifact:
        shown = artifact[: limits.MAX_ARTIFACT_SHOWN]
        cut = "" if shown == artifact else ' cut="true"'
        parts.append(f'<artifact_under_review revision="{revision}"{cut}>\n{shown}\n</artifact_under_review>')
    if submission.context is MISSING or submission.comment_id is MISSING:
        return Prompt(text, context="".join(parts))
    parts += [f"<discussion>\n{submission.context}\n</discussion>", _HOW_TO_REPLY]
    return Prompt(text, context="\n\n".join(parts), comment_id=submission.comment_id)


def _inputs(record: Record, asked: wire.AgentPromptCommandParams) -> Iterator[wire.ReviewSubmission]:
    annotations = record.thread.annotations
    for noted in annotations:
        if (
            noted.kind == "comment"
            and noted.author is MISSING
            and not remarks.was_submitted(record, noted.id)
        ):
            about = remarks.discussion(noted, annotations)
            target = about[0].target
            yield _from_remark(noted, about, {} if target is MISSING else {"target": target})
    for said in record.work.comments:
        if not said.sent:
            said.sent = True
            submission = _from_remark(said, remarks.comment_discussion(record, said), {})
            submission.message_id = said.message_id
            submission.quote = said.anchor.quote
            yield submission
    if text := trim(asked.text):
        own = new_id()
        yield wire.ReviewSubmission(id=own, comment_id=own, prompt=text, quote=asked.context, status="queued")


def _from_remark(
    remark: remarks.Remark, discussion: Sequence[remarks.Remark], also: dict[str, Any]
) -> wire.ReviewSubmission:
    context = {**also, "discussion": [{"id": each.id, "body": each.body} for each in discussion]}
    return wire.ReviewSubmission(
        id=new_id(),
        comment_id=remark.id,
        prompt=remark.body,
        quote=discussion[0].anchor.quote,
        context=json.dumps(context, ensure_ascii=False, separators=(",", ":")),
        status="queued",
    )
