"""What each command does, for one connection."""

from typing import assert_never

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.errors import Refusal
from sessionwire_server.sessions import Session, Sessions
from sessionwire_server.surfaces.core.decoding import DEFAULT_LIMIT, NOT_ATTACHED
from sessionwire_server.surfaces.core.reload import Reloader
from sessionwire_server.surfaces.core.subscriptions import Subscription, Watch
from sessionwire_server.surfaces.outbox import Outbox
from sessionwire_server.text import shorten
from sessionwire_server.workspace import rank


class Commands:
    def __init__(self, sessions: Sessions, reloader: Reloader, outbox: Outbox) -> None:
        self._sessions = sessions
        self._reloader = reloader
        self._outbox = outbox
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

    async def run(self, command: wire.Command) -> wire.ResponseEvent:
        """Do the command and return its successful response, or raise `Refusal`."""
        response = wire.ResponseEvent(id=command.id, success=True)
        match command:
            case wire.AttachCommand():
                await self._attach(command)
            case wire.UserMessageCommand():
                uploads = [] if command.attachments is MISSING else command.attachments
                await self._session.send(command.text, [upload.id for upload in uploads])
            case wire.CancelCommand():
                response.restored = await self._session.cancel()
            case wire.DequeueCommand():
                response.restored = await self._session.dequeue()
            case wire.PickFilesCommand():
                response.items = await self._pick_files(command)
            case wire.PickCommandsCommand():
                response.items = self._pick_commands(command)
            case wire.SetCwdCommand():
                await self._session.set_cwd(command.value)
            case wire.SetModelCommand():
                await self._session.set_model(command.value)
            case wire.SetThinkingCommand():
                await self._session.set_thinking(command.value)
            case wire.ListSessionsCommand():
                cwd = None if command.cwd is MISSING else command.cwd
                limit = DEFAULT_LIMIT if command.limit is MISSING else command.limit
                response.sessions = await self._sessions.catalogue(cwd, limit)
            case wire.ListModelsCommand():
                response.models, response.thinking_levels = self._models(), self._thinking_levels()
            case wire.ListDirsCommand():
                response.directory = await self._sessions.workspace.list_directories(command.path)
            case wire.WatchSubagentCommand():
                await self._watch_subagent(command)
            case wire.UnwatchSubagentCommand():
                if self._watch and self._watch.call_id == command.call_id:
                    self._end_watch()
            case wire.ReloadCommand():
                self._reloader.request(force=command.force is True)
            case _:
                assert_never(command)
        return response

    def leave(self) -> None:
        self._end_watch()
        if self._subscription:
            self._subscription.end()
            self._subscription = None

    async def _attach(self, command: wire.AttachCommand) -> None:
        if command.session_id is not MISSING:
            session = await self._sessions.get(command.session_id)
        else:
            session = await self._sessions.create(
                cwd=None if command.cwd is MISSING else command.cwd,
                like=None if command.like is MISSING else command.like,
            )
        self.leave()
        self._subscription = Subscription(session, command.from_seq, self._outbox)
        session.refresh_git()
        await session.mark_read()

    async def _watch_subagent(self, command: wire.WatchSubagentCommand) -> None:
        if command.session_id != self._session.id:
            raise Refusal(f"not attached to session {shorten(command.session_id)}")
        child = await self._sessions.subagent(self._session, command.call_id)
        self._end_watch()
        self._watch = Watch(command.call_id, child, command.from_seq, self._outbox)

    def _end_watch(self) -> None:
        if self._watch:
            self._watch.end()
            self._watch = None

    async def _pick_files(self, command: wire.PickFilesCommand) -> list[wire.PickerItem]:
        paths = await self._sessions.workspace.pick_files(self._session.row.cwd, command.query, command.limit)
        return [wire.PickerItem(value=path, label=path) for path in paths]

    def _pick_commands(self, command: wire.PickCommandsCommand) -> list[wire.PickerItem]:
        offered = self._session.host.agent.info.commands
        limit = DEFAULT_LIMIT if command.limit is MISSING else command.limit
        return [
            wire.PickerItem(value=name, label=name, description=offered[name])
            for name in rank(command.query, offered)[:limit]
        ]

    def _models(self) -> list[wire.ModelView]:
        return [
            wire.ModelView(id=model.id, label=model.label, provider=model.id.partition("/")[0])
            for model in self._sessions.agent.info.models
        ]

    def _thinking_levels(self) -> list[str]:
        model = self._sessions.agent.info.model(self._session.row.model) if self.attached else None
        return list(model.thinking_levels) if model else []
