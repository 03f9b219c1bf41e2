"""Moving a thread on: beginning the running submission's turn, and recording how the journal says it went.

The same steps follow a live turn and recover from a crash, so recovery is no path of its own.
"""

import asyncio
import shlex
from contextlib import suppress
from pathlib import PurePath

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.errors import Busy, Draining, Refusal, StoreError
from sessionwire_server.journal import now_ms
from sessionwire_server.review import limits, markdown, remarks, submissions
from sessionwire_server.review.limits import ReviewRefusal
from sessionwire_server.review.store import Stale, ThreadStore
from sessionwire_server.review.transcript import Turn, diagnostic
from sessionwire_server.review.view import View
from sessionwire_server.sessions import Session
from sessionwire_server.sessions.holder import on_holder
from sessionwire_server.text import describe, shorten

_MAX_ERROR = 4096
_MAX_MISHAPS = 16


def harness(session: Session) -> wire.ReviewStateHarness:
    """The agent's class, or for `--agent` the program. Not its version, since a thread outlives upgrades."""
    name, command = type(session.host.agent).__name__, session.host.settings.agent
    if command:
        name = PurePath(shlex.split(command)[0]).name
    return wire.ReviewStateHarness(id=f"acp:{name}" if command else name, label=name, session_id=session.id)


def check_enabled(view: View) -> None:
    if not view.session.host.settings.review_agent:
        raise ReviewRefusal("disabled", "this server's agent is switched off for threads: see --review-agent")


def check_harness(view: View) -> None:
    had = view.record.work.harness
    if had and had.id != harness(view.session).id:
        raise ReviewRefusal("harness_mismatch", f"the thread belongs to {had.label}: open another thread")


async def advance(store: ThreadStore, view: View) -> None:
    """Take the steps that are due. Raises `Stale`."""
    record = view.record
    while attempt := record.work.attempt:
        await view.transcript.catch_up()
        turn = view.transcript.turns.get(attempt)
        if turn is None:
            await _begin(store, view, attempt)
        elif record.work.turn.kind == "starting":
            record.ready()
        elif record.work.turn.kind == "running" and (turn.cancelled or (turn.error and not turn.outcome)):
            record.stop()
        elif turn.outcome:
            await _settle(store, view, turn)
        elif await _wind_up(view, turn):
            continue
        if not record.moves:
            return
        try:
            await store.save(record)
        except Stale:
            # Another server may have cancelled the submission before it could see the turn that began here.
            if turn is None and not await _is_wanted(store, record.id, attempt):
                await cancel(view.session, attempt)
            raise
        if turn is None and record.work.turn.kind == "running":
            return  # a prompt's answer shows its turn running, however quick the agent


async def cancel(session: Session, attempt: str | None) -> None:
    """Stop the session's run and wait for its end, unless that run is somebody else's."""
    if attempt:
        await _cancel(session, attempt)


@on_holder
async def _cancel(session: Session, attempt: str) -> None:
    if session.run and session.run.message.event_id == attempt:
        with suppress(Refusal):  # it ended meanwhile
            await session.cancel()


@on_holder
async def _close_broken(session: Session) -> None:
    async with session.lock:
        if session.run is None:
            await session.close_interrupted()


async def _is_wanted(store: ThreadStore, thread_id: str, attempt: str) -> bool:
    try:
        return (await store.load(thread_id)).work.attempt == attempt
    except ReviewRefusal:  # it was deleted
        return False


async def _begin(store: ThreadStore, view: View, attempt: str) -> None:
    record = view.record
    submission = record.running.shown
    about = {"thread_id": record.id, "submission_id": submission.id, "revision": record.revision}
    prompt = submissions.prompt_for(
        submission, await store.content(record.id, record.revision), record.revision
    )
    try:
        check_enabled(view)
        check_harness(view)
        await view.session.begin(prompt, attempt, review=about)
        record.ready()
    except (Busy, Draining):
        pass  # it is tried again later
    except StoreError:
        raise
    except Refusal as refusal:
        _note(view, "error", "The turn could not begin", refusal)
        record.finish("failed", shorten(describe(refusal), _MAX_ERROR))


async def _wind_up(view: View, turn: Turn) -> bool:
    """Stop a turn that is to stop, and close one that a full disk broke off. True if it has now ended."""
    session = view.session
    if view.record.work.turn.kind == "stopping":
        await cancel(session, turn.id)
    if session.status == "idle" and session.row.open_run == turn.id:
        await _close_broken(session)
    await view.transcript.catch_up()
    return turn.outcome is not None


async def _settle(store: ThreadStore, view: View, turn: Turn) -> None:
    record = view.record
    error = shorten(turn.error, _MAX_ERROR) if turn.error else None
    if turn.outcome == "completed":
        await _take_replies(store, view, turn)
        record.finish("completed")
    elif turn.outcome == "interrupted" and error:
        record.interrupt(error)
    else:
        record.finish("failed", error)


async def _take_replies(store: ThreadStore, view: View, turn: Turn) -> None:
    """One that cannot be kept stays in the answer, and a diagnostic says why."""
    record = view.record
    answers = [said.text for said in view.transcript.answers if said.turn is turn and "reply" in said.text]
    if not answers:
        return
    found = await asyncio.to_thread(lambda: [each for text in answers for each in markdown.replies(text)])
    shown = record.running.shown
    state_bytes = limits.size(view.own_state())
    thread_bytes = limits.size(record.thread) + limits.size(
        wire.ReviewArtifact(content=await store.content(record.id, record.revision))
    )
    for named, body in found[: limits.MAX_REMARKS]:
        comments, annotations = record.work.comments, record.thread.annotations
        had = len(comments), len(annotations)
        try:
            remarks.reply(
                record, named or (shown.id if shown.comment_id is MISSING else shown.comment_id), body
            )
            if len(comments) > had[0]:
                limits.check_state_size(state_bytes := state_bytes + limits.size(comments[-1]) + 1)
            else:
                limits.check_state_size(thread_bytes := thread_bytes + limits.size(annotations[-1]) + 1)
        except ReviewRefusal as refusal:
            del comments[had[0] :], annotations[had[1] :]
            _note(view, "warning", "A reply was not kept", refusal)


def _note(view: View, severity: str, title: str, cause: Refusal) -> None:
    mishaps = view.record.work.mishaps
    mishaps.append(diagnostic(now_ms(), severity, title, describe(cause)))
    del mishaps[:-_MAX_MISHAPS]
