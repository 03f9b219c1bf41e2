"""One agent process and the one ACP session in it."""

import asyncio
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, TypeVar

from acp import PROTOCOL_VERSION, RequestError, schema
from pydantic import BaseModel, ValidationError

from sessionwire_server.agents.acp.child import AgentError, Child
from sessionwire_server.agents.acp.offer import (
    Created,
    Offer,
    Opened,
    Selector,
    SetModelRequest,
    model_id,
    selectors,
)
from sessionwire_server.agents.acp.peer import AgentRefusal, Peer, malformed
from sessionwire_server.agents.acp.prompts import Block
from sessionwire_server.agents.acp.turn import Turn

START_SECONDS = 60
"""The most that an agent may be silent over any request but a prompt."""
_REPLAY_SECONDS = 10
_UPDATES: dict[str, type[BaseModel]] = {
    "agent_message_chunk": schema.AgentMessageChunk,
    "agent_thought_chunk": schema.AgentThoughtChunk,
    "tool_call": schema.ToolCallStart,
    "tool_call_update": schema.ToolCallProgress,
    "plan": schema.AgentPlanUpdate,
    "available_commands_update": schema.AvailableCommandsUpdate,
    "config_option_update": schema.ConfigOptionUpdate,
    "usage_update": schema.UsageUpdate,
}

M = TypeVar("M", bound=BaseModel)


class Link:
    """It offers the agent neither files nor terminals: the agent uses its own."""

    def __init__(self, child: Child, offer: Offer, patience: float) -> None:
        self.peer = Peer(child, self._handle)
        self.session_id: str | None = None
        self.cwd: str | None = None
        self.is_new = False
        """Its session has had no prompt yet."""
        self.told: int | None = None
        """The `seq` of the last message that its session had when this process last knew of it."""
        self.turn: Turn | None = None
        self.usage: schema.UsageUpdate | None = None
        self._offer = offer
        self._patience = patience
        self._can = schema.AgentCapabilities()
        self._settings: dict[str, Selector] = {}

    @property
    def accepts(self) -> schema.PromptCapabilities:
        return self._can.prompt_capabilities or schema.PromptCapabilities()

    async def initialize(self) -> None:
        us = schema.Implementation(name="sessionwire", version=version("sessionwire"))
        request = schema.InitializeRequest(protocol_version=PROTOCOL_VERSION, client_info=us)
        answer = await self._request("initialize", request, schema.InitializeResponse)
        if answer.protocol_version != PROTOCOL_VERSION:
            raise AgentError(
                f"the agent speaks version {answer.protocol_version} of ACP, not {PROTOCOL_VERSION}"
            )
        self._can = answer.agent_capabilities or self._can
        self._offer.learn_name(answer.agent_info)

    async def create(self, cwd: str) -> None:
        self.session_id = None  # so that updates for the new one are heard before its id is known
        created = await self._request(
            "session/new", schema.NewSessionRequest(cwd=cwd, mcp_servers=[]), Created
        )
        self._opened(created.session_id, cwd, created)
        self.is_new = True

    async def restore(self, session_id: str, cwd: str) -> None:
        """What the agent replays is dropped, since no turn is open: the journal has it already."""
        request = schema.LoadSessionRequest(session_id=session_id, cwd=cwd, mcp_servers=[])
        if self._can.session_capabilities and self._can.session_capabilities.resume is not None:
            opened = await self._request("session/resume", request, Opened)
        elif self._can.load_session:
            opened = await self._request("session/load", request, Opened)
            await self.peer.quiet(_REPLAY_SECONDS)
        else:
            raise AgentRefusal("the agent cannot load sessions")
        self._opened(session_id, cwd, opened)

    async def fork(self, session_id: str, cwd: str) -> str:
        """Have the agent copy one of its sessions. Raises `AgentRefusal` if it will not."""
        if not self._can.session_capabilities or self._can.session_capabilities.fork is None:
            raise AgentRefusal("the agent cannot fork sessions")
        request = schema.ForkSessionRequest(session_id=session_id, cwd=cwd, mcp_servers=[])
        created = await self._request("session/fork", request, Created)
        await self.peer.quiet(_REPLAY_SECONDS)
        self._opened(created.session_id, cwd, created)
        return created.session_id

    async def configure(self, model: str, thinking: str) -> None:
        """A choice that this session of the agent does not offer is left to the agent."""
        if models := self._settings.get("model"):
            await self._select(
                models, next((value for value in models.labels if model_id(value) == model), None)
            )
        if levels := self._settings.get("thought_level"):
            await self._select(levels, thinking)

    def prompt(self, content: Sequence[Block]) -> Turn:
        assert self.session_id is not None
        self.is_new = False
        self.turn = Turn(self.peer, self.session_id, list(content), self._patience)
        return self.turn

    async def turn_ended(self) -> None:
        if self.turn:
            await asyncio.wait([self.turn.task])

    async def _select(self, selector: Selector, value: str | None) -> None:
        assert self.session_id is not None
        if value is None or value == selector.current or value not in selector.labels:
            return
        request: BaseModel
        if selector.config_id is None:
            method, request = "session/set_model", SetModelRequest(sessionId=self.session_id, modelId=value)
        else:
            method = "session/set_config_option"
            request = schema.SetSessionConfigOptionSelectRequest(
                session_id=self.session_id, config_id=selector.config_id, value=value
            )
        answer = await self._request(method, request, Opened)
        selector.current = value
        self._learn(answer.config_options)

    async def _request(self, method: str, params: BaseModel, answer: type[M]) -> M:
        return await self.peer.request(method, params, answer, min(self._patience, START_SECONDS))

    def _opened(self, session_id: str, cwd: str, opened: Opened) -> None:
        self.session_id, self.cwd = session_id, cwd
        self._settings |= selectors(opened.config_options, opened.models)
        self._learn(None)

    def _learn(self, options: Sequence[object] | None) -> None:
        if options:
            listed = {name: each for name, each in self._settings.items() if each.config_id is None}
            self._settings = listed | selectors(options)
        self._offer.learn_settings(self._settings, self.usage.size if self.usage else None)

    # What the agent sends.

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Any:
        if not is_notification:
            if method != "session/request_permission":
                raise RequestError.method_not_found(method)
            return await self._permission(params)
        match method, params:
            case "session/update", {"update": {"sessionUpdate": str(kind)} as update} if kind in _UPDATES:
                if self.session_id in (None, params.get("sessionId")):
                    self._update(kind, update)
        return None

    def _update(self, kind: str, given: Any) -> None:
        turn = self._open_turn()
        try:
            update = _UPDATES[kind].model_validate(given)
        except ValidationError as error:
            if turn:
                self.peer.fail(malformed(kind, error))
            return
        match update:
            case schema.AvailableCommandsUpdate():
                self._offer.learn_commands(update.available_commands)
            case schema.ConfigOptionUpdate():
                self._learn(update.config_options)
            case schema.UsageUpdate():
                self.usage = update
                if self.session_id is not None:
                    self._learn(None)
            case _ if turn:
                turn.take(update)

    async def _permission(self, params: Any) -> dict[str, Any]:
        try:
            request = schema.RequestPermissionRequest.model_validate(params)
        except ValidationError as error:
            raise RequestError.invalid_params({"details": malformed("request", error)}) from None
        turn = self._open_turn()
        choice = await turn.ask(request) if turn else None
        return {
            "outcome": {"outcome": "selected", "optionId": choice.id} if choice else {"outcome": "cancelled"}
        }

    def _open_turn(self) -> Turn | None:
        return self.turn if self.turn and not self.turn.task.done() else None
