"""Choosing among an agent's models."""

from collections.abc import Sequence

from sessionwire_server.agents import AgentInfo, Model
from sessionwire_server.errors import Refusal
from sessionwire_server.text import shorten


def choose_model(info: AgentInfo, query: str) -> Model:
    """The model with this id, or else the only one that has the query in its id or label."""
    if exact := info.model(query):
        return exact
    wanted = query.strip().casefold()
    found = [
        model for model in info.models if wanted in model.id.casefold() or wanted in model.label.casefold()
    ]
    if not found:
        raise Refusal(f"none of the models matches {shorten(query)}; try {_ids(info.models[:8])}")
    if len(found) > 1:
        raise Refusal(f"ambiguous: {shorten(query)} matches {_ids(found[:5])}")
    return found[0]


def default_thinking(model: Model) -> str:
    levels = model.thinking_levels
    return model.default_thinking or ("medium" if "medium" in levels else levels[0])


def _ids(models: Sequence[Model]) -> str:
    return ", ".join(model.id for model in models)
