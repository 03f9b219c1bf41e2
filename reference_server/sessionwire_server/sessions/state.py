"""A session's state, as clients are shown it."""

from sessionwire_protocol import MISSING, SessionStateEvent, SessionStatus
from sessionwire_server.agents import Model
from sessionwire_server.journal import SessionRow
from sessionwire_server.workspace import GitStatus


def state_of(
    row: SessionRow, model: Model | None, git: GitStatus | None, status: SessionStatus, elapsed_ms: int | None
) -> SessionStateEvent:
    state = SessionStateEvent(
        cwd=row.cwd,
        model=row.model,
        model_label=model.label if model else MISSING,
        thinking=row.thinking,
        cost=row.cost,
        status=status,
        writable=True,
        turn_elapsed_ms=MISSING if elapsed_ms is None or status == "idle" else elapsed_ms,
    )
    if model and model.context_window and row.context_tokens:
        state.context_window = model.context_window
        state.context_percent = min(100, round(100 * row.context_tokens / model.context_window, 2))
    if git:
        state.branch, state.dirty_count = git.branch, git.dirty_count
        state.ahead, state.behind = git.ahead, git.behind
    return state
