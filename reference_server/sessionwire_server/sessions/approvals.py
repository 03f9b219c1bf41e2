"""How requests for permission are written in the journal: as an intent, and its approval or rejection."""

from collections.abc import Sequence

from sessionwire_protocol import PermissionOption
from sessionwire_server.agents import Choice
from sessionwire_server.journal import Event
from sessionwire_server.sessions.records import AGENT, caused
from sessionwire_server.text import clean

_MAX_OPTIONS = 32
_MAX_OPTION_TEXT = 256
_MAX_TITLE = 4096


def offered(choices: Sequence[Choice]) -> list[PermissionOption]:
    """Labels are cut to fit. Ids cannot be, since the agent must know its own again."""
    ids = {clean(choice.id) for choice in choices}
    if not 0 < len(choices) <= _MAX_OPTIONS:
        raise ValueError(f"a request for permission has 1 to {_MAX_OPTIONS} options, not {len(choices)}")
    if len(ids) < len(choices) or not all(0 < len(each) <= _MAX_OPTION_TEXT for each in ids):
        raise ValueError(f"each option needs an id of its own, of 1 to {_MAX_OPTION_TEXT} characters")
    return [
        PermissionOption(option_id=clean(each.id), name=_cut(each.name, _MAX_OPTION_TEXT), kind=each.kind)
        for each in choices
    ]


def asked(start: Event, title: str, options: Sequence[PermissionOption]) -> Event:
    return caused(
        start,
        AGENT,
        "INTENT_TOOL_CALL",
        **start.payload,
        requires_approval=True,
        title=_cut(title, _MAX_TITLE),
        options=[option.model_dump(mode="json") for option in options],
    )


def ended(intent: Event, actor: str, reason: str, choice: Choice | None = None) -> Event:
    """`reason` is `answered`, `policy`, `expired`, `withdrawn` or `interrupted`."""
    return caused(
        intent,
        actor,
        "USER_APPROVAL" if choice and choice.allows else "USER_REJECTION",
        intent_event_id=intent.event_id,
        reason=reason,
        option_id=clean(choice.id) if choice else None,
    )


def _cut(text: str, length: int) -> str:
    text = clean(text)
    return text if len(text) <= length else f"{text[: length - 1]}…"
