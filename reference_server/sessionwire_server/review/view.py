"""A thread's state, put together from its record, its transcript and its session."""

from dataclasses import dataclass

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.review import limits
from sessionwire_server.review.record import Record
from sessionwire_server.review.transcript import Diagnostics, Said, Transcript
from sessionwire_server.sessions import Session

_Placed = tuple[tuple[int, int], wire.ReviewMessage]


@dataclass
class View:
    """The transcript was read after the record, so it has every turn that the record says is over."""

    record: Record
    transcript: Transcript
    session: Session

    def state(self) -> wire.ReviewState:
        state = self.own_state()
        room = limits.MAX_STATE_BYTES - limits.size(state)
        if room < 0:
            _shrink(state, -room)
        else:
            own = self._own_messages()
            placed = sorted([*own, *self._other_messages(own, room)], key=lambda each: each[0])
            state.messages = [message for _, message in placed]
        return state

    def own_state(self) -> wire.ReviewState:
        """What the limits count: the state without the session's other messages."""
        work = self.record.work
        tools = [tool.model_copy(deep=False) for tool in self.transcript.tools.values()]
        for tool in tools:
            if work.turn.kind == "stopping" and tool.status == "in_progress":
                tool.status = "cancelled"
        return wire.ReviewState(
            thread_id=self.record.id,
            harness=work.harness or MISSING,
            phase=self.phase(),
            turn=work.turn,
            messages=self.own_messages(),
            tools=tools,
            comments=work.comments,
            submissions=[queued.shown for queued in work.submissions] or MISSING,
            config_options=self.options(),
        )

    def own_messages(self) -> list[wire.ReviewMessage]:
        return [message for _, message in self._own_messages()]

    def check_size(self) -> None:
        limits.check_state_size(limits.size(self.own_state()))

    def phase(self) -> wire.ReviewPhase:
        work = self.record.work
        if work.turn.kind == "idle":
            return wire.ReviewPhaseFailed(error=work.error) if work.error else wire.ReviewPhaseIdle()
        turn = self.transcript.turns.get(work.attempt or "")
        if work.turn.kind == "running" and turn and turn.outcome is None and not turn.cancelled:
            for request in self.session.host.permissions.pending(self.session.id):
                return wire.ReviewPhasePermission(permission=request.permission)
        return wire.ReviewPhaseRunning()

    def options(self) -> list[wire.ReviewConfigOption]:
        row, info = self.session.row, self.session.host.agent.info
        model = info.model(row.model)
        choice = wire.ReviewConfigOptionOptionsItem
        return [
            wire.ReviewConfigOption(
                id="model",
                name="Model",
                category="model",
                current_value=row.model,
                options=[choice(value=each.id, name=each.label) for each in info.models],
            ),
            wire.ReviewConfigOption(
                id="thinking",
                name="Thinking",
                category="thought_level",
                current_value=row.thinking,
                options=[choice(value=each, name=each) for each in (model.thinking_levels if model else ())],
            ),
        ]

    def diagnostics(self) -> list[wire.ReviewDiagnostic]:
        merged = Diagnostics()
        both = [*self.transcript.diagnostics.entries, *self.record.work.mishaps]
        for entry in sorted(both, key=lambda entry: entry.at):
            merged.add(entry)
        return merged.entries

    def _own_messages(self) -> list[_Placed]:
        placed: list[_Placed] = []
        room = limits.MAX_TRANSCRIPT_BYTES
        for queued in self.record.work.submissions:
            own, text = queued.shown.id, queued.shown.prompt
            room -= limits.size(text)
            asked = wire.ReviewMessage(
                id=own, role="user", text=text, complete=True, revision=queued.revision, submission_id=own
            )
            placed.append(((queued.after, 1), asked))
        for said in self.transcript.answers:
            # Another server may have begun a submission since the record was read.
            if said.turn.submission_id and self.record.submission(said.turn.submission_id):
                answer = self._message(said, limits.cut(said.text, room))
                answer.submission_id = said.turn.submission_id
                room -= limits.size(answer.text)
                placed.append(((said.sequence, 0), answer))
        return sorted(placed, key=lambda each: each[0])

    def _other_messages(self, own: list[_Placed], room: int) -> list[_Placed]:
        placed: list[_Placed] = []
        text_room = limits.MAX_TRANSCRIPT_BYTES - sum(limits.size(message.text) for _, message in own)
        for said in reversed(self.transcript.others):
            message = self._message(said, said.text)
            room -= limits.size(message) + 1
            text_room -= limits.size(said.text)
            if min(room, text_room) < 0 or len(own) + len(placed) >= limits.MAX_MESSAGES:
                break
            placed.append(((said.sequence, 0), message))
        return placed

    def _message(self, said: Said, text: str) -> wire.ReviewMessage:
        turn = said.turn
        begun = [each.revision for each in self.record.thread.revisions if each.created_at <= said.at]
        # An answer is complete in the same state as its submission, and not a moment before.
        is_over = turn.outcome == "completed" and turn.id != self.record.work.attempt
        return wire.ReviewMessage(
            id=said.id,
            role=said.role,
            text=text,
            complete=said.role == "user" or is_over,
            revision=turn.revision or max(begun, default=1),
        )


def _shrink(state: wire.ReviewState, excess: int) -> None:
    """An agent cannot be refused, so what it added last to a full state is left out of it."""
    for tool in reversed(state.tools):
        if excess > 0:
            before, tool.output = limits.size(tool), ""
            excess -= before - limits.size(tool)
    for message in reversed(state.messages):
        if excess > 0 and message.role == "agent":
            before, message.text = limits.size(message), message.text[:-excess]
            excess -= before - limits.size(message)
