"""The `review` capability. It has no routes: its commands come on the WebSocket of `core`."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import aclosing

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING, CloseCode
from sessionwire_server.review import ReviewRefusal, Reviews, ThreadWatch
from sessionwire_server.surfaces.outbox import Close, Outbox

__all__ = ["ReviewCommands"]

_Thread = wire.ReviewThreadEvent | wire.ReviewErrorEvent
_State = wire.ReviewStateEvent | wire.ReviewErrorEvent
_Done = wire.ReviewDoneEvent | wire.ReviewErrorEvent

logger = logging.getLogger("sessionwire")


class ReviewCommands:
    """This capability's part of one connection's `Handler`."""

    def __init__(self, reviews: Reviews, outbox: Outbox) -> None:
        self._reviews = reviews
        self._outbox = outbox
        self._thread_watch: asyncio.Task[None] | None = None
        self._watched: ThreadWatch | None = None

    def stop_reviewing(self) -> None:
        if self._thread_watch:
            self._thread_watch.cancel()
            self._thread_watch = None

    async def thread_create(self, command: wire.ThreadCreateCommand) -> _Thread:
        return await _thread(command.id, self._reviews.create(command.params))

    async def thread_get(self, command: wire.ThreadGetCommand) -> _Thread:
        revision = None if command.params.revision is MISSING else command.params.revision
        return await _thread(command.id, self._reviews.thread(command.params.id, revision))

    async def thread_list(
        self, command: wire.ThreadListCommand
    ) -> wire.ReviewThreadsEvent | wire.ReviewErrorEvent:
        try:
            threads, more = await self._reviews.page(command.params)
        except ReviewRefusal as refusal:
            return _error(command.id, refusal)
        return wire.ReviewThreadsEvent(id=command.id, threads=threads, more=more)

    async def thread_revise(self, command: wire.ThreadReviseCommand) -> _Thread:
        return await _thread(command.id, self._reviews.revise(command.params.id, command.params.content))

    async def thread_annotate(self, command: wire.ThreadAnnotateCommand) -> _Thread:
        return await _thread(command.id, self._reviews.annotate(command.params.id, command.params.annotation))

    async def thread_resolve(self, command: wire.ThreadResolveCommand) -> _Thread:
        return await _thread(command.id, self._reviews.resolve(command.params.id))

    async def thread_delete(self, command: wire.ThreadDeleteCommand) -> _Done:
        try:
            await self._reviews.delete(command.params.id)
        except ReviewRefusal as refusal:
            return _error(command.id, refusal)
        return wire.ReviewDoneEvent(id=command.id)

    async def thread_watch(self, command: wire.ThreadWatchCommand) -> _Done:
        try:
            watch = await self._reviews.watch(command.params.id)
        except ReviewRefusal as refusal:
            return _error(command.id, refusal)
        earlier = self._thread_watch
        self.stop_reviewing()
        if earlier and self._watched and self._watched.thread_id == watch.thread_id:
            watch = self._watched  # go on from where it had got to, so that no move is lost
        if not self._outbox.closed:
            self._watched, self._thread_watch = watch, asyncio.create_task(self._forward_thread(watch))
        return wire.ReviewDoneEvent(id=command.id)

    async def thread_unwatch(self, command: wire.ThreadUnwatchCommand) -> _Done:
        self.stop_reviewing()
        return wire.ReviewDoneEvent(id=command.id)

    async def agent_get(self, command: wire.AgentGetCommand) -> _State:
        return await _state(command.id, self._reviews.state(command.params.id))

    async def agent_prompt(self, command: wire.AgentPromptCommand) -> _State:
        return await _state(command.id, self._reviews.prompt(command.params))

    async def agent_configure(self, command: wire.AgentConfigureCommand) -> _State:
        return await _state(command.id, self._reviews.configure(command.params))

    async def agent_comment(self, command: wire.AgentCommentCommand) -> _State:
        return await _state(command.id, self._reviews.comment(command.params.id, command.params.comment))

    async def agent_uncomment(self, command: wire.AgentUncommentCommand) -> _State:
        return await _state(command.id, self._reviews.uncomment(command.params.id, command.params.comment_id))

    async def agent_cancel(self, command: wire.AgentCancelCommand) -> _State:
        return await _state(command.id, self._reviews.cancel(command.params.id))

    async def agent_permission(self, command: wire.AgentPermissionCommand) -> _State:
        return await _state(command.id, self._reviews.permission(command.params))

    async def agent_diagnostics(
        self, command: wire.AgentDiagnosticsCommand
    ) -> wire.ReviewDiagnosticsEvent | wire.ReviewErrorEvent:
        try:
            diagnostics = await self._reviews.diagnostics(command.params.id)
        except ReviewRefusal as refusal:
            return _error(command.id, refusal)
        return wire.ReviewDiagnosticsEvent(id=command.id, diagnostics=diagnostics)

    async def _forward_thread(self, watch: ThreadWatch) -> None:
        try:
            async with aclosing(watch.frames()) as frames:
                async for frame in frames:
                    self._outbox.put(frame)
        except Exception as error:
            # A watch that went quiet would pass for a thread in which nothing happens.
            logger.error("a thread could not be followed: %s", error)
            self._outbox.close(Close(CloseCode.SERVER_ERROR, "server error"))


async def _thread(id: str, thread: Awaitable[wire.ReviewThread]) -> _Thread:
    try:
        return wire.ReviewThreadEvent(id=id, thread=await thread)
    except ReviewRefusal as refusal:
        return _error(id, refusal)


async def _state(id: str, state: Awaitable[wire.ReviewState]) -> _State:
    try:
        return wire.ReviewStateEvent(id=id, state=await state)
    except ReviewRefusal as refusal:
        return _error(id, refusal)


def _error(id: str, refusal: ReviewRefusal) -> wire.ReviewErrorEvent:
    return wire.ReviewErrorEvent(id=id, code=refusal.code, message=str(refusal))
