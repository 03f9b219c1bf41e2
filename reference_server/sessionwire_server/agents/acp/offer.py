"""What the agent offers: its models, thinking levels and commands, as it reveals them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from acp import schema
from pydantic import BaseModel, Field, ValidationError

from sessionwire_server.agents.base import AgentInfo, Model

UNKNOWN = AgentInfo(
    version="unknown",
    models=[Model(id="agent/default", label="The agent's default")],
    follows_history=True,
    summary_prompt=(
        "Summarise our conversation for someone who will carry on from the summary alone: the goal, what was "
        "decided, which files were changed, and what is left. Use no tools, and at most 1,500 words."
    ),
)


@dataclass
class Selector:
    """One of a session's settings."""

    config_id: str | None
    """None for models that are chosen by the older `session/set_model`."""
    current: str
    labels: Mapping[str, str]
    """By value."""


class Opened(schema.LoadSessionResponse):
    """The answer to `session/new`, `session/load` or `session/resume`."""

    models: Any = None


class Created(Opened):
    session_id: str = Field(alias="sessionId")


class SetModelRequest(BaseModel):
    sessionId: str
    modelId: str


class _ListedModel(BaseModel):
    id: str = Field(alias="modelId")
    name: str


class _ListedModels(BaseModel):
    current: str = Field(alias="currentModelId")
    available: list[_ListedModel] = Field(alias="availableModels")


def selectors(options: Sequence[object] | None, listed_models: Any = None) -> dict[str, Selector]:
    """By category. Ours are `model` and `thought_level`."""
    found: dict[str, Selector] = {}
    for option in options or ():
        if isinstance(option, schema.SessionConfigOptionSelect):
            labels = {
                each.value: each.name
                for entry in option.options
                for each in (entry.options if isinstance(entry, schema.SessionConfigSelectGroup) else [entry])
            }
            found.setdefault(option.category or option.id, Selector(option.id, option.current_value, labels))
    try:
        listed = _ListedModels.model_validate(listed_models)
    except ValidationError:
        return found
    return {
        "model": Selector(None, listed.current, {each.id: each.name for each in listed.available}),
        **found,
    }


def model_id(value: str) -> str:
    """Our ids have a provider, and an agent's need not."""
    return value if "/" in value else f"agent/{value}"


class Offer:
    """One for the whole server. It only grows, so that no session's model goes missing from the list."""

    def __init__(self) -> None:
        self.info = UNKNOWN
        self._models: dict[str, Model] = {}

    def learn_name(self, about: schema.Implementation | None) -> None:
        if about:
            self.info = replace(self.info, version=f"{about.name} {about.version}")

    def learn_commands(self, commands: Sequence[schema.AvailableCommand]) -> None:
        learnt = {f"/{command.name.lstrip('/')}": command.description for command in commands}
        self.info = replace(self.info, commands={**self.info.commands, **learnt})

    def learn_settings(self, settings: Mapping[str, Selector], context_window: int | None = None) -> None:
        """The thinking levels are the current model's. Others are taken to share them until used."""
        models = settings.get("model") or Selector(None, "default", {"default": UNKNOWN.models[0].label})
        thinking = settings.get("thought_level") or Selector(None, "off", {})
        levels = tuple(thinking.labels) or (thinking.current,)
        for value in (models.current, *models.labels):
            name, label = model_id(value), models.labels.get(value, value)
            self._models.setdefault(
                name, Model(id=name, label=label, thinking_levels=levels, default_thinking=thinking.current)
            )
        known = self._models[model_id(models.current)]
        self._models[known.id] = replace(
            known,
            thinking_levels=levels,
            default_thinking=known.default_thinking if known.default_thinking in levels else thinking.current,
            context_window=context_window or known.context_window,
        )
        self.info = replace(self.info, models=list(self._models.values()))
