"""What each command does, for one connection."""

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_protocol.handler import Handler
from sessionwire_server.channel import Channels
from sessionwire_server.errors import Refusal
from sessionwire_server.review import Reviews
from sessionwire_server.sessions import Session, Sessions
from sessionwire_server.surfaces.channel import ChannelCommands
from sessionwire_server.surfaces.core.decoding import DEFAULT_LIMIT, NOT_ATTACHED
from sessionwire_server.surfaces.core.reload import Reloader
from sessionwire_server.surfaces.core.subscriptions import Subscription, Watch
from sessionwire_server.surfaces.journal import JournalCommands
from sessionwire_server.surfaces.journal.lineage import LineageCommands
from sessionwire_server.surfaces.outbox import Outbox
from sessionwire_server.surfaces.permissions import PermissionCommands
from sessionwire_server.surfaces.review import ReviewCommands
from sessionwire_server.text import shorten
from sessionwire_server.workspace import rank


class Commands(
    PermissionCommands, JournalCommands, LineageCommands, ReviewCommands, ChannelCommands, Handler
):
    """Each method does its command and returns the successful response, or raises `Refusal`."""

    def __init__(
        self, sessions: Sessions, reviews: Reviews, channels: Channels, reloader: Reloader, outbox: Outbox
    ) -> None:
        super().__init__(sessions, outbox)
        JournalCommands.__init__(self, sessions.journal, outbox)
        ReviewCommands.__init__(self, reviews, outbox)
        ChannelCommands.__init__(self, channels, outbox)
        self._reloader = reloader
        self._subscription: Subscription | None = None
        self._watch: Watch | None = None

    @property
    def attached(self) -> bool:
        return self._subscription is not None

    @property
    def _session(self) -> Session:
        if self._subscription is None:
            raise Refusal(NOT_ATTACHED)
        return self._subscription.session

    def leave(self) -> None:
        self.stop_answering()
        self.stop_reviewing()
        self.stop_following_journal()
        self.stop_following_channels()
        self._detach()

    def _detach(self) -> None:
        self._end_watch()
        if self._subscription:
            self._subscription.end()
            self._subscription = None

    async def attach(self, command: wire.AttachCommand) -> wire.ResponseEvent:
        if command.session_id is not MISSING:
            session = await self._sessions.get(command.session_id)
        else:
            session = await self._sessions.create(
                cwd=None if command.cwd is MISSING else command.cwd,
                like=None if command.like is MISSING else command.like,
            )
        self._detach()
        self._subscription = Subscription(session, command.from_seq, self._outbox)
        session.refresh_git()
        await session.mark_read()
        return _success(command)

    async def user_message(self, command: wire.UserMessageCommand) -> wire.ResponseEvent:
        uploads = [] if command.attachments is MISSING else command.attachments
        await self._session.send(command.text, [upload.id for upload in uploads])
        return _success(command)

    async def cancel(self, command: wire.CancelCommand) -> wire.ResponseEvent:
        response = _success(command)
        response.restored = await self._session.cancel()
        return response

    async def dequeue(self, command: wire.DequeueCommand) -> wire.ResponseEvent:
        response = _success(command)
        response.restored = await self._session.dequeue()
        return response

    async def pick_files(self, command: wire.PickFilesCommand) -> wire.ResponseEvent:
        paths = await self._sessions.workspace.pick_files(self._session.row.cwd, command.query, command.limit)
        response = _success(command)
        response.items = [wire.PickerItem(value=path, label=path) for path in paths]
        return response

    async def pick_commands(self, command: wire.PickCommandsCommand) -> wire.ResponseEvent:
        offered = self._session.host.agent.info.commands
        limit = DEFAULT_LIMIT if command.limit is MISSING else command.limit
        response = _success(command)
        response.items = [
            wire.PickerItem(value=name, label=name, description=offered[name])
            for name in rank(command.query, offered)[:limit]
        ]
        return response

    async def set_cwd(self, command: wire.SetCwdCommand) -> wire.ResponseEvent:
        await self._session.set_cwd(command.value)
        return _success(command)

    async def set_model(self, command: wire.SetModelCommand) -> wire.ResponseEvent:
        await self._session.set_model(command.value)
        return _success(command)

    async def set_thinking(self, command: wire.SetThinkingCommand) -> wire.ResponseEvent:
        await self._session.set_thinking(command.value)
        return _success(command)

    async def list_sessions(self, command: wire.ListSessionsCommand) -> wire.ResponseEvent:
        cwd = None if command.cwd is MISSING else command.cwd
        limit = DEFAULT_LIMIT if command.limit is MISSING else command.limit
        response = _success(command)
        response.sessions = await self._sessions.catalogue(cwd, limit)
        return response

    async def list_models(self, command: wire.ListModelsCommand) -> wire.ResponseEvent:
        info = self._sessions.agent.info
        current = info.model(self._session.row.model) if self.attached else None
        response = _success(command)
        response.models = [
            wire.ModelView(id=model.id, label=model.label, provider=model.id.partition("/")[0])
            for model in info.models
        ]
        response.thinking_levels = list(current.thinking_levels) if current else []
        return response

    async def list_dirs(self, command: wire.ListDirsCommand) -> wire.ResponseEvent:
        response = _success(command)
        response.directory = await self._sessions.workspace.list_directories(command.path)
        return response

    async def watch_subagent(self, command: wire.WatchSubagentCommand) -> wire.ResponseEvent:
        if command.session_id != self._session.id:
            raise Refusal(f"not attached to session {shorten(command.session_id)}")
        child = await self._sessions.subagent(self._session, command.call_id)
        self._end_watch()
        self._watch = Watch(command.call_id, child, command.from_seq, self._outbox)
        return _success(command)

    async def unwatch_subagent(self, command: wire.UnwatchSubagentCommand) -> wire.ResponseEvent:
        if self._watch and self._watch.call_id == command.call_id:
            self._end_watch()
        return _success(command)

    async def reload(self, command: wire.ReloadCommand) -> wire.ResponseEvent:
        await self._reloader.request(force=command.force is True)
        return _success(command)

    def _end_watch(self) -> None:
        if self._watch:
            self._watch.end()
            self._watch = None


def _success(command: wire.Command) -> wire.ResponseEvent:
    return wire.ResponseEvent(id=command.id, success=True)
